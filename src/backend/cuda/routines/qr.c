/* QR, by cuSOLVER. */
#include "backend/cuda/routines/rows.h"

static cusolverStatus_t workspace(be_device *device, const be_call *call, int *length)
{
    const int m = (int)call->m;
    const int n = (int)call->n;
    return call->routine == BE_GEQRF ? BE_SOLVER(geqrf_bufferSize, m, n, BE_MATRIX(call->a), length)
                                     : BE_SOLVER(orgqr_bufferSize, m, n, (int)call->k,
                                                 BE_MATRIX(call->a), call->tau.elements, length);
}

static be_status geqrf(be_device *device, const be_call *call)
{
    return BE_RUN_SOLVER(geqrf, (int)call->m, (int)call->n, BE_MATRIX(call->a), call->tau.elements,
                         BE_WORKSPACE(call), call->info.elements);
}

static be_status orgqr(be_device *device, const be_call *call)
{
    return BE_RUN_SOLVER(orgqr, (int)call->m, (int)call->n, (int)call->k, BE_MATRIX(call->a),
                         call->tau.elements, BE_WORKSPACE(call), call->info.elements);
}

#define PRODUCT(call)                                                                              \
    BE_SIDE_OF(call), be_operation_of((call)->trans, (call)->type), (int)(call)->m,                \
        (int)(call)->n, (int)(call)->k, BE_MATRIX((call)->a), (call)->tau.elements,                \
        BE_MATRIX((call)->c)

static cusolverStatus_t ormqr_workspace(be_device *device, const be_call *call, int *length)
{
    return BE_SOLVER(ormqr_bufferSize, PRODUCT(call), length);
}

static be_status ormqr(be_device *device, const be_call *call)
{
    return BE_RUN_SOLVER(ormqr, PRODUCT(call), BE_WORKSPACE(call), call->info.elements);
}

const be_cuda_row be_cuda_ormqr_row = {ormqr, .workspace = ormqr_workspace};
const be_cuda_row be_cuda_geqrf_row = {geqrf, .workspace = workspace};
const be_cuda_row be_cuda_orgqr_row = {orgqr, .workspace = workspace};
