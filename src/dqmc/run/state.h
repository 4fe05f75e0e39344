/* All that a run carries from one sweep to the next, on the host. A checkpoint is a copy of it.
 *
 * Under MPI each rank has the sums and the counts of its own walkers, until be_state_gather. */
#ifndef BE_DQMC_RUN_STATE_H
#define BE_DQMC_RUN_STATE_H

#include "dqmc/run/bins.h"
#include "dqmc/run/fields.h"
#include "dqmc/run/job.h"
#include "dqmc/run/tuning.h"

typedef struct {
    be_fields fields;
    bool has_fields;            /* if not, the first sweep draws them */
    be_chain_state chain;       /* its `sweeps` says how far the run is */
    be_chain_counters counters; /* since warm-up, or of the channel's trial */
    be_tuning tuning;
    be_record bins, series;
    double sweep_seconds; /* over all starts of the command */
} be_run_state;

/* The host's memory for the state, and for writing it and the results. */
double be_state_bytes(const be_job *job, int64_t walkers);

/* That of a new run. be_state_free follows in any case. */
be_status be_state_create(be_run_state *state, const be_job *job, int64_t walkers, be_error *error);
void be_state_free(be_run_state *state);

be_chain_state be_new_chain(const be_job *job);

/* Keeps the more careful of the two. */
void be_merge_chain(be_chain_state *chain, const be_chain_state *other);

/* The walkers of a rank. May be empty. */
be_range be_walkers_of_rank(const be_ranks *ranks, int64_t walkers, int rank);

/* Gives every rank what it needs to go on from rank 0's state. */
void be_state_spread(be_run_state *state, const be_job *job);

/* Moves every rank's counts to rank 0. */
void be_gather_counters(be_chain_counters *counters, const be_ranks *ranks);

/* Makes rank 0's state that of the whole run. */
void be_state_gather(be_run_state *state, const be_job *job);

#endif
