/* Cholesky, by cuSOLVER. */
#include "backend/cuda/routines/rows.h"

static cusolverStatus_t workspace(be_device *device, const be_call *call, int *length)
{
    return BE_SOLVER(potrf_bufferSize, BE_FILL_OF(call), (int)call->n, BE_MATRIX(call->a), length);
}

static be_status potrf(be_device *device, const be_call *call)
{
    const be_status status = be_cuda_make_diagonal_real(device, call);
    return status == BE_OK
               ? BE_RUN_SOLVER(potrf, BE_FILL_OF(call), (int)call->n, BE_MATRIX(call->a),
                               BE_WORKSPACE(call), call->info.elements)
               : status;
}

/* Its code, which tells only of bad arguments, goes beside the factorisation's. */
static be_status potrs(be_device *device, const be_call *call)
{
    return BE_RUN_SOLVER(potrs, BE_FILL_OF(call), (int)call->n, (int)call->nrhs, BE_MATRIX(call->a),
                         BE_MATRIX(call->b), (int *)call->info.elements + 1);
}

static be_status posv(be_device *device, const be_call *call)
{
    const be_status status = potrf(device, call);
    return status == BE_OK ? potrs(device, call) : status;
}

const be_cuda_row be_cuda_potrf_row = {potrf, .workspace = workspace};
const be_cuda_row be_cuda_potrs_row = {.run = potrs};
const be_cuda_row be_cuda_posv_row = {posv, .workspace = workspace};
