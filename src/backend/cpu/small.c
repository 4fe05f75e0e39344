#include "backend/cpu/small.h"

#include "backend/cpu/copy.h"
#include "backend/cpu/small_lapack.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* Each of these is one compilation of small_kernels.c. */
be_small_gemm be_small_plain_s, be_small_plain_d, be_small_plain_c, be_small_plain_z;
#ifdef __x86_64__
be_small_gemm be_small_avx2_s, be_small_avx2_d, be_small_avx2_c, be_small_avx2_z;
be_small_gemm be_small_avx512_s, be_small_avx512_d, be_small_avx512_c, be_small_avx512_z;
#endif

/* And each of these one of small_lapack.c. */
be_small_solver be_lapack_plain_s, be_lapack_plain_d, be_lapack_plain_c, be_lapack_plain_z;
#ifdef __x86_64__
be_small_solver be_lapack_avx2_s, be_lapack_avx2_d, be_lapack_avx2_c, be_lapack_avx2_z;
#endif

be_small_gemm be_small_row;

/* What is less than half of the narrowest vector: one row of floats, or no rows at all. */
void be_small_row(const be_gemm_args *call)
{
    if (!be_gemm_multiplies(call)) {
        be_scale_c(call);
        return;
    }
    const float alpha = *(const float *)call->alpha;
    const float beta = *(const float *)call->beta;
    const float *a = call->a;
    const int64_t a_step = call->op_a == BE_OP_NONE ? call->lda : 1;
    const int64_t b_step = call->op_b == BE_OP_NONE ? 1 : call->ldb;
    for (int64_t j = 0; j < call->n; j++) {
        const float *b = (const float *)call->b + (call->op_b == BE_OP_NONE ? j * call->ldb : j);
        float *c = (float *)call->c + j * call->ldc;
        float sum = 0;
        for (int64_t l = 0; l < call->k; l++)
            sum += a[l * a_step] * b[l * b_step];
        *c = beta == 0 ? alpha * sum : alpha * sum + beta * *c;
    }
}

const char *const be_simd_names[BE_SIMD_COUNT] = {"plain", "avx2", "avx512"};

be_simd be_best_simd(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl")
                   ? BE_SIMD_AVX512
                   : BE_SIMD_AVX2;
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

be_small_solver *be_small_lapack(be_simd simd, be_type type)
{
    static be_small_solver *const solvers[2][BE_TYPE_COUNT] = {
        {be_lapack_plain_s, be_lapack_plain_d, be_lapack_plain_c, be_lapack_plain_z},
#ifdef __x86_64__
        {be_lapack_avx2_s, be_lapack_avx2_d, be_lapack_avx2_c, be_lapack_avx2_z},
#endif
    };
    return solvers[simd >= BE_SIMD_AVX2][type];
}

static pthread_key_t panel_key;
static bool has_panel_key;

static void create_panel_key(void)
{
    has_panel_key = pthread_key_create(&panel_key, free) == 0;
}

/* Not thread-local storage, which is cut from every thread's stack. */
void *be_small_panel(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_panel_key);
    void *panel = has_panel_key ? pthread_getspecific(panel_key) : NULL;
    if (panel || !has_panel_key)
        return panel;
    const int program_errno = errno;
    panel = aligned_alloc(64, BE_SMALL_PANEL_BYTES);
    if (panel && pthread_setspecific(panel_key, panel) != 0) {
        free(panel);
        panel = NULL;
    }
    errno = program_errno;
    return panel;
}
