/* What a finished run prints and writes. docs/dqmc.md lists the keys. */
#include "dqmc/run/sitting.h"

#include "base/json.h"
#include "base/text_stream.h"
#include "base/words.h"
#include "dqmc/measure/estimates.h"
#include "dqmc/run/archive.h"
#include "timing/clock.h"
#include "timing/region_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1 };

static int64_t measured_sweeps(const be_sitting *sitting)
{
    return (sitting->last_sweep - sitting->job.schedule.nwarm) * sitting->state.fields.walkers;
}

/* Of this sitting, if it has swept: an earlier one may have had another device. */
static double sweeps_per_second(const be_sitting *sitting)
{
    const int64_t sweeps = sitting->last_sweep - sitting->first_sweep;
    return (double)sitting->state.fields.walkers *
           (sweeps ? (double)sweeps / sitting->sweep_seconds
                   : (double)sitting->last_sweep / sitting->state.sweep_seconds);
}

static double share(int64_t part, int64_t whole)
{
    return whole ? (double)part / (double)whole : (double)NAN;
}

static const be_region *profile_of(const be_sitting *sitting)
{
    return sitting->wishes->profiles ? be_processor_regions(sitting->squad.workers[0].processor)
                                     : NULL;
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

static void describe_input(json_t *root, const be_sitting *sitting)
{
    const be_input *input = sitting->job.input;
    const double shift = sitting->state.chain.mu_shift;
    json_t *settings = json_object();
    json_t *notes = json_array();
    for (int i = 0; i < input->setting_count; i++)
        json_object_set_new(settings, input->settings[i].key,
                            be_json_text(input->settings[i].value));
    for (int i = 0; i < input->notes.count; i++)
        json_array_append_new(notes, be_json_text(input->notes.lines[i].message));
    json_object_set_new(root, "input", be_json_text(sitting->wishes->input_path));
    json_object_set_new(root, "settings", settings);
    json_object_set_new(root, "notes", notes);
    set_whole(root, "sites", input->model.sites);
    set_whole(root, "slices", input->model.slices);
    set_real(root, "beta", input->model.slices * input->model.dtau);
    set_real(root, "mu_up", input->mu[BE_SPIN_UP] + shift);
    set_real(root, "mu_dn", input->mu[BE_SPIN_DOWN] + shift);
    set_whole(root, "seed", (int64_t)sitting->job.settings.seed);
}

static void describe_chains(json_t *root, const be_sitting *sitting)
{
    const be_run_state *state = &sitting->state;
    const be_chain_counters *counters = &state->counters;
    set_whole(root, "walkers", state->fields.walkers);
    set_whole(root, "nwarm", sitting->job.schedule.nwarm);
    set_whole(root, "npass", measured_sweeps(sitting));
    set_whole(root, "measurements", measured_sweeps(sitting) / sitting->job.schedule.tausk);
    set_whole(root, "nwrap", state->chain.interval);
    set_real(root, "acceptance", share(counters->accepted, counters->proposed));
    set_real(root, "global_acceptance",
             share(counters->global_accepted, counters->global_proposed));
    set_real(root, "wrap_error", counters->largest_error);
    set_real(root, "mean_wrap_error", counters->error_sum / (double)counters->checks);
    set_real(root, "wrap_failure_rate", share(counters->failures, counters->checks));
}

static void describe_speed(json_t *root, const be_sitting *sitting)
{
    const be_decision *decision = &sitting->decision;
    json_object_set_new(root, "device", json_string(device_name(decision->setting.kind)));
    if (sitting->squad.card)
        json_object_set_new(root, "card",
                            be_json_text(be_processor_card(sitting->squad.card)->name));
    set_whole(root, "ranks", sitting->job.ranks->place.size);
    set_whole(root, "threads", sitting->squad.count);
    set_whole(root, "turns", sitting->squad.workers[0].turns);
    set_whole(root, "resumed_at_sweep", sitting->first_sweep);
    set_real(root, "sweeps_per_second", sweeps_per_second(sitting));
    set_real(root, "sweep_seconds", sitting->state.sweep_seconds);
    set_real(root, "choice_seconds", decision->seconds);
    set_real(root, "wall_seconds", be_now_seconds() - sitting->wishes->started);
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
    for (const be_region *region = profile_of(sitting); region; region = region->next)
        json_array_append_new(
            profile, json_pack("{ss si sI sf sf sf}", "operation", region->name, "depth",
                               region->depth, "count", (json_int_t)region->count, "seconds",
                               region->seconds, "flops", region->flops, "bytes", region->bytes));
    json_object_set_new(root, "profile", profile);
}

/* Those that the estimates cannot know of. */
static void add_warnings(const be_sitting *sitting, const json_t *results, be_notes *warnings)
{
    const be_input *input = sitting->job.input;
    const be_chain_counters *counters = &sitting->state.counters;
    if (share(counters->failures, counters->checks) > fmax(10 * input->errrate, 0.01))
        be_note(warnings,
                "the wrap error was above difflim = %g in %.2g%% of the checks, and reached %.1e; "
                "lower nwrap%s",
                input->difflim, 100 * share(counters->failures, counters->checks),
                counters->largest_error, input->fixwrap ? ", or set fixwrap = 0" : " or north");
    const json_t *density = json_object_get(json_object_get(results, "observables"), "density");
    const double mean = json_number_value(json_object_get(density, "mean"));
    const double scatter = json_number_value(json_object_get(density, "error"));
    if (input->density > 0 && fabs(mean - input->density) > 0.005 + 4 * scatter)
        be_note(warnings,
                "the density is %.4f, not the %g asked for; raise nwarm, or start from mu = %.4g",
                mean, input->density, input->mu[BE_SPIN_UP] + sitting->state.chain.mu_shift);
}

static json_t *create_document(const be_sitting *sitting, const be_estimates *estimates)
{
    json_t *root = json_pack("{si ss ss}", "format", FORMAT, "kind", "dqmc", "version", BE_VERSION);
    describe_input(root, sitting);
    describe_chains(root, sitting);
    describe_speed(root, sitting);
    json_t *results = be_estimates_json(estimates);
    be_notes warnings = *be_estimates_warnings(estimates);
    add_warnings(sitting, results, &warnings);
    json_t *lines = json_array();
    for (int i = 0; i < warnings.count; i++) {
        be_tell(sitting, sitting->wishes->audience.warn, "warning: %s", warnings.lines[i].message);
        json_array_append_new(lines, be_json_text(warnings.lines[i].message));
    }
    const bool whole = json_object_update_missing(root, results) == 0;
    json_decref(results);
    if (json_object_set_new(root, "warnings", lines) == 0 && whole)
        return root;
    json_decref(root);
    return NULL;
}

static void print_summary(const be_sitting *sitting, FILE *out)
{
    const be_input *input = sitting->job.input;
    const be_run_state *state = &sitting->state;
    const be_chain_counters *counters = &state->counters;
    const double rate = sweeps_per_second(sitting);
    fprintf(out, "%d sites, beta = %g in %d slices, seed %" PRIu64 "\n%s: %.*f sweeps/s\n",
            input->model.sites, input->model.slices * input->model.dtau, input->model.slices,
            sitting->job.settings.seed, be_sitting_setting(sitting).message,
            (int)fmax(0, 2 - floor(log10(rate))), rate);
    fprintf(out, "nwarm = %" PRId64 " for each walker; npass = %" PRId64 " in all", input->nwarm,
            measured_sweeps(sitting));
    if (measured_sweeps(sitting) != input->npass)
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
    fprintf(out, "%swrap error: at most %.1e, with nwrap = %d\n\n", counters->proposed ? "\n" : "",
            counters->largest_error, state->chain.interval);
}

static void print(const be_sitting *sitting, const be_estimates *estimates)
{
    FILE *out = sitting->wishes->audience.table;
    print_summary(sitting, out);
    be_estimates_print(estimates, out);
    char *profile = sitting->wishes->profiles ? be_region_table(profile_of(sitting)) : NULL;
    if (profile)
        fprintf(out, "\nTime by operation, on the %s\n%s",
                sitting->squad.card ? "card" : "first thread", profile);
    free(profile);
    fflush(out);
}

/* With every digit, unlike be_json_write. Each key of the top level starts a line. */
static be_status write_json(const char *path, json_t *root, be_error *error)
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

static be_status write_hdf5(const char *path, json_t *root, be_error *error)
{
    be_archive archive = be_archive_create(path, "result", FORMAT);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(root, key, value)
    {
        if (strcmp(key, "format") != 0)
            be_archive_put_json(&archive, key, value);
    }
    return be_archive_close(&archive, error);
}

static be_status write_text(const be_sitting *sitting, const be_estimates *estimates,
                            be_error *error)
{
    const be_input *input = sitting->job.input;
    const be_run_state *state = &sitting->state;
    const be_run_facts facts = {.nwarm = input->nwarm,
                                .npass = measured_sweeps(sitting),
                                .tausk = input->tausk,
                                .walkers = state->fields.walkers,
                                .seed = sitting->job.settings.seed,
                                .nwrap = state->chain.interval,
                                .ntry = input->ntry,
                                .accepted = state->counters.accepted,
                                .rejected = state->counters.proposed - state->counters.accepted,
                                .wrap_error = state->counters.largest_error};
    return be_estimates_write(estimates, &facts, input->ofile.text, error);
}

static be_status write_files(be_sitting *sitting, const be_estimates *estimates, json_t *root,
                             be_error *error)
{
    const be_run_wishes *wishes = sitting->wishes;
    const char *fields_path = sitting->job.input->fields_out.text;
    be_status status = be_outputs_claim(&sitting->outputs, true, wishes->audience.note, error);
    if (status == BE_OK)
        status = write_text(sitting, estimates, error);
    if (status == BE_OK && wishes->json_path)
        status = write_json(wishes->json_path, root, error);
    if (status == BE_OK && sitting->has_hdf5)
        status = write_hdf5(sitting->outputs.paths[BE_HDF5_FILE].text, root, error);
    if (status == BE_OK && fields_path[0])
        status = be_fields_write(fields_path, &sitting->state.fields, error);
    return status;
}

static be_status estimate(const be_sitting *sitting, be_estimates **estimates, be_error *error)
{
    const be_run_state *state = &sitting->state;
    const be_input *input = sitting->job.input;
    const int64_t measurements = be_measurements_done(&sitting->job.schedule, sitting->last_sweep);
    double *bins = calloc((size_t)(input->nbin * state->bins.row_length), sizeof *bins);
    if (!bins)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the bins");
    be_fill_bins(&state->bins, measurements, input->nbin, bins);
    const be_samples samples = {.bins = bins,
                                .bin_count = input->nbin,
                                .bins_are_walkers = state->fields.walkers >= input->nbin,
                                .series = state->series.sums,
                                .series_count =
                                    (int)be_stretches_used(&state->series, measurements),
                                .mu_shift = state->chain.mu_shift,
                                .ntry = input->ntry};
    const be_status status = be_estimates_create(sitting->job.plan, &samples, estimates, error);
    free(bins);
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

be_status be_sitting_publish(be_sitting *sitting, be_error *error)
{
    be_estimates *estimates = NULL;
    be_status status = estimate(sitting, &estimates, error);
    if (status != BE_OK)
        return status;
    print(sitting, estimates);
    json_malloc_t allocate = NULL;
    json_free_t release = NULL;
    json_get_alloc_funcs(&allocate, &release);
    json_set_alloc_funcs(allocate_or_note, free);
    json_t *root = create_document(sitting, estimates);
    status = root && !has_run_short
                 ? write_files(sitting, estimates, root, error)
                 : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the results");
    json_decref(root);
    json_set_alloc_funcs(allocate, release);
    be_estimates_destroy(estimates);
    return status;
}
