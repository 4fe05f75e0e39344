/* The test of ergodicity. A chain that hardly leaves one sector of N and S_z is either stuck, or
 * right. To tell which, probe chains start from the two extremes, with all fields +1 or all -1. A
 * sector that the run never entered can have weight only if chains stay in it for long, and then
 * the probes are caught there too. */
#include "dqmc/run/mixing.h"

#include "dqmc/run/channel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = 8, LONGEST_PROBE = 30 };

/* A run misses a sector now and then, although it should have come there so many times. */
static const double missed_visits = 2;

static const char *const names[BE_CONSERVED_COUNT] = {"N", "S_z"};

static bool moves(const be_simulation *run, be_conserved which)
{
    return be_sector_moves(&run->job.input->model, &run->job.settings, which);
}

/* Complex fields do not couple to the number that moves, if they have no sign problem. */
static bool has_barriers(const be_job *job)
{
    return !job->settings.is_complex || be_computed_spins(&job->input->model, &job->settings) == 2;
}

static be_pace pace_of(const be_simulation *run, be_conserved which)
{
    return be_pace_of(&run->job, &run->state.counters, which, run->last_sweep);
}

/* The number whose pace is the worst, or else whose changes are the fewest. */
static be_conserved slowest_of(const be_simulation *run)
{
    const be_sector_counts *counts = run->state.counters.sectors;
    const int lead = (int)pace_of(run, BE_PARTICLES) - (int)pace_of(run, BE_MAGNETISATION);
    return lead > 0 ||
                   (lead == 0 && counts[BE_PARTICLES].changes <= counts[BE_MAGNETISATION].changes)
               ? BE_PARTICLES
               : BE_MAGNETISATION;
}

static bool is_in_one_sector(const be_simulation *run)
{
    for (be_conserved which = 0; which < BE_CONSERVED_COUNT; which++)
        if (moves(run, which) && pace_of(run, which) != BE_KEEPS_ONE_VALUE)
            return false;
    return true;
}

static bool is_home(const be_chain_counters *run, const be_chain_counters *probe)
{
    for (be_conserved which = 0; which < BE_CONSERVED_COUNT; which++)
        if (fabs(be_sector_mean(probe, which) - be_sector_mean(run, which)) >
            0.5 + sqrt(fmax(be_sector_variance(run, which), 0)))
            return false;
    return true;
}

/* Raises *longest to the sweeps that the probe takes to reach the run's sector, up to one more than
 * LONGEST_PROBE. */
static be_status probe(const be_simulation *run, int number, int8_t *fields, int64_t *longest,
                       be_error *error)
{
    const be_run_state *state = &run->state;
    be_walkers *batch = run->pool.workers[0].batch;
    memset(fields, number % 2 ? -1 : 1, (size_t)(state->fields.slices * state->fields.sites));
    be_status status =
        be_walkers_start(batch, state->fields.walkers + number, 1, fields, &state->chain, error);
    int sweeps = 1;
    for (; status == BE_OK && sweeps <= LONGEST_PROBE; sweeps++) {
        be_chain_counters seen = {0};
        status = be_walkers_sweep(batch, true, error);
        be_walkers_drain(batch, &seen);
        if (seen.sweeps > 0 && is_home(&state->counters, &seen))
            break;
    }
    /* A probe that meets a NaN has shown nothing. */
    *longest = be_max(*longest, status == BE_ERROR_INPUT ? LONGEST_PROBE + 1 : sweeps);
    return status == BE_ERROR_INPUT ? BE_OK : status;
}

static be_status send_probes(const be_simulation *run, int64_t *longest, be_error *error)
{
    const be_fields *shape = &run->state.fields;
    int8_t *fields = malloc((size_t)(shape->slices * shape->sites));
    be_status status = fields ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int number = 0; status == BE_OK && number < PROBES && *longest <= LONGEST_PROBE; number++)
        status = probe(run, number, fields, longest, error);
    free(fields);
    return status;
}

static void explain_sticking(const be_simulation *run, be_error *warning)
{
    const be_job *job = &run->job;
    const be_chain_counters *counters = &run->state.counters;
    const be_sector_counts *counts = counters->sectors;
    const be_conserved slowest = slowest_of(run);
    be_describe(
        warning,
        "there are no estimates: %s changed in only %lld of %lld sweeps, so the weights of its "
        "values are unknown; %s",
        names[slowest], (long long)counts[slowest].changes, (long long)counters->sweeps,
        be_computed_spins(&job->input->model, &job->settings) == 1
            ? "set channel = complex, which has no sign problem here"
        : job->settings.global_moves == 0 ? "set ntry = 1, or lower beta"
        : counts[slowest].changes > 0     ? "raise npass or ntry, or lower beta"
                                          : "lower beta");
}

be_status be_judge_mixing(const be_simulation *run, be_mixing *mixing, be_error *error)
{
    const be_job *job = &run->job;
    const be_chain_counters *counters = &run->state.counters;
    const bool is_single = be_computed_spins(&job->input->model, &job->settings) == 1;
    *mixing = (be_mixing){.fixes_density = is_single && moves(run, BE_MAGNETISATION)};
    if (counters->sweeps == 0 && be_is_interacting(&job->input->model))
        be_describe(&mixing->warning, "the checkpoint does not say whether N and S_z changed, so "
                                      "the chains may have been stuck; raise npass to find out");
    const be_conserved slowest = slowest_of(run);
    const be_pace pace = pace_of(run, slowest);
    if (pace == BE_CHANGES_FREELY)
        return BE_OK;
    mixing->averages_spins = be_spins_are_alike(&job->input->model);
    /* The sweeps that a visit to another sector may last. Without a barrier that is one. */
    int64_t lifetime = 1;
    be_status status = BE_OK;
    if (has_barriers(job) && pace == BE_CHANGES_ENOUGH) {
        lifetime = counters->sweeps / counters->sectors[slowest].changes;
    } else if (has_barriers(job)) {
        if (pace == BE_KEEPS_ONE_VALUE)
            status = send_probes(run, &lifetime, error);
        mixing->is_in_one_sector = is_in_one_sector(run);
        mixing->is_stuck = pace == BE_CHANGES_TOO_SLOWLY || lifetime > LONGEST_PROBE;
    }
    if (mixing->is_stuck)
        explain_sticking(run, &mixing->warning);
    mixing->unseen_weight = missed_visits * (double)lifetime / (double)counters->sweeps;
    return status;
}

/* Stops as soon as the mean is two errors short, which without any phase takes some 20 sweeps. */
static bool has_mild_phases(be_processor *processor, be_walkers *walker)
{
    enum { WARM_UP = 4, SAMPLES = 100 };
    const double least_mean = 0.3;
    double sum = 0;
    for (int samples = 1 - WARM_UP; samples <= SAMPLES; samples++) {
        be_greens greens;
        double weights[BE_WEIGHT_ROWS][2] = {0};
        if (be_walkers_sweep(walker, true, NULL) != BE_OK ||
            be_walkers_equal_time(walker, &greens, NULL) != BE_OK)
            return false;
        be_processor_get(processor, weights, greens.weights.elements, sizeof weights);
        sum += samples > 0 ? weights[BE_WEIGHT][0] : 0;
        if (samples > 0 && !(sum >= least_mean * samples - sqrt(2.0 * samples)))
            return false;
    }
    return sum >= least_mean * SAMPLES;
}

bool be_complex_fields_serve(const be_simulation *run)
{
    const be_hubbard *model = &run->job.input->model;
    be_walker_settings settings = run->job.settings;
    if (be_computed_spins(model, &settings) == 1)
        return true;
    settings.is_complex = true;
    settings.has_bridge_link = settings.unequal_times = false;
    settings.global_moves = 0;
    settings.mu_shift = run->state.chain.mu_shift;
    be_processor *processor = run->pool.workers[0].processor;
    be_walkers *walker = NULL;
    const bool serve = be_walkers_create(&walker, processor, model, &settings, 1, NULL) == BE_OK &&
                       be_walkers_start(walker, 0, 1, NULL, NULL, NULL) == BE_OK &&
                       has_mild_phases(processor, walker);
    be_walkers_destroy(walker);
    be_processor_recover(processor);
    return serve;
}

json_t *be_mixing_json(const be_simulation *run, const be_mixing *mixing)
{
    const be_chain_counters *counters = &run->state.counters;
    json_t *root = json_pack("{sI sb sf}", "sweeps", (json_int_t)counters->sweeps, "stuck",
                             mixing->is_stuck, "unseen_weight", mixing->unseen_weight);
    for (be_conserved which = 0; counters->sweeps > 0 && which < BE_CONSERVED_COUNT; which++)
        json_object_set_new(
            root, names[which],
            json_pack("{sb sI sf}", "must_change", moves(run, which) && has_barriers(&run->job),
                      "changes", (json_int_t)counters->sectors[which].changes, "average",
                      be_sector_mean(counters, which) / (which == BE_MAGNETISATION ? 2 : 1)));
    return root;
}

void be_print_mixing(const be_simulation *run, FILE *out)
{
    const be_chain_counters *counters = &run->state.counters;
    int count = 0;
    for (be_conserved which = 0; counters->sweeps > 0 && which < BE_CONSERVED_COUNT; which++)
        if (moves(run, which) && has_barriers(&run->job))
            fprintf(out, "%s %s in %.3g%%", count++ ? "," : "changed:", names[which],
                    100 * (double)counters->sectors[which].changes / (double)counters->sweeps);
    if (count > 0)
        fputs(" of the sweeps\n", out);
}
