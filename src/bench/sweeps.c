#include "bench/sweeps.h"

#include "base/words.h"
#include "bench/host.h"
#include "bench/task.h"
#include "dqmc/run/worker_pool.h"
#include "timing/clock.h"
#include "timing/measure.h"

enum { MOST_SAMPLES = 31, MOST_PHASES = 9 };

typedef struct {
    be_run_state state;
    be_worker_pool pool;
    be_chain_counters counters;
    double head[BE_ROW_HEAD];
    int64_t sweeps; /* of each walker, that the counters and the head are of */
    be_status status;
    be_error error;
} trial;

/* Stands for the sweep before the first, which would have left G and the stack. */
static void prepare_worker(void *context, int member)
{
    be_worker *worker = &((be_worker_pool *)context)->workers[member];
    be_greens greens;
    worker->status = be_walkers_equal_time(worker->batch, &greens, &worker->error);
    if (worker->status == BE_OK)
        worker->status = be_processor_finish(worker->processor, &worker->error);
}

static void take_sums(trial *at, be_worker *worker)
{
    be_add_counters(&at->counters, &worker->counters);
    worker->counters = (be_chain_counters){0};
    for (int64_t group = 0; group < worker->groups.count; group++)
        for (int i = 0; i < BE_ROW_HEAD; i++) {
            double *sum = &worker->rows[group * at->state.bins.row_length + i];
            at->head[i] += *sum;
            *sum = 0;
        }
}

/* Each sweep is measured. Returns the seconds for one sweep of every walker. */
static double sweep(trial *at, int64_t sweeps)
{
    const be_schedule schedule = {.nwarm = at->state.chain.sweeps, .tausk = 1};
    const double start = be_now_seconds();
    if (at->status == BE_OK)
        at->status = be_pool_sweep(&at->pool, &(be_round){.sweeps = sweeps, .schedule = &schedule},
                                   &at->error);
    const double seconds = be_now_seconds() - start;
    for (int i = 0; i < at->pool.count; i++)
        take_sums(at, &at->pool.workers[i]);
    at->sweeps += sweeps;
    return seconds / (double)sweeps;
}

/* The first worker's regions are then those of these sweeps. */
static double profile(trial *at, int64_t sweeps)
{
    be_processor *processor = at->pool.workers[0].processor;
    be_processor_reset_regions(processor);
    be_processor_profile(processor, true);
    const double seconds = sweep(at, sweeps);
    be_processor_profile(processor, false);
    return seconds;
}

/* A sweep that takes seconds is timed once, with its profile. Returns the sweeps in that. */
static int64_t time_sweeps(const be_bench *bench, trial *at, be_row *row)
{
    const double patience = bench->quick ? 0.03 : 0.4;
    double samples[MOST_SAMPLES] = {profile(at, 1)};
    row->seconds = samples[0];
    row->samples = 1;
    if (samples[0] > be_task_longest_seconds(bench))
        return 1;
    /* The fields start at random, and the acceptance falls in the first few sweeps. */
    double seconds = samples[0];
    for (const double end = be_now_seconds() + patience / 2;
         at->sweeps < 6 && be_now_seconds() + seconds < end;)
        seconds = sweep(at, 1);
    at->counters.proposed = at->counters.accepted = 0;
    const int64_t sweeps = (int64_t)fmax(1, fmin(16, patience / 10 / seconds));
    const double end = be_now_seconds() + patience;
    for (row->samples = 0; at->status == BE_OK && row->samples < MOST_SAMPLES &&
                           (row->samples < 2 || be_now_seconds() < end);)
        samples[row->samples++] = sweep(at, sweeps);
    if (at->status != BE_OK)
        return 1;
    row->seconds = be_quantile(samples, row->samples, 0.5);
    row->spread =
        (be_quantile(samples, row->samples, 0.75) - be_quantile(samples, row->samples, 0.25)) /
        row->seconds;
    profile(at, sweeps);
    return sweeps;
}

/* G is recomputed from the fields alone, so the wrap error checks every update and every wrap. */
static be_status check(const trial *at, be_row *row, be_error *error)
{
    const be_chain_counters *counters = &at->counters;
    const be_walker_settings *settings = &at->pool.job->settings;
    const double density = at->head[BE_SUM_DENSITY] / at->head[BE_SUM_SIGN];
    row->acceptance = (double)counters->accepted / (double)counters->proposed;
    row->error = counters->largest_error;
    if (!((double)counters->failures <= ceil(settings->failure_rate * (double)counters->checks)))
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "wrong result, with wrap errors of up to %.2g where %.2g is allowed",
                       row->error, settings->error_limit);
    if (!(row->acceptance > 0) || !(at->head[BE_SUM_COUNT] > 0) ||
        counters->sweeps != at->sweeps * row->batch ||
        (at->head[BE_SUM_SIGN] == at->head[BE_SUM_COUNT] && !(density > 0 && density < 2)))
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "wrong result, with an acceptance of %.2g, and a density of %.3g from %lld "
                       "sweeps",
                       row->acceptance, density, (long long)counters->sweeps);
    return BE_OK;
}

static be_row phase_row(const be_row *whole, const be_region *phase, double sweeps, be_roof roof)
{
    be_row row = {.variant = whole->variant,
                  .table = "phases",
                  .lattice = whole->lattice,
                  .phase = phase->name,
                  .n = whole->n,
                  .batch = whole->batch,
                  .threads = whole->threads,
                  .flops = phase->flops / sweeps,
                  .bytes = phase->bytes / sweeps,
                  .seconds = phase->seconds / sweeps,
                  .samples = 1,
                  .error = whole->error};
    row.bound_seconds = be_bound_seconds(roof, row.flops, row.bytes);
    for (const be_region *part = phase->next; part && part->depth > 0; part = part->next)
        if (part->parent == phase && part->seconds >= 0.02 * phase->seconds)
            be_append(&row.note, "%s%s %.0f%%", row.note.message[0] ? ", " : "", part->name,
                      100 * part->seconds / phase->seconds);
    return row;
}

static void record(be_bench *bench, const trial *at, be_row row, double sweeps, be_roof roof)
{
    be_row phases[MOST_PHASES];
    int count = 0;
    for (const be_region *region = be_processor_regions(at->pool.workers[0].processor);
         region && count < MOST_PHASES; region = region->next)
        if (region->depth == 0 &&
            (region->bytes > 0 || region->seconds > 0.01 * sweeps * row.seconds)) {
            phases[count] = phase_row(&row, region, sweeps, roof);
            row.flops += phases[count].flops * at->pool.count;
            row.bound_seconds += phases[count++].bound_seconds;
        }
    row.sweeps_per_second = (double)row.batch / row.seconds;
    if (!at->pool.gpu && row.batch == 1)
        row.dgemms = row.seconds * roof.flops_per_second / (2 * pow((double)row.n, 3));
    be_bench_record(bench, row);
    for (int i = 0; i < count; i++)
        be_bench_record(bench, phases[i]);
}

/* So that no walkers take turns. */
static int64_t walkers_that_fit(const be_job *job, be_processor_kind kind, int64_t walkers)
{
    const be_pool_shape shape = be_shape_pool(job, (be_setting){kind, walkers});
    return be_min(walkers, shape.workers * shape.batch);
}

void be_record_sweeps(be_bench *bench, const be_job *job, be_roof gpu_roof, be_row row)
{
    const be_processor_kind kind = job->gpu ? BE_ON_GPU : BE_ON_CPU;
    if (!(row.batch = walkers_that_fit(job, kind, row.batch))) {
        be_row_skip(&row, "one walker needs %s of %s memory",
                    be_say_bytes((double)be_batch_bytes(job, job->gpu, 1)).text,
                    job->gpu ? "the GPU's" : "host");
        be_bench_record(bench, row);
        return;
    }
    be_host_settle();
    be_roof roof = job->gpu ? gpu_roof : be_core_roof(bench, row.n);
    trial at = {0};
    int64_t sweeps = 0;
    at.status = be_state_create(&at.state, job, row.batch, &at.error);
    if (at.status == BE_OK)
        at.status = be_pool_create(&at.pool, job, &at.state, kind, &at.error);
    sweep(&at, 0);
    if (at.status == BE_OK && at.pool.workers[0].turns > 1)
        at.status = BE_FAIL(&at.error, BE_ERROR_MEMORY, "%lld walkers do not fit into memory",
                            (long long)row.batch);
    if (at.status == BE_OK) {
        be_thread_pool_run(at.pool.threads, at.pool.count, prepare_worker, &at.pool);
        row.threads = job->gpu ? 0 : at.pool.count;
        sweeps = time_sweeps(bench, &at, &row);
    }
    if (at.status == BE_OK)
        at.status = check(&at, &row, &at.error);
    if (at.status == BE_OK) {
        /* The faster of two, so that a busy moment cannot flatter the sweep. */
        if (!job->gpu)
            roof.flops_per_second =
                fmax(roof.flops_per_second, be_core_roof(bench, row.n).flops_per_second);
        record(bench, &at, row, (double)sweeps, roof);
    } else {
        row.failed = at.status != BE_ERROR_MEMORY;
        be_row_skip(&row, "%s%s", row.failed ? "failed: " : "", at.error.message);
        be_bench_record(bench, row);
    }
    be_pool_free(&at.pool);
    be_state_free(&at.state);
    if (job->gpu)
        be_processor_recover(job->gpu);
}
