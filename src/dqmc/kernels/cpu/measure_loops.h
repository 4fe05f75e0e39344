/* The measurements of one walker, for each instruction set. */
#ifndef BE_DQMC_KERNELS_CPU_MEASURE_LOOPS_H
#define BE_DQMC_KERNELS_CPU_MEASURE_LOOPS_H

#include "backend/cpu/kernels/simd.h"
#include "backend/kernels/block.h"
#include "dqmc/kernels/measure.h"

enum { BE_WIDEST_BYTES = 64, BE_WIDEST_LANES = BE_WIDEST_BYTES / sizeof(double) };

typedef struct {
    void (*equal)(const be_block *blocks, int64_t member, double alpha, int slice);
    void (*lagged)(const be_block *blocks, int64_t member, int slice);
    /* `scratch` holds an aligned vector for each site, and BE_WIDEST_LANES more. */
    void (*waves)(const be_block *blocks, int64_t member, double alpha, void *scratch);
} be_measure_loops;

BE_DECLARE_IN_EACH_SIMD(const be_measure_loops, be_measure_loops);

#endif
