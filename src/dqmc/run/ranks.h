/* The processes of one run: those that mpirun started, or this one alone. Every rank makes the same
 * calls in the same order, on one thread. Rank 0 reads and writes the run's files. */
#ifndef BE_DQMC_RUN_RANKS_H
#define BE_DQMC_RUN_RANKS_H

#include "base/error.h"
#include "dqmc/run/mpi/module.h"
#include "routines/gemm_args.h"

typedef struct {
    be_rank_place place;
    const be_mpi *mpi; /* NULL for a process on its own */
} be_ranks;

be_ranks be_ranks_alone(void);

/* Starts MPI if a launcher has started several ranks. Once for a process. */
be_status be_ranks_join(be_ranks *ranks, be_error *error);
void be_ranks_leave(be_ranks *ranks);

void be_ranks_sum(const be_ranks *ranks, double *values, int64_t count);
void be_ranks_largest(const be_ranks *ranks, double *values, int64_t count);
double be_ranks_most(const be_ranks *ranks, double value);
void be_ranks_broadcast(const be_ranks *ranks, void *bytes, int64_t count, int from_rank);

/* Gives every rank the status and the message of the first that has failed, or BE_OK. */
be_status be_ranks_agree(const be_ranks *ranks, be_status status, be_error *error);

/* Part `index` of `whole`, cut into `parts` that differ by 1 at most. Part 0 is a longest one. */
be_range be_even_part(be_range whole, int64_t parts, int64_t index);

#endif
