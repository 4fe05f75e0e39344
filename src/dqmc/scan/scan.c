/* The points of a scan. Small points run side by side, each on its own thread and its own GPU
 * stream. One small point would leave most of the GPU idle, and on the CPU more walkers for one
 * point would only repeat the warm-up. */
#include "dqmc/scan/scan.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/thread_pool.h"
#include "dqmc/scan/grid.h"
#include "dqmc/scan/summary.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHARING_SITES = 256, MOST_LANES = 64 };

typedef struct {
    const be_scan_request *request;
    const be_run_options *options;
    const be_ranks *ranks;
    json_t *grid, *points;
    be_path ofile; /* of the whole scan */
    double beta;   /* to keep while dtau varies, or 0 */
    int most_sites, lanes;

    pthread_mutex_t turn; /* guards all below, and whatever a run does but its sweeps */
    size_t started, finished;
    be_decision latest;
    bool is_stopped;
    be_status status;
    be_error error;
    atomic_int asked[MOST_LANES];
} scan;

/* The reporter's functions take a line alone. */
static _Thread_local struct {
    const be_reporter *reporter;
    be_error name;
} current;

static void relay(void (*listener)(const char *), const char *line)
{
    char named[2048];
    snprintf(named, sizeof named, "%s: %s", current.name.message, line);
    listener(named);
}

static void relay_note(const char *line)
{
    relay(current.reporter->note, line);
}

static void relay_warning(const char *line)
{
    relay(current.reporter->warn, line);
}

static void ignore_progress(const be_progress *progress)
{
    (void)progress;
}

/* The suffix that a point adds to the names of its files. */
static be_error suffix_of(const json_t *point)
{
    be_error suffix = be_point_name(point);
    for (char *at = suffix.message; (at = strpbrk(at, " /"));)
        *at = '_';
    return suffix;
}

/* The keys that a point sets. Its ofile is among them once the scan's own ofile is known. */
static json_t *overrides_of(const scan *all, const json_t *point)
{
    json_t *list = json_array();
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)point, key, value)
    {
        be_path text;
        be_path_format(&text, "%s=%s", key, json_string_value(value));
        for (char *at = text.text; strncasecmp(key, "bcond", 5) == 0 && (at = strchr(at, ':'));)
            *at = ',';
        json_array_append_new(list, json_string_nocheck(text.text));
    }
    if (all->beta > 0)
        json_array_append_new(list, json_sprintf("beta=%.17g", all->beta));
    be_path ofile;
    be_path_format(&ofile, "ofile=\"%s_%s\"", all->ofile.text, suffix_of(point).message);
    if (all->ofile.text[0])
        json_array_append_new(list, json_string_nocheck(ofile.text));
    return list;
}

static be_status read_point(const scan *all, const json_t *point, be_input *input, be_error *error)
{
    const be_scan_request *request = all->request;
    json_t *own = overrides_of(all, point);
    const size_t given = (size_t)request->override_count;
    const size_t count = given + json_array_size(own);
    const char **overrides = (const char **)calloc(count + 1, sizeof *overrides);
    for (size_t i = 0; overrides && i < count; i++)
        overrides[i] =
            i < given ? request->overrides[i] : json_string_value(json_array_get(own, i - given));
    const be_status status =
        overrides ? be_input_read(all->options->input_path, overrides, (int)count, input, error)
                  : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    free((void *)overrides);
    json_decref(own);
    return status;
}

static be_status blame(const json_t *point, be_status status, be_error *error)
{
    if (status != BE_OK)
        be_describe(error, "%s: %s", be_point_name(point).message, error->message);
    return status;
}

/* In an input without beta, another dtau would mean another temperature. So a scan over dtau takes
 * beta from the input as it is without that. */
static be_status read_common_keys(scan *all, be_input *input, be_error *error)
{
    const json_t *first = json_array_get(all->grid, 0);
    json_t *point = json_copy((json_t *)first);
    const char *step = be_point_key(first, "dtau");
    const bool keeps_beta = step && !be_point_key(first, "beta") && !be_point_key(first, "L");
    if (keeps_beta)
        json_object_del(point, step);
    const be_status status = read_point(all, point, input, error);
    json_decref(point);
    if (status != BE_OK)
        return blame(first, status, error);
    all->ofile = input->ofile;
    all->beta = keeps_beta ? be_window(&input->model) * input->model.dtau : 0;
    be_input_free(input);
    return BE_OK;
}

static be_status check_json_path(const be_run_options *options, const be_input *input,
                                 be_error *error)
{
    const char *path = options->json_path;
    if (path && (be_same_file(path, options->input_path) ||
                 (input->gfile.text[0] && be_same_file(path, input->gfile.text))))
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "the output %s would overwrite an input; name another", path);
    return path && be_check_writable(path, error) != BE_OK ? BE_ERROR_INPUT : BE_OK;
}

/* Reads every point, and then gives each of their notes once. */
static be_status survey(scan *all, be_input *input, be_error *error)
{
    const bool is_first_rank = all->ranks->place.rank == 0;
    json_t *notes = json_object();
    be_status status = read_common_keys(all, input, error);
    for (size_t i = 0; status == BE_OK && i < json_array_size(all->grid); i++) {
        const json_t *point = json_array_get(all->grid, i);
        if ((status = blame(point, read_point(all, point, input, error), error)) != BE_OK)
            break;
        for (int k = 0; k < input->notes.count; k++)
            json_object_set_new_nocheck(notes, input->notes.lines[k].message, json_null());
        all->most_sites = (int)be_max(all->most_sites, input->model.sites);
        status = is_first_rank ? check_json_path(all->options, input, error) : BE_OK;
        json_array_append_new(all->points, json_null());
        be_input_free(input);
    }
    for (void *at = json_object_iter(notes); status == BE_OK && is_first_rank && at;
         at = json_object_iter_next(notes, at))
        all->options->reporter.warn(json_object_iter_key(at));
    json_decref(notes);
    return status;
}

static void let_go(void *context)
{
    pthread_mutex_unlock(&((scan *)context)->turn);
}

/* Also passes what a signal has asked on to every run. */
static void take_turn(void *context)
{
    scan *all = context;
    pthread_mutex_lock(&all->turn);
    const int asked = atomic_fetch_and(all->options->asked, ~BE_ASK_CHECKPOINT);
    for (int lane = 0; lane < all->lanes; lane++)
        all->asked[lane] |= asked;
}

static be_run_options options_for(scan *all, int lane, be_processor **gpu, json_t **results)
{
    be_run_options own = *all->options;
    own.start = own.start == BE_RESTART ? BE_RESTART : BE_RESUME_ANY;
    own.threads = (int)be_even_part((be_range){0, own.threads}, all->lanes, lane).count;
    own.json_path = NULL;
    own.results = results;
    own.reporter = (be_reporter){relay_note, relay_warning,
                                 all->lanes > 1 ? ignore_progress : own.reporter.progress, NULL};
    own.sharing = (be_sharing){all->lanes, let_go, take_turn, all, gpu, &all->latest};
    if (all->lanes > 1)
        own.asked = &all->asked[lane];
    return own;
}

static be_status run_point(scan *all, size_t index, int lane, be_processor **gpu, be_error *error)
{
    const json_t *point = json_array_get(all->grid, index);
    be_input *input = calloc(1, sizeof *input);
    be_status status = input ? read_point(all, point, input, error)
                             : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if ((status = be_ranks_agree(all->ranks, status, error)) == BE_OK && input) {
        /* The fit needs points that are independent. */
        if (input->seed && be_point_key(point, "dtau"))
            input->seed += (uint64_t)input->model.slices;
        const be_path fields_out = input->fields_out;
        if (fields_out.text[0])
            be_path_format(&input->fields_out, "%s_%s", fields_out.text, suffix_of(point).message);
        json_t *results = NULL;
        bool is_finished = false;
        const be_run_options own = options_for(all, lane, gpu, &results);
        current.name = be_point_name(point);
        status = be_dqmc_run(input, &own, all->ranks, &is_finished, error);
        all->is_stopped |= !is_finished;
        if (results && status == BE_OK) {
            json_array_set_new(all->points, index, be_summarise_point(point, input, results));
            be_describe(error, "finished, as %zu of %zu", ++all->finished,
                        json_array_size(all->grid));
            relay_note(error->message);
        }
        json_decref(results);
    }
    if (input)
        be_input_free(input);
    free(input);
    return blame(point, status, error);
}

static void run_lane(void *context, int lane)
{
    scan *all = context;
    be_processor *gpu = NULL;
    current.reporter = &all->options->reporter;
    pthread_mutex_lock(&all->turn);
    while (all->status == BE_OK && !all->is_stopped && all->started < json_array_size(all->grid)) {
        be_error error = {""};
        const be_status status = run_point(all, all->started++, lane, &gpu, &error);
        if (status == BE_OK || all->status != BE_OK)
            continue;
        all->status = status;
        all->error = error;
        for (int other = 0; other < all->lanes; other++)
            all->asked[other] |= BE_ASK_STOP;
    }
    be_processor_close(gpu);
    pthread_mutex_unlock(&all->turn);
}

/* Only one thread may call MPI. Under a limit on the address space, a run must know all threads
 * that call the BLAS. In both cases the points run in turn. */
static int count_lanes(const scan *all)
{
    if (all->ranks->place.size > 1 || all->most_sites > MOST_SHARING_SITES ||
        be_address_space_bytes() != INT64_MAX)
        return 1;
    return (int)be_min(be_min(all->options->threads, MOST_LANES),
                       (int64_t)json_array_size(all->grid));
}

static be_status run_all(scan *all, be_error *error)
{
    all->lanes = count_lanes(all);
    /* CUDA would put the streams into only 8 of its hardware queues. */
    if (all->lanes > 1)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    be_thread_pool *threads = be_thread_pool_create(all->lanes, "breakeven-scan", 0);
    if (!threads)
        return BE_FAIL(error, BE_ERROR_SYSTEM,
                       "cannot start %d threads; set OMP_NUM_THREADS to fewer", all->lanes);
    be_thread_pool_run(threads, all->lanes, run_lane, all);
    be_thread_pool_destroy(threads);
    return all->status == BE_OK ? BE_OK : BE_FAIL(error, all->status, "%s", all->error.message);
}

be_status be_dqmc_scan(const be_scan_request *request, const be_run_options *options,
                       const be_ranks *ranks, bool *is_finished, be_error *error)
{
    scan all = {request, options, ranks, .points = json_array(), .turn = PTHREAD_MUTEX_INITIALIZER};
    be_input *input = calloc(1, sizeof *input);
    be_status status = input ? be_grid_create(request->axes, request->axis_count, &all.grid, error)
                             : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if (status == BE_OK)
        status = survey(&all, input, error);
    free(input);
    if ((status = be_ranks_agree(ranks, status, error)) == BE_OK)
        status = run_all(&all, error);
    *is_finished = status == BE_OK && !all.is_stopped;
    if (*is_finished && ranks->place.rank == 0)
        status = be_publish_scan(all.points, all.lanes, options, error);
    if (*is_finished)
        status = be_ranks_agree(ranks, status, error);
    json_decref(all.grid);
    json_decref(all.points);
    return status;
}
