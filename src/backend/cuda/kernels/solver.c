#include "backend/cuda/kernels/solver.h"

#include "backend/cuda/kernels/launch.h"

#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdlib.h>

#define IN_BOTH_PRECISIONS(X, stem)                                                                \
    X(cusolverDnS##stem)                                                                           \
    X(cusolverDnD##stem) X(cusolverDnS##stem##_bufferSize) X(cusolverDnD##stem##_bufferSize)
#define FUNCTIONS(X)                                                                               \
    X(cusolverDnCreate)                                                                            \
    X(cusolverDnSetStream)                                                                         \
    IN_BOTH_PRECISIONS(X, getrf) IN_BOTH_PRECISIONS(X, geqrf) IN_BOTH_PRECISIONS(X, orgqr)

/* The functions that we use have been the same since this release. */
enum { OLDEST_CUSOLVER = 10, INFO_BYTES = 256 };

struct be_solver {
    FUNCTIONS(BE_DECLARE_FUNCTION)
    cusolverDnHandle_t handle; /* NULL if it could not be started */
};

static be_status start(be_device *device)
{
    if (!device->solver) {
        struct be_solver *solver = device->solver = calloc(1, sizeof *solver);
        if (!solver)
            return BE_FAIL(&device->fault, BE_ERROR_MEMORY, "out of host memory");
        void *library = be_cuda_open_library("cusolver", CUSOLVER_VER_MAJOR, OLDEST_CUSOLVER);
        bool is_whole = library;
#define FIND(name) is_whole = is_whole && (*(void **)&solver->name = dlsym(library, #name));
        FUNCTIONS(FIND)
        if (!is_whole || solver->cusolverDnCreate(&solver->handle) != CUSOLVER_STATUS_SUCCESS ||
            solver->cusolverDnSetStream(solver->handle, device->streams[BE_QUEUE_COMPUTE]) !=
                CUSOLVER_STATUS_SUCCESS)
            solver->handle = NULL;
    }
    return device->solver->handle
               ? BE_OK
               : BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "cannot load or start cuSOLVER");
}

#define SOLVER(stem, ...)                                                                          \
    (call->type == BE_FLOAT ? solver->cusolverDnS##stem(solver->handle, __VA_ARGS__)               \
                            : solver->cusolverDnD##stem(solver->handle, __VA_ARGS__))

/* Without `scratch`, only finds the *length of the workspace. The scratch begins with room for a
 * code that tells only of bad arguments. */
static cusolverStatus_t factor(const struct be_solver *solver, const be_kernel_call *call,
                               int64_t member, char *scratch, int *length)
{
    const int64_t size = be_element_bytes(call->type);
    const int m = (int)call->blocks[0].rows;
    const int n = (int)call->blocks[0].columns;
    const int k = (int)call->blocks[1].rows;
    const int lda = (int)be_leading(call->blocks[0]);
    void *a = be_from_member(call->blocks[0], size, member).elements;
    void *work = scratch ? scratch + INFO_BYTES : NULL;
    if (call->kernel == be_kernel_lu)
        return scratch
                   ? SOLVER(getrf, m, n, a, lda, work, &BE_AT(int, call->blocks[1], member, 0, 0),
                            &BE_AT(int, call->blocks[2], member, 0, 0))
                   : SOLVER(getrf_bufferSize, m, n, a, lda, length);
    void *tau = be_from_member(call->blocks[1], size, member).elements;
    if (call->kernel == be_kernel_qr)
        return scratch ? SOLVER(geqrf, m, n, a, lda, tau, work, *length, (int *)scratch)
                       : SOLVER(geqrf_bufferSize, m, n, a, lda, length);
    return scratch ? SOLVER(orgqr, m, n, k, a, lda, tau, work, *length, (int *)scratch)
                   : SOLVER(orgqr_bufferSize, m, n, k, a, lda, tau, length);
}

be_status be_cuda_by_solver(be_device *device, const be_kernel_call *call)
{
    const be_block a = call->blocks[0];
    int length = 0;
    void *scratch = NULL;
    be_status status = start(device);
    if (status != BE_OK)
        return status;
    /* These routines count elements, and their workspace, in 32 bits. */
    if (be_leading(a) * a.columns > INT32_MAX ||
        factor(device->solver, call, 0, NULL, &length) != CUSOLVER_STATUS_SUCCESS || length < 0)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "%lldx%lld is too large for cuSOLVER",
                       (long long)a.rows, (long long)a.columns);
    status = be_cuda_scratch(device, INFO_BYTES + length * be_element_bytes(call->type), &scratch);
    for (int64_t member = 0; status == BE_OK && member < call->batch; member++) {
        const cusolverStatus_t result = factor(device->solver, call, member, scratch, &length);
        if (result != CUSOLVER_STATUS_SUCCESS)
            status = BE_FAIL(&device->fault, BE_ERROR_DEVICE, "%s failed with cuSOLVER status %d",
                             be_kernels[call->kernel].name, (int)result);
    }
    return status;
}
