/* One sitting of a run: from its start or its checkpoint, to its end or its next stop. The parts of
 * be_dqmc_run share it. */
#ifndef BE_DQMC_RUN_SITTING_H
#define BE_DQMC_RUN_SITTING_H

#include "dqmc/run/outputs.h"
#include "dqmc/run/run.h"
#include "dqmc/run/squad.h"

typedef struct {
    const be_run_wishes *wishes;
    be_job job;
    be_outputs outputs;
    be_decision decision;
    be_run_state state;
    be_squad squad;
    bool has_hdf5;
    int64_t first_sweep, last_sweep; /* of each walker; the last is one past the end */
    double sweep_seconds;
} be_sitting;

static inline bool be_is_first_rank(const be_sitting *sitting)
{
    return sitting->job.ranks->place.rank == 0;
}

/* Passes a line to one of the audience's functions, on rank 0. */
void be_tell(const be_sitting *sitting, void (*listener)(const char *), const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Like "16 walkers on 16 CPU threads". */
be_error be_sitting_setting(const be_sitting *sitting);

/* In loop.c, for all ranks. Sweeps until last_sweep, or until the run is to stop. Rank 0's state is
 * then whole. */
be_status be_sitting_sweep(be_sitting *sitting, be_error *error);

/* For rank 0, with a whole state. */
be_status be_sitting_save(be_sitting *sitting, bool is_finished, be_error *error);

/* In results.c, likewise. Prints the results and writes their files. */
be_status be_sitting_publish(be_sitting *sitting, be_error *error);

#endif
