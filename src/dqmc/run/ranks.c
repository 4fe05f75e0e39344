#include "dqmc/run/ranks.h"

#include "base/numbers.h"
#include "base/threads.h"
#include "dqmc/engine/modules.h"

#include <stdlib.h>

be_ranks be_ranks_alone(void)
{
    return (be_ranks){.place = {.size = 1, .local_size = 1, .cores = be_usable_cores()}};
}

/* 0 if a launcher has not said. Open MPI's mpirun sets the first, MPICH's the second, and Slurm's
 * srun the third. */
static long launched_ranks(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int i = 0; i < BE_COUNT(names); i++) {
        const char *size = getenv(names[i]);
        if (size)
            return strtol(size, NULL, 10);
    }
    return 0;
}

be_status be_ranks_join(be_ranks *ranks, be_error *error)
{
    *ranks = be_ranks_alone();
    const long launched = launched_ranks();
    if (launched <= 1)
        return BE_OK;
    ranks->mpi = be_load_module("mpi", BE_MPI_VERSION, "libopenmpi-dev", error);
    if (!ranks->mpi)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%ld ranks were started, but %s", launched,
                       error->message);
    ranks->mpi->start(&ranks->place);
    if (ranks->place.size == 1)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "%ld ranks were started, but MPI sees one; use the launcher of the MPI that "
                       "breakeven was built with, or --no-mpi for separate runs",
                       launched);
    return BE_OK;
}

void be_ranks_leave(be_ranks *ranks)
{
    if (ranks->mpi)
        ranks->mpi->stop();
    ranks->mpi = NULL;
}

void be_ranks_sum(const be_ranks *ranks, double *values, int64_t count)
{
    if (ranks->mpi)
        ranks->mpi->sum(values, count);
}

void be_ranks_largest(const be_ranks *ranks, double *values, int64_t count)
{
    if (ranks->mpi)
        ranks->mpi->largest(values, count);
}

double be_ranks_most(const be_ranks *ranks, double value)
{
    be_ranks_largest(ranks, &value, 1);
    return value;
}

void be_ranks_broadcast(const be_ranks *ranks, void *bytes, int64_t count, int from_rank)
{
    if (ranks->mpi)
        ranks->mpi->broadcast(bytes, count, from_rank);
}

be_status be_ranks_agree(const be_ranks *ranks, be_status status, be_error *error)
{
    const be_rank_place *place = &ranks->place;
    const int first = -(int)be_ranks_most(ranks, status == BE_OK ? -place->size : -place->rank);
    if (first == place->size)
        return BE_OK;
    be_ranks_broadcast(ranks, &status, sizeof status, first);
    be_ranks_broadcast(ranks, error, sizeof *error, first);
    return first ? BE_FAIL(error, status, "rank %d: %s", first, error->message) : status;
}

be_range be_even_part(be_range whole, int64_t parts, int64_t index)
{
    const int64_t first = be_divide_up(whole.count * index, parts);
    return (be_range){whole.first + first, be_divide_up(whole.count * (index + 1), parts) - first};
}
