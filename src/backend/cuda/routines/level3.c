/* The matrix products and triangular solves of BLAS, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

#define INPUT const void *, int
#define RESULT void *, int
#define SCALAR const void *
#define DIAGONAL_OF(call) ((call)->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT)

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
        return BE_CUBLAS_OF(call,
                            (cublasOperation_t, cublasOperation_t, int, int, int, SCALAR, INPUT,
                             INPUT, SCALAR, RESULT),
                            OP, op_b, M, N, K, &scalars.alpha, A, B, &scalars.beta, C);
    return BE_CUBLAS(be_cuda.gemm_batched[call->type], "gemmStridedBatched",
                     (cublasOperation_t, cublasOperation_t, int, int, int, SCALAR, INPUT, long long,
                      INPUT, long long, SCALAR, RESULT, long long, int),
                     OP, op_b, M, N, K, &scalars.alpha, A, call->a.member_step, B,
                     call->b.member_step, &scalars.beta, C, call->c.member_step, (int)call->batch);
}

static be_status symm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(
        call, (cublasSideMode_t, cublasFillMode_t, int, int, SCALAR, INPUT, INPUT, SCALAR, RESULT),
        BE_SIDE_OF(call), BE_FILL_OF(call), M, N, &scalars.alpha, A, B, &scalars.beta, C);
}

static be_status syrk(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(
        call, (cublasFillMode_t, cublasOperation_t, int, int, SCALAR, INPUT, SCALAR, RESULT),
        BE_FILL_OF(call), OP, N, K, &scalars.alpha, A, &scalars.beta, C);
}

static be_status syr2k(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(
        call, (cublasFillMode_t, cublasOperation_t, int, int, SCALAR, INPUT, INPUT, SCALAR, RESULT),
        BE_FILL_OF(call), OP, N, K, &scalars.alpha, A, B, &scalars.beta, C);
}

/* Its result may go to B itself. */
static be_status trmm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call,
                        (cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                         int, int, SCALAR, INPUT, INPUT, RESULT),
                        BE_SIDE_OF(call), BE_FILL_OF(call), OP, DIAGONAL_OF(call), M, N,
                        &scalars.alpha, A, B, B);
}

static be_status trsm(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call,
                        (cublasSideMode_t, cublasFillMode_t, cublasOperation_t, cublasDiagType_t,
                         int, int, SCALAR, INPUT, RESULT),
                        BE_SIDE_OF(call), BE_FILL_OF(call), OP, DIAGONAL_OF(call), M, N,
                        &scalars.alpha, A, B);
}

const be_cuda_row be_cuda_gemm_row = {.run = gemm};
const be_cuda_row be_cuda_symm_row = {.run = symm};
const be_cuda_row be_cuda_syrk_row = {.run = syrk};
const be_cuda_row be_cuda_syr2k_row = {.run = syr2k};
const be_cuda_row be_cuda_trmm_row = {.run = trmm};
const be_cuda_row be_cuda_trsm_row = {.run = trsm};
