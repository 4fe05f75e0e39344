/* The small route: our own GEMM kernels, on the calling thread. They take any valid call, and
 * allocate nothing. They use at most 33 KiB of stack, and at most 9 KiB while k <= 32. */
#ifndef BE_BACKEND_CPU_SMALL_H
#define BE_BACKEND_CPU_SMALL_H

#include "base/gemm.h"

typedef enum { BE_SIMD_PLAIN, BE_SIMD_AVX2, BE_SIMD_AVX512, BE_SIMD_COUNT } be_simd;

/* "plain", "avx2" and "avx512". */
extern const char *const be_simd_names[BE_SIMD_COUNT];

/* The widest set that this processor and this build have. */
be_simd be_best_simd(void);

typedef void be_small_gemm(const be_gemm_call *call);

/* `simd` must not exceed be_best_simd(). */
be_small_gemm *be_small_kernel(be_simd simd, be_type type);

#endif
