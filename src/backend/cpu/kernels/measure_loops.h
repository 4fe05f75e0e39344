/* The measurements of one walker, for each instruction set. */
#ifndef BE_BACKEND_CPU_KERNELS_MEASURE_LOOPS_H
#define BE_BACKEND_CPU_KERNELS_MEASURE_LOOPS_H

#include "backend/cpu/kernels/simd.h"
#include "backend/kernels/block.h"
#include "backend/kernels/measure.h"

typedef struct {
    void (*equal)(const be_block *blocks, int64_t member, const be_pair_parameters *parameters);
    void (*lagged)(const be_block *blocks, int64_t member, const be_pair_parameters *parameters);
    /* The sum of one term of measure_waves. */
    double (*wave)(const be_block *blocks, int64_t member, int64_t term);
} be_measure_loops;

BE_DECLARE_IN_EACH_SIMD(const be_measure_loops, be_measure_loops);

#endif
