/* libbreakeven_mpi.so exports one symbol, `be_mpi_table`. Every rank makes the same calls in the
 * same order, from the thread that called `start`. A failure inside MPI ends all ranks. */
#ifndef BE_DQMC_RUN_MPI_MODULE_H
#define BE_DQMC_RUN_MPI_MODULE_H

#include <stdbool.h>
#include <stdint.h>

enum { BE_MPI_VERSION = 2 };

typedef struct {
    int rank, size;
    int local_size; /* the ranks on this machine */
    int cores;      /* this rank's share of those that it may run on */
} be_rank_place;

typedef struct {
    int version;
    void (*start)(be_rank_place *place);
    /* Every rank gets the sums, or the largest values. */
    void (*sum)(double *values, int64_t count);
    void (*largest)(double *values, int64_t count);
    void (*broadcast)(void *bytes, int64_t count, int from_rank);
    void (*stop)(void);
} be_mpi;

#endif
