/* The eigenvalues and right eigenvectors of any matrix, by cuSOLVER, which also works on the CPU.
 */
#include "backend/cuda/routines/rows.h"

#include "base/numbers.h"

/* Its own indices hold no more than n^2 < 2^31. */
static bool supports(const be_call *call)
{
    return call->jobvl == 'N' && call->jobvr == 'V' && call->n <= 46340 && be_cuda_has_geev();
}

/* Real eigenvalues come as wr and then wi, in one array. That is the start of the workspace. */
static int64_t bytes_of_values(const be_call *call)
{
    return be_round_up(2 * call->n * be_element_bytes(be_real_type(call->type)), 256);
}

#define PROBLEM(call, values)                                                                      \
    device->solver->handle, device->solver->parameters, CUSOLVER_EIG_MODE_NOVECTOR,                \
        CUSOLVER_EIG_MODE_VECTOR, (call)->n, type_of(call), (call)->a.elements,                    \
        (call)->a.column_step, type_of(call), values, type_of(call), NULL, (call)->n,              \
        type_of(call), (call)->vr.elements, (call)->vr.column_step, type_of(call)

static cudaDataType type_of(const be_call *call)
{
    return (const cudaDataType[]){CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[call->type];
}

static cusolverStatus_t workspace(be_device *device, const be_call *call, int *length)
{
    size_t bytes = 0;
    size_t host_bytes = 0;
    const cusolverStatus_t result =
        device->solver->geev_bufferSize(PROBLEM(call, NULL), &bytes, &host_bytes);
    const int64_t elements =
        be_divide_up((int64_t)bytes + bytes_of_values(call), be_element_bytes(call->type));
    *length = elements <= INT32_MAX ? (int)elements : -1;
    return result;
}

static be_status copy_values(be_device *device, be_block target, const char *source, size_t bytes)
{
    return DRIVER(cuMemcpyDtoDAsync, (CUdeviceptr)target.elements, (CUdeviceptr)source, bytes,
                  device->streams[BE_QUEUE_COMPUTE]);
}

static be_status solve(be_device *device, const be_call *call, size_t bytes, size_t host_bytes)
{
    void *host = NULL;
    be_status status = DRIVER(cuMemHostAlloc, &host, host_bytes + 1, 0);
    if (status != BE_OK)
        return status;
    status = be_cuda_check_solver(
        device,
        device->solver->geev(PROBLEM(call, call->work), (char *)call->work + bytes_of_values(call),
                             bytes, host, host_bytes, call->info.elements),
        "geev");
    if (DRIVER(cuStreamSynchronize, device->streams[BE_QUEUE_COMPUTE]) != BE_OK ||
        DRIVER(cuMemFreeHost, host) != BE_OK)
        return BE_ERROR_DEVICE;
    return status;
}

static be_status geev(be_device *device, const be_call *call)
{
    const size_t array_bytes = (size_t)(call->n * be_element_bytes(call->type));
    size_t bytes = 0;
    size_t host_bytes = 0;
    be_status status = be_cuda_check_solver(
        device, device->solver->geev_bufferSize(PROBLEM(call, NULL), &bytes, &host_bytes), "geev");
    if (status == BE_OK)
        status = solve(device, call, bytes, host_bytes);
    if (status == BE_OK)
        status = copy_values(device, call->w, call->work, array_bytes);
    if (status == BE_OK && !be_is_complex(call->type))
        status = copy_values(device, call->wi, (char *)call->work + array_bytes, array_bytes);
    return status;
}

const be_cuda_row be_cuda_geev_row = {geev, workspace, supports};
