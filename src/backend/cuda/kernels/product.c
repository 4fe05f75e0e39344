/* Products, by cuBLAS. */
#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/routines.h"

static be_status multiply(be_device *device, const be_gemm_call *call, const be_gemm_batch *batch)
{
    static const cublasOperation_t ops[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
    /* cuBLAS's complex types are aligned more strictly than C's. */
    _Alignas(16) const be_scalar factors[] = {be_read_scalar(call->type, call->alpha),
                                              be_beta_for_cublas(call->type, call->beta)};
    const void *alpha = &factors[0];
    const void *beta = &factors[1];
#define SIZES                                                                                      \
    device->cublas, ops[call->op_a], ops[call->op_b], (int)call->m, (int)call->n, (int)call->k
#define GEMM(name)                                                                                 \
    (batch ? CUBLAS(name##StridedBatched, SIZES, alpha, call->a, (int)call->lda, batch->a_step,    \
                    call->b, (int)call->ldb, batch->b_step, beta, call->c, (int)call->ldc,         \
                    batch->c_step, (int)batch->count)                                              \
           : CUBLAS(name##_v2, SIZES, alpha, call->a, (int)call->lda, call->b, (int)call->ldb,     \
                    beta, call->c, (int)call->ldc))
    switch (call->type) {
    case BE_FLOAT:
        return GEMM(cublasSgemm);
    case BE_DOUBLE:
        return GEMM(cublasDgemm);
    case BE_COMPLEX_FLOAT:
        return GEMM(cublasCgemm);
    default:
        return GEMM(cublasZgemm);
    }
}

be_status be_cuda_gemm(be_device *device, const be_gemm_call *call)
{
    return multiply(device, call, NULL);
}

be_status be_cuda_product(be_device *device, const be_kernel_call *call)
{
    be_gemm_batch batch;
    be_restate_product(call, &batch);
    return multiply(device, &batch.first, batch.count > 1 ? &batch : NULL);
}
