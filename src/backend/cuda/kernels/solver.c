#include "backend/cuda/kernels/solver.h"

#include "backend/cuda/cusolver.h"
#include "backend/cuda/kernels/launch.h"

enum { INFO_BYTES = 256 };

/* Without `scratch`, only finds the *length of the workspace. The scratch begins with room for a
 * code that tells only of bad arguments. */
static cusolverStatus_t factor(be_device *device, const be_kernel_call *call, int64_t member,
                               char *scratch, int *length)
{
    const int64_t size = be_element_bytes(call->type);
    const int m = (int)call->blocks[0].rows;
    const int n = (int)call->blocks[0].columns;
    const int k = (int)call->blocks[1].rows;
    const int lda = (int)be_leading(call->blocks[0]);
    void *a = be_from_member(call->blocks[0], size, member).elements;
    void *work = scratch ? scratch + INFO_BYTES : NULL;
    if (call->kernel == be_kernel_lu)
        return scratch ? BE_SOLVER(getrf, m, n, a, lda, work,
                                   &BE_AT(int, call->blocks[1], member, 0, 0),
                                   &BE_AT(int, call->blocks[2], member, 0, 0))
                       : BE_SOLVER(getrf_bufferSize, m, n, a, lda, length);
    void *tau = be_from_member(call->blocks[1], size, member).elements;
    if (call->kernel == be_kernel_qr)
        return scratch ? BE_SOLVER(geqrf, m, n, a, lda, tau, work, *length, (int *)scratch)
                       : BE_SOLVER(geqrf_bufferSize, m, n, a, lda, length);
    return scratch ? BE_SOLVER(orgqr, m, n, k, a, lda, tau, work, *length, (int *)scratch)
                   : BE_SOLVER(orgqr_bufferSize, m, n, k, a, lda, tau, length);
}

be_status be_cuda_by_solver(be_device *device, const be_kernel_call *call)
{
    const be_block a = call->blocks[0];
    int length = 0;
    void *scratch = NULL;
    be_status status = be_cuda_start_solver(device);
    if (status != BE_OK)
        return status;
    /* These routines count elements, and their workspace, in 32 bits. */
    if (be_leading(a) * a.columns > INT32_MAX ||
        factor(device, call, 0, NULL, &length) != CUSOLVER_STATUS_SUCCESS || length < 0)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "%lldx%lld is too large for cuSOLVER",
                       (long long)a.rows, (long long)a.columns);
    status = be_cuda_scratch(device, INFO_BYTES + length * be_element_bytes(call->type), &scratch);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        const cusolverStatus_t result = factor(device, call, member, scratch, &length);
        if (result != CUSOLVER_STATUS_SUCCESS)
            status = BE_FAIL(&device->fault, BE_ERROR_DEVICE, "%s failed with cuSOLVER status %d",
                             be_kernels[call->kernel].name, (int)result);
    }
    return status;
}
