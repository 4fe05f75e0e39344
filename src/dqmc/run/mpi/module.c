#include "dqmc/run/mpi/module.h"

#include "base/numbers.h"

#include <breakeven/export.h>

#include <mpi.h>
#include <sched.h>

/* MPI counts in an int, and may copy what it reduces. */
enum { PIECE = 1 << 22 };

/* A core that several ranks may use counts for each in equal parts. */
static int share_of_cores(MPI_Comm machine)
{
    cpu_set_t allowed;
    int users[CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &allowed) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    double share = 1e-6;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
    return (int)be_max(1, (int64_t)share);
}

static void start(be_rank_place *place)
{
    int granted = 0;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &place->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &place->local_size);
    place->cores = share_of_cores(machine);
    MPI_Comm_free(&machine);
}

static void reduce(double *values, int64_t count, MPI_Op operation)
{
    for (int64_t first = 0; first < count; first += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + first, (int)be_min(PIECE, count - first), MPI_DOUBLE,
                      operation, MPI_COMM_WORLD);
}

static void sum(double *values, int64_t count)
{
    reduce(values, count, MPI_SUM);
}

static void largest(double *values, int64_t count)
{
    reduce(values, count, MPI_MAX);
}

static void broadcast(void *bytes, int64_t count, int from_rank)
{
    for (int64_t first = 0; first < count; first += PIECE)
        MPI_Bcast((char *)bytes + first, (int)be_min(PIECE, count - first), MPI_BYTE, from_rank,
                  MPI_COMM_WORLD);
}

static void stop(void)
{
    MPI_Finalize();
}

BE_EXPORT const be_mpi be_mpi_table = {BE_MPI_VERSION, start, sum, largest, broadcast, stop};
