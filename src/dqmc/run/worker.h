/* One processor, and the walkers that fall to it. If they are more than its batch holds, they take
 * turns, and wait in the run's fields. Workers of one run may sweep at the same time. */
#ifndef BE_DQMC_RUN_WORKER_H
#define BE_DQMC_RUN_WORKER_H

#include "dqmc/measure/sampler.h"
#include "dqmc/run/state.h"

/* Sweeps of every walker, from state->chain.sweeps on. They lie in one stretch of the bins, and
 * inside the series as it stands. */
typedef struct {
    int64_t sweeps;
    const be_schedule *schedule;
    bool is_tuning; /* each sweep is measured, for the head of its row alone */
    bool is_trial;  /* of the channel: they are counted, although they are warm-up */
} be_round;

typedef struct {
    const be_job *job;
    be_run_state *state;
    be_range share;
    be_processor *processor;
    be_walkers *batch;
    be_sampler *sampler;
    int64_t turns;
    be_chain_state *chains; /* by turn */
    bool is_loaded;         /* the batch holds the only turn */
    int64_t undrained;      /* the last measurement in the sampler, or -1 */

    /* What has not been flushed. */
    be_range groups;
    double *rows; /* by group */
    be_record series;
    double tuning_sums[BE_ROW_HEAD];
    be_chain_counters counters;

    double **row_of;              /* by member of the batch */
    double (*heads)[BE_ROW_HEAD]; /* by group */
    be_status status;             /* the first failure; nothing more is done after it */
    be_error error;
} be_worker;

/* `GPU` is NULL for the CPU. Takes a smaller batch than `most_batch` if memory runs out.
 * be_worker_free follows in any case. */
void be_worker_create(be_worker *worker, const be_job *job, be_run_state *state, be_range share,
                      be_processor *gpu, int64_t most_batch);
void be_worker_free(be_worker *worker);

void be_worker_sweep(be_worker *worker, const be_round *round);

/* Adds its sums and counts to the state's, and those of tuning to `tuning_sums`. For one worker at
 * a time. */
void be_worker_flush(be_worker *worker, double *tuning_sums);

/* Brings its walkers' fields in the state up to date. */
void be_worker_store_fields(be_worker *worker);

#endif
