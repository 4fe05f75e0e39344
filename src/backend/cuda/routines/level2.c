/* The products of a matrix and a vector, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

static be_status gemv(be_device *device, const be_call *call)
{
    const be_cuda_scalars scalars = be_scalars_of(call);
    return BE_CUBLAS_OF(call, cublasDgemv, be_operation_of(call->trans, call->type), (int)call->m,
                        (int)call->n, BE_ALPHA(scalars), BE_MATRIX(call->a), call->x.elements,
                        (int)call->x.row_step, BE_BETA(scalars), call->y.elements,
                        (int)call->y.row_step);
}

const be_cuda_row be_cuda_gemv_row = {.run = gemv};
