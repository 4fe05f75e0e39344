#include "backend/cuda/cusolver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The functions that we use have been the same since this release. */
enum { OLDEST_CUSOLVER = 10 };

/* Without a handle. Threads may load it side by side, and the first to finish counts. */
static _Atomic(const struct be_solver *) loaded;

be_status be_cuda_load_solver(be_error *error)
{
    if (loaded)
        return BE_OK;
    /* It multiplies with a cuBLAS handle of its own, whose mode we cannot set. */
    const char *override = be_cuda_precision_override();
    if (override)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                       "cuSOLVER's precision is not assured while %s is set", override);
    struct be_solver *solver = calloc(1, sizeof *solver);
    void *library =
        solver ? be_cuda_open_library("cusolver", CUSOLVER_VER_MAJOR, OLDEST_CUSOLVER) : NULL;
    bool is_whole =
        library && (*(void **)&solver->cusolverDnCreate = dlsym(library, "cusolverDnCreate")) &&
        (*(void **)&solver->cusolverDnSetStream = dlsym(library, "cusolverDnSetStream"));
#define FIND(name, complex_name, ...)                                                              \
    is_whole = is_whole && (*(void **)&solver->name[type] =                                        \
                                be_cuda_find(library, "cusolverDn", type,                          \
                                             be_is_complex(type) ? #complex_name : #name, ""));
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        /* NOLINTNEXTLINE(bugprone-branch-clone): most have one name in all types */
        BE_SOLVER_ROUTINES(FIND)
    }
    if (is_whole &&
        (*(void **)&solver->cusolverDnCreateParams = dlsym(library, "cusolverDnCreateParams")) &&
        (*(void **)&solver->geev_bufferSize = dlsym(library, "cusolverDnXgeev_bufferSize")))
        *(void **)&solver->geev = dlsym(library, "cusolverDnXgeev");
    const struct be_solver *none = NULL;
    if (!is_whole || !atomic_compare_exchange_strong(&loaded, &none, solver))
        free(solver);
    return is_whole ? BE_OK
                    : BE_FAIL(error, BE_ERROR_UNAVAILABLE,
                              "cannot load cuSOLVER, which comes with the CUDA toolkit");
}

bool be_cuda_has_geev(void)
{
    const struct be_solver *solver = loaded;
    return solver && solver->geev;
}

be_status be_cuda_start_solver(be_device *device)
{
    if (device->solver)
        return BE_OK;
    const be_status status = be_cuda_load_solver(&device->fault);
    if (status != BE_OK)
        return status;
    struct be_solver *solver = malloc(sizeof *solver);
    if (solver) {
        *solver = *loaded;
        if (solver->cusolverDnCreate(&solver->handle) == CUSOLVER_STATUS_SUCCESS &&
            solver->cusolverDnSetStream(solver->handle, device->streams[BE_QUEUE_COMPUTE]) ==
                CUSOLVER_STATUS_SUCCESS &&
            (!solver->geev ||
             solver->cusolverDnCreateParams(&solver->parameters) == CUSOLVER_STATUS_SUCCESS))
            device->solver = solver;
        else
            free(solver);
    }
    return device->solver ? BE_OK
                          : BE_FAIL(&device->fault, BE_ERROR_MEMORY,
                                    "cannot start cuSOLVER; the GPU may be full");
}

be_status be_cuda_check_solver(be_device *device, cusolverStatus_t result, const char *step)
{
    if (result == CUSOLVER_STATUS_SUCCESS)
        return BE_OK;
    return BE_FAIL(&device->fault,
                   result == CUSOLVER_STATUS_ALLOC_FAILED ? BE_ERROR_MEMORY : BE_ERROR_DEVICE,
                   "%s failed with cuSOLVER status %d", step, (int)result);
}
