#include "backend/cpu/kernels/kernels.h"

#include "backend/cpu/kernels/simd.h"
#include "backend/cpu/small_plan.h"

static be_gemm_args member_of(const be_gemm_batch *batch, int64_t member)
{
    const int64_t size = be_element_bytes(batch->first.type);
    be_gemm_args call = batch->first;
    call.a = (const char *)call.a + member * batch->a_step * size;
    call.b = (const char *)call.b + member * batch->b_step * size;
    call.c = (char *)call.c + member * batch->c_step * size;
    return call;
}

void be_multiply_small(const be_gemm_batch *batch)
{
    const be_gemm_args *first = &batch->first;
    if (batch->count == 1) {
        be_small_kernel(be_kernel_simd, first->type)(first);
        return;
    }
    be_small_plan plan;
    be_plan_small(&plan, be_kernel_simd, batch);
    be_run_small(&plan, first->a, first->b, first->c);
}

void be_multiply_by_blas(const be_gemm_batch *batch)
{
    const be_gemm_args *first = &batch->first;
    const be_blas_gemm *gemm = &be_system_blas()->gemm[first->type];
    if (!gemm->function || (first->lda | first->ldb | first->ldc) > INT32_MAX) {
        be_multiply_small(batch);
        return;
    }
    for (int64_t i = 0; i < batch->count; i++) {
        const be_gemm_args call = member_of(batch, i);
        be_blas_call(gemm, &call);
    }
}

be_status be_cpu_gemm(const be_call *call, be_error *error)
{
    (void)error;
    be_gemm_batch batch;
    be_as_gemm(call, &batch);
    (be_suits_small_kernels(&batch.first) ? be_multiply_small : be_multiply_by_blas)(&batch);
    return BE_OK;
}
