/* Each file in simd/ is compiled once for each instruction set, with BE_KERNEL_BYTES the width of a
 * vector. It names what it defines with BE_IN_THIS_SIMD, and callers pick with BE_IN_BEST_SIMD. */
#ifndef BE_BACKEND_CPU_KERNELS_SIMD_H
#define BE_BACKEND_CPU_KERNELS_SIMD_H

#include "backend/cpu/small.h"

/* be_best_simd(), unless a test lowers it. */
extern be_simd be_kernel_simd;

#define BE_JOIN(name, suffix) name##_##suffix
#define BE_WITH_SUFFIX(name, suffix) BE_JOIN(name, suffix)
#define BE_IN_THIS_SIMD(name) BE_WITH_SUFFIX(name, BE_SIMD_NAME)

/* `type` is that of the function, or of the table. */
#define BE_DECLARE_IN_EACH_SIMD(type, name) extern type name##_plain, name##_avx2, name##_avx512

#ifdef __x86_64__
#define BE_IN_BEST_SIMD(name)                                                                      \
    (be_kernel_simd == BE_SIMD_AVX512 ? &name##_avx512                                             \
     : be_kernel_simd == BE_SIMD_AVX2 ? &name##_avx2                                               \
                                      : &name##_plain)
#else
#define BE_IN_BEST_SIMD(name) (&name##_plain)
#endif

#endif
