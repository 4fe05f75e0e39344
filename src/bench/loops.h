/* The CPU's side of the suites that are not about BLAS, in the widest vectors that it has. */
#ifndef BE_BENCH_LOOPS_H
#define BE_BENCH_LOOPS_H

#include "backend/cpu/small.h"
#include "backend/cuda/experiments/experiments.h"

/* As in be_experiments, on the calling thread. `iterate` always works in registers. */
typedef struct {
    void (*add)(be_type type, void *z, const void *x, const void *y, int64_t count);
    void (*iterate)(const be_iteration *iteration, uint32_t *y, const uint32_t *x);
} be_loops;

extern const be_loops be_loops_plain, be_loops_avx2, be_loops_avx512;

static inline const be_loops *be_loops_for(be_simd simd)
{
#ifdef __x86_64__
    if (simd != BE_SIMD_PLAIN)
        return simd == BE_SIMD_AVX512 ? &be_loops_avx512 : &be_loops_avx2;
#endif
    (void)simd;
    return &be_loops_plain;
}

#endif
