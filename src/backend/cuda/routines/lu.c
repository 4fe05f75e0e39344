/* LU, by cuSOLVER. */
#include "backend/cuda/routines/rows.h"

static cusolverStatus_t getrf_workspace(be_device *device, const be_call *call, int *length)
{
    return BE_SOLVER(getrf_bufferSize, (int)call->m, (int)call->n, BE_MATRIX(call->a), length);
}

static be_status getrf(be_device *device, const be_call *call)
{
    return BE_RUN_SOLVER(getrf, (int)call->a.rows, (int)call->n, BE_MATRIX(call->a), call->work,
                         call->ipiv.elements, call->info.elements);
}

/* Its code, which tells only of bad arguments, goes beside the factorisation's. */
static be_status solve(be_device *device, const be_call *call, char trans, be_block b)
{
    return BE_RUN_SOLVER(getrs, be_operation_of(trans, call->type), (int)call->n, (int)b.columns,
                         BE_MATRIX(call->a), call->ipiv.elements, BE_MATRIX(b),
                         (int *)call->info.elements + 1);
}

static be_status getrs(be_device *device, const be_call *call)
{
    return solve(device, call, call->trans, call->b);
}

static be_status gesv(be_device *device, const be_call *call)
{
    const be_status status = getrf(device, call);
    return status == BE_OK ? solve(device, call, 'N', call->b) : status;
}

static cusolverStatus_t getri_workspace(be_device *device, const be_call *call, int *length)
{
    (void)device;
    *length = (int)((call->a.column_step - call->a.rows + call->n) * call->n);
    return CUSOLVER_STATUS_SUCCESS;
}

/* cuSOLVER has no getri. LAPACK's leaves X A - I small rather than A X - I, so this solves A' X' =
 * I in the workspace. */
static be_status getri(be_device *device, const be_call *call)
{
    const int n = (int)call->n;
    const bool is_double = be_is_double(call->type);
    const be_cuda_scalars scalars = {be_scalar_make(call->type, 1, 0),
                                     be_scalar_make(call->type, 0, 0)};
    be_block x = call->a;
    x.elements = call->work;
    be_status status = DRIVER(cuMemsetD8Async, (CUdeviceptr)x.elements, 0, (size_t)call->lwork,
                              device->streams[BE_QUEUE_COMPUTE]);
    if (status == BE_OK)
        status = be_cuda_set_diagonal(device, call->type, x, is_double ? 4 : 0, 1,
                                      is_double ? 0x3ff00000 : 0x3f800000);
    if (status == BE_OK)
        status = solve(device, call, 'T', x);
    if (status != BE_OK)
        return status;
    return BE_CUBLAS(be_cuda.geam[call->type], cublasDgeam, CUBLAS_OP_T, CUBLAS_OP_N, n, n,
                     BE_ALPHA(scalars), BE_MATRIX(x), BE_BETA(scalars), BE_MATRIX(x),
                     BE_MATRIX(call->a));
}

const be_cuda_row be_cuda_getrf_row = {getrf, .workspace = getrf_workspace};
const be_cuda_row be_cuda_getrs_row = {.run = getrs};
const be_cuda_row be_cuda_getri_row = {getri, .workspace = getri_workspace};
const be_cuda_row be_cuda_gesv_row = {gesv, .workspace = getrf_workspace};
