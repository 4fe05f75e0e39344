/* The products of a matrix and a vector, and the triangular solve for one, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

#define VECTOR(operand) (operand).elements, (int)(operand).row_step

static be_status gemv(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDgemv, be_operation_of(call->trans, call->type), (int)call->m,
                        (int)call->n, BE_ALPHA(scalars), BE_MATRIX(call->a), VECTOR(call->x),
                        BE_BETA(scalars), VECTOR(call->y));
}

static be_status symv(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDsymv, BE_FILL_OF(call), (int)call->n, BE_ALPHA(scalars),
                        BE_MATRIX(call->a), VECTOR(call->x), BE_BETA(scalars), VECTOR(call->y));
}

static be_status trsv(be_device *device, const be_call *call)
{
    return BE_CUBLAS_OF(call, cublasDtrsv, BE_FILL_OF(call),
                        be_operation_of(call->trans, call->type), BE_DIAGONAL_OF(call),
                        (int)call->n, BE_MATRIX(call->a), VECTOR(call->x));
}

const be_cuda_row be_cuda_gemv_row = {.run = gemv};
const be_cuda_row be_cuda_symv_row = {.run = symv};
const be_cuda_row be_cuda_trsv_row = {.run = trsv};
