/* The small route: our own GEMM kernels, on the calling thread. They take any valid call whose
 * result shares no memory with its factors, and use at most 9 KiB of stack. */
#ifndef BE_BACKEND_CPU_SMALL_H
#define BE_BACKEND_CPU_SMALL_H

#include "routines/gemm_args.h"

typedef enum { BE_SIMD_PLAIN, BE_SIMD_AVX2, BE_SIMD_AVX512, BE_SIMD_COUNT } be_simd;

/* "plain", "avx2" and "avx512". */
extern const char *const be_simd_names[BE_SIMD_COUNT];

/* The widest set that this processor and this build have. */
be_simd be_best_simd(void);

typedef void be_small_gemm(const be_gemm_args *call);

/* `simd` must not exceed be_best_simd(). */
be_small_gemm *be_small_kernel(be_simd simd, be_type type);

/* A kernel's scratch copy lies on the stack if it fits BE_SMALL_STACK_BYTES, or else in this
 * buffer, which the calling thread keeps until it ends. NULL if memory is short. */
enum { BE_SMALL_STACK_BYTES = 8192, BE_SMALL_PANEL_BYTES = 32768 };
void *be_small_panel(void);

#endif
