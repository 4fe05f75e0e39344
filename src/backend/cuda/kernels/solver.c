#include "backend/cuda/kernels/solver.h"

#include "backend/cuda/cusolver.h"
#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/solver_length.h"

enum { INFO_BYTES = 256 };

typedef struct {
    be_device *device;
    const be_kernel_call *call;
} question;

static bool ask(const void *context, int m, int n, int k, int *length)
{
    be_device *device = ((const question *)context)->device;
    const be_kernel_call *call = ((const question *)context)->call;
    const int lda = (int)be_leading(call->blocks[0]);
    void *a = call->blocks[0].elements;
    const cusolverStatus_t result =
        call->kernel == be_kernel_lu ? BE_SOLVER(getrf_bufferSize, m, n, a, lda, length)
        : call->kernel == be_kernel_qr
            ? BE_SOLVER(geqrf_bufferSize, m, n, a, lda, length)
            : BE_SOLVER(orgqr_bufferSize, m, n, k, a, lda, call->blocks[1].elements, length);
    return result == CUSOLVER_STATUS_SUCCESS;
}

/* The scratch begins with room for a code that tells only of bad arguments. */
static cusolverStatus_t factor(be_device *device, const be_kernel_call *call, int64_t member,
                               char *scratch, int length)
{
    const int64_t size = be_element_bytes(call->type);
    const int m = (int)call->blocks[0].rows;
    const int n = (int)call->blocks[0].columns;
    const int k = (int)call->blocks[1].rows;
    const int lda = (int)be_leading(call->blocks[0]);
    void *a = be_from_member(call->blocks[0], size, member).elements;
    void *work = scratch + INFO_BYTES;
    if (call->kernel == be_kernel_lu)
        return BE_SOLVER(getrf, m, n, a, lda, work, &BE_AT(int, call->blocks[1], member, 0, 0),
                         &BE_AT(int, call->blocks[2], member, 0, 0));
    void *tau = be_from_member(call->blocks[1], size, member).elements;
    if (call->kernel == be_kernel_qr)
        return BE_SOLVER(geqrf, m, n, a, lda, tau, work, length, (int *)scratch);
    return BE_SOLVER(orgqr, m, n, k, a, lda, tau, work, length, (int *)scratch);
}

be_status be_cuda_by_solver(be_device *device, const be_kernel_call *call)
{
    const be_block a = call->blocks[0];
    void *scratch = NULL;
    be_status status = be_cuda_start_solver(device);
    if (status != BE_OK)
        return status;
    /* These routines count elements, and their workspace, in 32 bits. */
    const int64_t length = be_leading(a) * a.columns > INT32_MAX
                               ? -1
                               : be_solver_length(ask, &(question){device, call}, a.rows, a.columns,
                                                  call->blocks[1].rows);
    if (length < 0)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "%lldx%lld is too large for cuSOLVER",
                       (long long)a.rows, (long long)a.columns);
    status = be_cuda_scratch(device, INFO_BYTES + length * be_element_bytes(call->type), &scratch);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        const cusolverStatus_t result = factor(device, call, member, scratch, (int)length);
        if (result != CUSOLVER_STATUS_SUCCESS)
            status = BE_FAIL(&device->fault, BE_ERROR_DEVICE, "%s failed with cuSOLVER status %d",
                             be_kernels[call->kernel].name, (int)result);
    }
    return status;
}
