/* The measurements of one walker, for each instruction set. */
#ifndef BE_DQMC_KERNELS_CPU_MEASURE_LOOPS_H
#define BE_DQMC_KERNELS_CPU_MEASURE_LOOPS_H

#include "backend/cpu/kernels/simd.h"
#include "dqmc/kernels/measure.h"
#include "dqmc/kernels/number.h"
#include "routines/block.h"

enum { BE_WIDEST_BYTES = 64, BE_WIDEST_LANES = BE_WIDEST_BYTES / sizeof(double) };

typedef struct {
    void (*equal)(const be_block *blocks, int64_t member, double alpha);
    void (*lagged)(const be_block *blocks, int64_t member, int slice);
    /* `scratch` holds an aligned vector for each double of a column, and BE_WIDEST_LANES more. */
    void (*waves)(const be_block *blocks, int64_t member, double alpha, void *scratch);
} be_measure_loops;

BE_APPLY(BE_DECLARE_IN_EACH_SIMD, const be_measure_loops, BE_TYPED(be_measure_loops));
#define BE_MEASURE_LOOPS BE_APPLY(BE_IN_BEST_SIMD, BE_TYPED(be_measure_loops))

#endif
