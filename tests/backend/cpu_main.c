/* The system's BLAS, or the small kernels for one instruction set, as CANDIDATE says. The kernels
 * must give the same bits with a plan and without. */
#include "gemm_exam.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/small_plan.h"
#include "support/test.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static be_blas blas;
static be_simd simd;

static void multiply_with_blas(const be_gemm_args *call)
{
    be_blas_call(&blas.gemm[call->type], call);
}

/* Both ways write to the real C, so that its guards watch both. */
static void multiply_with_kernel(const be_gemm_args *call)
{
    const int64_t span = call->m > 0 && call->n > 0 ? (call->n - 1) * call->ldc + call->m : 0;
    const size_t bytes = (size_t)(span * be_element_bytes(call->type));
    char *before = malloc(2 * bytes + 1);
    assert_non_null(before);
    char *planned = before + bytes;
    memcpy(before, call->c, bytes);
    be_small_plan plan;
    be_plan_small(&plan, simd, &(be_gemm_batch){.first = *call, .count = 1});
    be_run_small(&plan, call->a, call->b, call->c);
    memcpy(planned, call->c, bytes);

    memcpy(call->c, before, bytes);
    be_small_kernel(simd, call->type)(call);
    assert_memory_equal(planned, call->c, bytes);
    free(before);
}

/* OpenBLAS's AVX-512 kernels for small matrices do, against the rule of BLAS. */
static bool blas_reads_unneeded_inputs(void)
{
    const float input = NAN;
    float result = 0;
    be_gemm_args call = be_gemm_plain(BE_FLOAT, 1, 1, 1);
    call.alpha = be_zero();
    call.a = call.b = &input;
    call.c = &result;
    multiply_with_blas(&call);
    return isnan(result);
}

int main(void)
{
    while (simd < BE_SIMD_COUNT && strcmp(be_simd_names[simd], CANDIDATE) != 0)
        simd++;
    if (simd <= be_best_simd())
        return sit_gemm_exam((gemm_candidate){.name = CANDIDATE,
                                              .multiply = multiply_with_kernel,
                                              .is_ours = true,
                                              .identity_size = 256});
    if (simd < BE_SIMD_COUNT) {
        puts("SKIPPED: this processor lacks " CANDIDATE);
        return BE_TEST_SKIPPED;
    }
    be_error error;
    if (be_blas_open(NULL, &blas, &error) != BE_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    puts(blas.info.identity);
    const bool reads = blas_reads_unneeded_inputs();
    if (reads)
        puts("SKIPPED: alpha = 0, at which this BLAS reads A and B");
    return sit_gemm_exam((gemm_candidate){.name = CANDIDATE,
                                          .multiply = multiply_with_blas,
                                          .reads_unneeded_inputs = reads,
                                          .identity_size = 256});
}
