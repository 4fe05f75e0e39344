/* The workers of one rank: one for the GPU, or one for each thread. */
#ifndef BE_DQMC_RUN_WORKER_POOL_H
#define BE_DQMC_RUN_WORKER_POOL_H

#include "base/thread_pool.h"
#include "dqmc/run/choice.h"
#include "dqmc/run/worker.h"

typedef struct {
    const be_job *job;
    be_run_state *state;
    be_processor *gpu;
    int64_t most_batch;
    int count; /* 0 on a rank without walkers */
    be_worker *workers;
    be_thread_pool *threads;
    const be_round *round;
} be_worker_pool;

/* How many workers a rank takes for `walkers` of the run, and the most that each holds at once. No
 * batch means that nothing fits. */
typedef struct {
    int64_t workers, batch;
} be_pool_shape;

be_pool_shape be_shape_pool(const be_job *job, be_setting setting);

/* For the GPU, the job's must have been started. be_pool_free follows in any case. */
be_status be_pool_create(be_worker_pool *pool, const be_job *job, be_run_state *state,
                         be_processor_kind kind, be_error *error);
void be_pool_free(be_worker_pool *pool);

/* Also moves state->chain on. */
be_status be_pool_sweep(be_worker_pool *pool, const be_round *round, be_error *error);

/* As for each worker, in order. */
be_status be_pool_flush(be_worker_pool *pool, double *tuning_sums, be_error *error);
be_status be_pool_store_fields(be_worker_pool *pool, be_error *error);

#endif
