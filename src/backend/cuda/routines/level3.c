/* The matrix products and triangular solves of BLAS, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

#define A BE_MATRIX(call->a)
#define B BE_MATRIX(call->b)
#define C BE_MATRIX(call->c)
#define M (int)call->m
#define N (int)call->n
#define K (int)call->k
#define OP be_operation_of(call->trans, call->type)

static be_status gemm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    const cublasOperation_t op_b = be_operation_of(call->transb, call->type);
    if (call->batch == 1)
        return BE_CUBLAS_OF(call, cublasDgemm, OP, op_b, M, N, K, BE_ALPHA(scalars), A, B,
                            BE_BETA(scalars), C);
    return BE_CUBLAS(be_cuda.gemm_batched[call->type], cublasDgemmStridedBatched, OP, op_b, M, N, K,
                     BE_ALPHA(scalars), A, call->a.member_step, B, call->b.member_step,
                     BE_BETA(scalars), C, call->c.member_step, (int)call->batch);
}

static be_status symm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDsymm, BE_SIDE_OF(call), BE_FILL_OF(call), M, N,
                        BE_ALPHA(scalars), A, B, BE_BETA(scalars), C);
}

static be_status syrk(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDsyrk, BE_FILL_OF(call), OP, N, K, BE_ALPHA(scalars), A,
                        BE_BETA(scalars), C);
}

static be_status syr2k(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDsyr2k, BE_FILL_OF(call), OP, N, K, BE_ALPHA(scalars), A, B,
                        BE_BETA(scalars), C);
}

/* Its result may go to B itself. */
static be_status trmm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDtrmm, BE_SIDE_OF(call), BE_FILL_OF(call), OP,
                        BE_DIAGONAL_OF(call), M, N, BE_ALPHA(scalars), A, B, B);
}

static be_status trsm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDtrsm, BE_SIDE_OF(call), BE_FILL_OF(call), OP,
                        BE_DIAGONAL_OF(call), M, N, BE_ALPHA(scalars), A, B);
}

const be_cuda_row be_cuda_gemm_row = {.run = gemm};
const be_cuda_row be_cuda_symm_row = {.run = symm};
const be_cuda_row be_cuda_syrk_row = {.run = syrk};
const be_cuda_row be_cuda_syr2k_row = {.run = syr2k};
const be_cuda_row be_cuda_trmm_row = {.run = trmm};
const be_cuda_row be_cuda_trsm_row = {.run = trsm};
