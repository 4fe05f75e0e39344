/* What a processor can do at best, from which a piece of work gets its bound. */
#ifndef BE_BENCH_ROOF_H
#define BE_BENCH_ROOF_H

#include "bench/harness.h"
#include "dqmc/engine/processor.h"

#include <math.h>

/* A rate that could not be measured is NaN. */
typedef struct {
    double flops_per_second; /* of a square product in double */
    double bytes_per_second; /* read and written by a copy */
} be_roof;

/* Of the benchmark's BLAS on one core, with n x n matrices in whichever cache holds them. */
be_roof be_core_roof(const be_bench *bench, int64_t n);

/* With matrices far larger than the GPU's cache. */
be_roof be_gpu_roof(const be_bench *bench, be_processor *gpu);

static inline double be_bound_seconds(be_roof roof, double flops, double bytes)
{
    return fmax(flops / roof.flops_per_second, bytes / roof.bytes_per_second);
}

#endif
