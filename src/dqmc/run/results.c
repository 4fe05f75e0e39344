/* What a finished run prints and writes. docs/dqmc-results.md lists the keys. */
#include "dqmc/run/simulation.h"

#include "base/json.h"
#include "base/text_stream.h"
#include "base/words.h"
#include "dqmc/measure/estimates.h"
#include "dqmc/run/archive.h"
#include "dqmc/run/channel.h"
#include "dqmc/run/mixing.h"
#include "timing/clock.h"
#include "timing/region_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

static int64_t measured_sweeps(const be_simulation *run)
{
    return (run->last_sweep - run->job.schedule.nwarm) * run->state.fields.walkers;
}

/* Since the checkpoint, if there were sweeps: earlier ones may have had another processor. */
static double sweeps_per_second(const be_simulation *run)
{
    const int64_t sweeps = run->last_sweep - run->first_sweep;
    return (double)run->state.fields.walkers *
           (sweeps ? (double)sweeps / run->sweep_seconds
                   : (double)run->last_sweep / run->state.sweep_seconds);
}

static double share(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : (double)NAN;
}

static const be_region *profile_of(const be_simulation *run)
{
    return run->options->profiles ? be_processor_regions(run->pool.workers[0].processor) : NULL;
}

static void set_real(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

static void set_whole(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static const char *device_name(be_processor_kind kind)
{
    return kind == BE_ON_GPU ? "gpu" : "cpu";
}

static void describe_input(json_t *root, const be_simulation *run)
{
    const be_input *input = run->job.input;
    const double shift = run->state.chain.mu_shift;
    json_t *settings = json_object();
    json_t *notes = json_array();
    for (int i = 0; i < input->setting_count; i++)
        json_object_set_new(settings, input->settings[i].key,
                            be_json_text(input->settings[i].value));
    for (int i = 0; i < input->notes.count; i++)
        json_array_append_new(notes, be_json_text(input->notes.lines[i].message));
    json_object_set_new(root, "input", be_json_text(run->options->input_path));
    json_object_set_new(root, "settings", settings);
    json_object_set_new(root, "notes", notes);
    set_whole(root, "sites", input->model.sites);
    set_whole(root, "slices", input->model.slices);
    set_real(root, "beta", be_window(&input->model) * input->model.dtau);
    if (input->model.projection > 0) {
        set_real(root, "theta", input->model.projection * input->model.dtau);
        set_whole(root, "n_up", input->model.particles[BE_SPIN_UP]);
        set_whole(root, "n_dn", input->model.particles[BE_SPIN_DOWN]);
    }
    set_real(root, "mu_up", input->mu[BE_SPIN_UP] + shift);
    set_real(root, "mu_dn", input->mu[BE_SPIN_DOWN] + shift);
    set_whole(root, "seed", (int64_t)run->job.settings.seed);
}

static void describe_chains(json_t *root, const be_simulation *run)
{
    const be_run_state *state = &run->state;
    const be_chain_counters *counters = &state->counters;
    json_object_set_new(root, "channel", json_string(be_channel_name(run->job.channel)));
    set_whole(root, "walkers", state->fields.walkers);
    set_whole(root, "nwarm", run->job.schedule.nwarm);
    set_whole(root, "npass", measured_sweeps(run));
    set_whole(root, "measurements", measured_sweeps(run) / run->job.schedule.tausk);
    set_whole(root, "nwrap", state->chain.interval);
    set_real(root, "acceptance", share(counters->accepted, counters->proposed));
    set_real(root, "global_acceptance",
             share(counters->global_accepted, counters->global_proposed));
    set_real(root, "wrap_error", counters->largest_error);
    set_real(root, "mean_wrap_error", counters->error_sum / (double)counters->checks);
    set_real(root, "wrap_failure_rate", share(counters->failures, counters->checks));
}

static void describe_speed(json_t *root, const be_simulation *run)
{
    const be_decision *decision = &run->decision;
    json_object_set_new(root, "device", json_string(device_name(decision->setting.kind)));
    if (run->pool.gpu)
        json_object_set_new(root, "card", be_json_text(be_processor_gpu(run->pool.gpu)->name));
    set_whole(root, "ranks", run->job.ranks->place.size);
    set_whole(root, "threads", run->pool.count);
    set_whole(root, "turns", run->pool.workers[0].turns);
    set_whole(root, "resumed_at_sweep", run->first_sweep);
    set_real(root, "sweeps_per_second", sweeps_per_second(run));
    set_real(root, "sweep_seconds", run->state.sweep_seconds);
    set_real(root, "choice_seconds", decision->seconds);
    set_real(root, "wall_seconds", be_now_seconds() - run->options->started);
    json_t *trials = json_array();
    for (int i = 0; i < decision->choice.trial_count; i++) {
        const be_trial *trial = &decision->choice.trials[i];
        json_t *row = json_pack("{ss sI}", "device", device_name(trial->setting.kind), "walkers",
                                (json_int_t)trial->setting.walkers);
        set_real(row, "sweeps_per_second", (double)trial->setting.walkers / trial->step_seconds);
        set_real(row, "predicted_seconds",
                 (double)be_sweeps_due(&decision->choice.schedule, trial->setting.walkers) *
                     trial->step_seconds);
        json_array_append_new(trials, row);
    }
    json_object_set_new(root, "trials", trials);
    json_t *profile = json_array();
    for (const be_region *region = profile_of(run); region; region = region->next)
        json_array_append_new(
            profile, json_pack("{ss si sI sf sf sf}", "operation", region->name, "depth",
                               region->depth, "count", (json_int_t)region->count, "seconds",
                               region->seconds, "flops", region->flops, "bytes", region->bytes));
    json_object_set_new(root, "profile", profile);
}

/* Those that the estimates cannot know of. */
static void add_warnings(const be_simulation *run, const json_t *results, be_notes *warnings)
{
    const be_input *input = run->job.input;
    const be_chain_counters *counters = &run->state.counters;
    if (share(counters->failures, counters->checks) > fmax(10 * input->errrate, 0.01))
        be_note(warnings,
                "the wrap error was above difflim = %g in %.2g%% of the checks, and reached %.1e; "
                "lower nwrap%s",
                input->difflim, 100 * share(counters->failures, counters->checks),
                counters->largest_error, input->fixwrap ? ", or set fixwrap = 0" : " or north");
    const json_t *density = json_object_get(json_object_get(results, "observables"), "density");
    const json_t *energy = json_object_get(json_object_get(results, "observables"), "energy");
    if (!run->job.settings.is_complex && be_heavy_tailed(input) &&
        json_is_number(json_object_get(energy, "mean")))
        be_note(warnings,
                "with real fields the %s correlations have rare, huge samples, so their errors "
                "are often too small; %s",
                be_heavy_tailed(input),
                be_computed_spins(&input->model, &run->job.settings) == 1
                    ? "set channel = complex, which has no sign problem here"
                    : "compare several seeds");
    const double mean = json_number_value(json_object_get(density, "mean"));
    const double scatter = json_number_value(json_object_get(density, "error"));
    if (input->density > 0 && json_is_number(json_object_get(density, "mean")) &&
        fabs(mean - input->density) > 0.005 + 4 * scatter)
        be_note(warnings,
                "the density is %.4f, not the %g asked for; raise nwarm, or start from mu = %.4g",
                mean, input->density, input->mu[BE_SPIN_UP] + run->state.chain.mu_shift);
}

static json_t *create_document(const be_simulation *run, const be_estimates *estimates,
                               const be_mixing *mixing)
{
    json_t *root = json_pack("{si ss ss}", "format", FORMAT, "kind", "dqmc", "version", BE_VERSION);
    describe_input(root, run);
    describe_chains(root, run);
    json_object_set_new(root, "sectors", be_mixing_json(run, mixing));
    describe_speed(root, run);
    json_t *results = be_estimates_json(estimates);
    be_notes warnings = *be_estimates_warnings(estimates);
    add_warnings(run, results, &warnings);
    json_t *lines = json_array();
    for (int i = 0; i < warnings.count; i++) {
        be_tell(run, run->options->reporter.warn, "warning: %s", warnings.lines[i].message);
        json_array_append_new(lines, be_json_text(warnings.lines[i].message));
    }
    const bool whole = json_object_update_missing(root, results) == 0;
    json_decref(results);
    if (json_object_set_new(root, "warnings", lines) == 0 && whole)
        return root;
    json_decref(root);
    return NULL;
}

static void print_summary(const be_simulation *run, FILE *out)
{
    const be_input *input = run->job.input;
    const be_run_state *state = &run->state;
    const be_chain_counters *counters = &state->counters;
    const double rate = sweeps_per_second(run);
    const be_hubbard *model = &input->model;
    if (model->projection > 0)
        fprintf(out, "%d sites, ground state of %d + %d particles, theta = %g", model->sites,
                model->particles[BE_SPIN_UP], model->particles[BE_SPIN_DOWN],
                model->projection * model->dtau);
    else
        fprintf(out, "%d sites, beta = %g", model->sites, model->slices * model->dtau);
    fprintf(out, " in %d slices, %s fields, seed %" PRIu64 "\n%s: %.*f sweeps/s\n", model->slices,
            be_channel_name(run->job.channel), run->job.settings.seed,
            be_simulation_setting(run).message, (int)fmax(0, 2 - floor(log10(rate))), rate);
    fprintf(out, "nwarm = %" PRId64 " for each walker; npass = %" PRId64 " in all", input->nwarm,
            measured_sweeps(run));
    if (measured_sweeps(run) != input->npass)
        fprintf(out, ", rounded up from %" PRId64, input->npass);
    fprintf(out, "\n%d bins of %s\n", input->nbin,
            state->fields.walkers >= input->nbin ? "whole walkers" : "successive measurements");
    if (input->density > 0)
        fprintf(out, "mu = %.6f, tuned for density = %g\n",
                input->mu[BE_SPIN_UP] + state->chain.mu_shift, input->density);
    if (counters->proposed)
        fprintf(out, "accepted: %.1f%% of local moves",
                100 * share(counters->accepted, counters->proposed));
    if (counters->global_proposed)
        fprintf(out, ", %.1f%% of global ones",
                100 * share(counters->global_accepted, counters->global_proposed));
    fputs(counters->proposed ? "\n" : "", out);
    be_print_mixing(run, out);
    fprintf(out, "wrap error: at most %.1e, with nwrap = %d\n\n", counters->largest_error,
            state->chain.interval);
}

static void print(const be_simulation *run, const be_estimates *estimates)
{
    FILE *out = run->options->reporter.table;
    print_summary(run, out);
    be_estimates_print(estimates, out);
    char *profile = run->options->profiles ? be_region_table(profile_of(run)) : NULL;
    if (profile)
        fprintf(out, "\nTime by operation, on the %s\n%s", run->pool.gpu ? "GPU" : "first thread",
                profile);
    free(profile);
    fflush(out);
}

be_status be_write_results_json(const char *path, json_t *root, be_error *error)
{
    char *text = NULL;
    FILE *out = be_open_text(&text);
    bool written = out;
    const char *before = "{";
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(root, key, value)
    {
        written = written && fprintf(out, "%s\n \"%s\": ", before, key) > 0 &&
                  json_dumpf(value, out, JSON_ENCODE_ANY) == 0;
        before = ",";
    }
    written = written && fputs("\n}\n", out) >= 0;
    const be_status status =
        out && fclose(out) == 0 && written
            ? be_replace_file(path, text, error)
            : BE_FAIL(error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    free(text);
    return status;
}

static void put_array(void *archive, const be_array *array)
{
    be_dataset dataset = {array->path, BE_AS_DOUBLE, array->values, array->axes, {0}};
    memcpy(dataset.extents, array->extents, sizeof array->extents);
    be_archive_transfer(archive, &dataset);
}

static be_status write_hdf5(const char *path, const be_estimates *estimates, json_t *root,
                            be_error *error)
{
    be_archive archive = be_archive_create(path, "result", FORMAT);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(root, key, value)
    {
        if (strcmp(key, "format") != 0)
            be_archive_put_json(&archive, key, value);
    }
    if (!be_estimates_show_bins(estimates, put_array, &archive))
        archive.status =
            BE_FAIL(&archive.error, BE_ERROR_MEMORY, "cannot write %s: out of memory", path);
    return be_archive_close(&archive, error);
}

static be_status write_text(const be_simulation *run, const be_estimates *estimates,
                            be_error *error)
{
    const be_input *input = run->job.input;
    const be_run_state *state = &run->state;
    const be_run_facts facts = {.nwarm = input->nwarm,
                                .npass = measured_sweeps(run),
                                .tausk = input->tausk,
                                .walkers = state->fields.walkers,
                                .seed = run->job.settings.seed,
                                .channel = be_channel_name(run->job.channel),
                                .nwrap = state->chain.interval,
                                .ntry = input->ntry,
                                .accepted = state->counters.accepted,
                                .rejected = state->counters.proposed - state->counters.accepted,
                                .wrap_error = state->counters.largest_error};
    return be_estimates_write(estimates, &facts, input->ofile.text, error);
}

static be_status write_files(be_simulation *run, const be_estimates *estimates, json_t *root,
                             be_error *error)
{
    const be_run_options *options = run->options;
    const char *fields_path = run->job.input->fields_out.text;
    be_status status = be_outputs_claim(&run->outputs, true, options->reporter.note, error);
    if (status == BE_OK)
        status = write_text(run, estimates, error);
    if (status == BE_OK && options->json_path)
        status = be_write_results_json(options->json_path, root, error);
    if (status == BE_OK && run->has_hdf5)
        status = write_hdf5(run->outputs.paths[BE_HDF5_FILE].text, estimates, root, error);
    if (status == BE_OK && fields_path[0])
        status = be_fields_write(fields_path, &run->state.fields, error);
    return status;
}

static be_status estimate(const be_simulation *run, const be_mixing *mixing,
                          be_estimates **estimates, be_error *error)
{
    const be_run_state *state = &run->state;
    const be_input *input = run->job.input;
    const int64_t measurements = be_measurements_done(&run->job.schedule, run->last_sweep);
    double *bins = calloc((size_t)(input->nbin * state->bins.row_length), sizeof *bins);
    int64_t *sizes = calloc((size_t)input->nbin, sizeof *sizes);
    const be_samples samples = {.bins = bins,
                                .bin_sizes = sizes,
                                .bin_count = input->nbin,
                                .bins_are_walkers = state->fields.walkers >= input->nbin,
                                .series = state->series.sums,
                                .series_count =
                                    (int)be_stretches_used(&state->series, measurements),
                                .mu_shift = state->chain.mu_shift,
                                .measurements = measurements * state->fields.walkers,
                                .mixing = *mixing,
                                .takes_zz_for_xx = be_takes_zz_for_xx(&run->job)};
    if (bins && sizes)
        be_fill_bins(&state->bins, state->fields.walkers, measurements, input->nbin, bins, sizes);
    const be_status status = bins && sizes
                                 ? be_estimates_create(run->job.plan, &samples, estimates, error)
                                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the bins");
    free(bins);
    free(sizes);
    return status;
}

static bool has_run_short;

/* The command's own allocator would end it here, before the last checkpoint. */
static void *allocate_or_note(size_t bytes)
{
    void *memory = malloc(bytes);
    has_run_short |= !memory;
    return memory;
}

be_status be_simulation_publish(be_simulation *run, be_error *error)
{
    be_estimates *estimates = NULL;
    be_mixing mixing;
    be_status status = be_judge_mixing(run, &mixing, error);
    if (status == BE_OK)
        status = estimate(run, &mixing, &estimates, error);
    if (status != BE_OK)
        return status;
    if (run->options->reporter.table)
        print(run, estimates);
    json_malloc_t allocate = NULL;
    json_free_t release = NULL;
    json_get_alloc_funcs(&allocate, &release);
    json_set_alloc_funcs(allocate_or_note, free);
    json_t *root = create_document(run, estimates, &mixing);
    status = root && !has_run_short
                 ? write_files(run, estimates, root, error)
                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the results");
    if (status == BE_OK && run->options->results)
        *run->options->results = json_incref(root);
    json_decref(root);
    json_set_alloc_funcs(allocate, release);
    be_estimates_destroy(estimates);
    return status;
}
