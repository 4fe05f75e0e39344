/* What the kernels of the measurements take. C and CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_CUDA_MEASURE_ARGUMENTS_H
#define BE_DQMC_KERNELS_CUDA_MEASURE_ARGUMENTS_H

#include "dqmc/kernels/measure_terms.h"

enum { BE_MEASURE_THREADS = 128, BE_MEASURE_BLOCKS = 12 };

/* Each member has `tasks`, and each task `lanes` neighbouring threads. The tasks of a member lie
 * side by side, so that its matrices stay in the cache. */
typedef struct {
    be_block blocks[BE_MEASURE_BLOCKS];
    be_number *parts; /* what one kernel leaves for the next to add up */
    int64_t batch, tasks;
    double alpha;
    int lanes, slice;
} be_measure_arguments;

#endif
