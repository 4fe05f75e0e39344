#include "backend/cpu/small.h"

/* Each of these is one compilation of small_kernels.c. */
be_small_gemm be_small_plain_s, be_small_plain_d, be_small_plain_c, be_small_plain_z;
#ifdef __x86_64__
be_small_gemm be_small_avx2_s, be_small_avx2_d, be_small_avx2_c, be_small_avx2_z;
be_small_gemm be_small_avx512_s, be_small_avx512_d, be_small_avx512_c, be_small_avx512_z;
#endif

const char *const be_simd_names[BE_SIMD_COUNT] = {"plain", "avx2", "avx512"};

be_simd be_best_simd(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? BE_SIMD_AVX512 : BE_SIMD_AVX2;
#endif
    return BE_SIMD_PLAIN;
}

be_small_gemm *be_small_kernel(be_simd simd, be_type type)
{
    static be_small_gemm *const kernels[BE_SIMD_COUNT][BE_TYPE_COUNT] = {
        {be_small_plain_s, be_small_plain_d, be_small_plain_c, be_small_plain_z},
#ifdef __x86_64__
        {be_small_avx2_s, be_small_avx2_d, be_small_avx2_c, be_small_avx2_z},
        {be_small_avx512_s, be_small_avx512_d, be_small_avx512_c, be_small_avx512_z},
#endif
    };
    return kernels[simd][type];
}
