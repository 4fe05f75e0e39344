/* A run in this process: from its start or its checkpoint, to its end or its next stop. The parts
 * of be_dqmc_run share it. */
#ifndef BE_DQMC_RUN_SIMULATION_H
#define BE_DQMC_RUN_SIMULATION_H

#include "dqmc/run/outputs.h"
#include "dqmc/run/run.h"
#include "dqmc/run/worker_pool.h"

typedef struct {
    const be_run_options *options;
    be_input *input; /* the job's */
    be_job job;
    be_outputs outputs;
    be_decision decision;
    be_run_state state;
    be_worker_pool pool;
    bool has_hdf5;
    int64_t first_sweep, last_sweep; /* of each walker; the last is one past the end */
    double sweep_seconds;
} be_simulation;

static inline bool be_is_first_rank(const be_simulation *run)
{
    return run->job.ranks->place.rank == 0;
}

/* Passes a line to one of the reporter's functions, on rank 0. */
void be_tell(const be_simulation *run, void (*listener)(const char *), const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Like "16 walkers on 16 CPU threads". */
be_error be_simulation_setting(const be_simulation *run);

/* For all ranks: the pool for the state and the decision. */
be_status be_simulation_create_pool(be_simulation *run, be_error *error);

/* In sweep_loop.c, for all ranks. Sweeps until last_sweep, or until the run is to stop. Rank 0's
 * state is then whole. */
be_status be_simulation_sweep(be_simulation *run, be_error *error);

/* For rank 0, with a whole state. */
be_status be_simulation_save(be_simulation *run, bool is_finished, be_error *error);

/* In results.c, likewise. Prints the results and writes their files. */
be_status be_simulation_publish(be_simulation *run, be_error *error);

#endif
