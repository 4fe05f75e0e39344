#include "dqmc/run/worker_pool.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Small walkers share the cost of each call, as long as all of them stay in a core's cache. */
enum { CACHED_BYTES = BE_MIB, MOST_GPU_BATCH = 16384 };

be_pool_shape be_shape_pool(const be_job *job, be_setting setting)
{
    const int64_t share = be_divide_up(setting.walkers, job->ranks->place.size);
    const int64_t spare_bytes =
        (int64_t)fmax((double)job->host_bytes - be_state_bytes(job, setting.walkers), 0);
    if (setting.kind == BE_ON_GPU) {
        const int64_t most =
            be_min(be_min(share, MOST_GPU_BATCH),
                   spare_bytes / be_sampler_bytes(job->plan, job->settings.is_complex, 1));
        return (be_pool_shape){1, job->gpu ? be_largest_batch(job, true, be_gpu_bytes(job), most)
                                           : most};
    }
    const int64_t workers =
        be_min(be_min(share, job->threads), spare_bytes / be_batch_bytes(job, false, 1));
    if (!workers)
        return (be_pool_shape){0};
    const int64_t cached = be_largest_batch(job, false, CACHED_BYTES, be_divide_up(share, workers));
    return (be_pool_shape){workers, be_max(cached, 1)};
}

static be_status first_failure(const be_worker_pool *pool, be_error *error)
{
    for (const be_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
        if (worker->status != BE_OK)
            return BE_FAIL(error, worker->status, "%s", worker->error.message);
    return BE_OK;
}

static be_range share_of(const be_worker_pool *pool)
{
    const be_ranks *ranks = pool->job->ranks;
    return be_walkers_of_rank(ranks, pool->state->fields.walkers, ranks->place.rank);
}

/* On its own thread, so that its memory lies near its core. */
static void create_worker(void *context, int member)
{
    const be_worker_pool *pool = context;
    be_worker_create(&pool->workers[member], pool->job, pool->state,
                     be_even_part(share_of(pool), pool->count, member), pool->gpu,
                     pool->most_batch);
}

be_status be_pool_create(be_worker_pool *pool, const be_job *job, be_run_state *state,
                         be_processor_kind kind, be_error *error)
{
    const be_pool_shape shape = be_shape_pool(job, (be_setting){kind, state->fields.walkers});
    *pool = (be_worker_pool){job, state, kind == BE_ON_GPU ? job->gpu : NULL,
                             .most_batch = shape.batch};
    if (!shape.batch)
        return BE_FAIL(error, BE_ERROR_MEMORY, "not one walker fits into memory");
    if (be_measurement_plan_complete(job->plan, error) != BE_OK)
        return BE_ERROR_MEMORY;
    const int count = (int)be_min(shape.workers, share_of(pool).count);
    if (!count)
        return BE_OK;
    pool->workers = calloc((size_t)count, sizeof *pool->workers);
    pool->threads = be_thread_pool_create(count, "breakeven-dqmc", 0);
    if (!pool->workers || !pool->threads)
        return BE_FAIL(error, BE_ERROR_SYSTEM,
                       "cannot start %d threads; set OMP_NUM_THREADS to fewer", count);
    pool->count = count;
    const bool lends_threads = count == 1 && job->input->model.sites >= BE_MANY_SITES &&
                               be_address_space_bytes() == INT64_MAX;
    if (lends_threads)
        be_set_blas_threads(job->threads);
    be_thread_pool_run(pool->threads, pool->count, create_worker, pool);
    if (lends_threads)
        be_set_blas_threads(1);
    return first_failure(pool, error);
}

void be_pool_free(be_worker_pool *pool)
{
    for (int i = 0; i < pool->count; i++)
        be_worker_free(&pool->workers[i]);
    be_thread_pool_destroy(pool->threads);
    free(pool->workers);
    *pool = (be_worker_pool){0};
}

static void sweep_worker(void *context, int member)
{
    const be_worker_pool *pool = context;
    be_worker_sweep(&pool->workers[member], pool->round);
}

be_status be_pool_sweep(be_worker_pool *pool, const be_round *round, be_error *error)
{
    be_run_state *state = pool->state;
    const int64_t end = state->chain.sweeps + round->sweeps;
    if (pool->count) {
        pool->round = round;
        be_thread_pool_run(pool->threads, pool->count, sweep_worker, pool);
        state->chain = pool->workers[0].chains[0];
    }
    for (const be_worker *worker = pool->workers; worker < pool->workers + pool->count; worker++)
        for (int64_t turn = 0; turn < worker->turns; turn++)
            be_merge_chain(&state->chain, &worker->chains[turn]);
    state->chain.sweeps = end;
    state->has_fields = true;
    return first_failure(pool, error);
}

be_status be_pool_flush(be_worker_pool *pool, double *tuning_sums, be_error *error)
{
    for (int i = 0; i < pool->count; i++)
        be_worker_flush(&pool->workers[i], tuning_sums);
    return first_failure(pool, error);
}

be_status be_pool_store_fields(be_worker_pool *pool, be_error *error)
{
    for (int i = 0; i < pool->count; i++)
        be_worker_store_fields(&pool->workers[i]);
    return first_failure(pool, error);
}
