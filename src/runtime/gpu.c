#include "runtime/gpu.h"

#include "base/numbers.h"

#include <stddef.h>

be_status be_gpu_reserve(be_gpu *gpu, int64_t bytes)
{
    if (bytes <= gpu->arena_bytes)
        return BE_OK;
    be_status status = gpu->arena ? gpu->backend->release(gpu->device, gpu->arena) : BE_OK;
    void *arena = NULL;
    if (status == BE_OK)
        status = gpu->backend->allocate(gpu->device, bytes, &arena);
    gpu->arena = status == BE_OK ? arena : NULL;
    gpu->arena_bytes = status == BE_OK ? bytes : 0;
    return status;
}

/* The values play no part. A card too full even for this is found out at the first call. */
static be_status warm_up(be_gpu *gpu)
{
    const int64_t side = 64;
    const int64_t bytes = side * side * be_element_bytes(BE_DOUBLE);
    be_status status = be_gpu_reserve(gpu, 2 * bytes);
    for (be_type type = BE_FLOAT; status == BE_OK && type <= BE_DOUBLE; type++) {
        be_gemm_call call = be_gemm_plain(type, side, side, side);
        call.a = call.b = gpu->arena;
        call.c = gpu->arena + bytes;
        status = gpu->backend->gemm(gpu->device, &call);
    }
    if (status == BE_OK)
        status = gpu->backend->finish(gpu->device);
    if (status == BE_OK)
        status = gpu->backend->release(gpu->device, gpu->arena);
    gpu->arena = NULL;
    gpu->arena_bytes = 0;
    return status == BE_ERROR_MEMORY ? BE_OK : status;
}

be_status be_gpu_open(be_gpu *gpu, const be_backend *backend, be_error *error)
{
    *gpu = (be_gpu){.backend = backend};
    be_status status = backend->open(&gpu->device, &gpu->info, error);
    if (status != BE_OK)
        return status;
    status = backend->enter(gpu->device);
    if (status == BE_OK) {
        void *staging = NULL;
        status = backend->allocate_pinned(gpu->device, BE_STAGING_BYTES, &staging);
        gpu->staging = staging;
        if (status == BE_OK)
            status = warm_up(gpu);
        backend->leave(gpu->device);
    }
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s", backend->fault(gpu->device));
    gpu->crew = be_crew_create();
    return gpu->crew ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}

int be_staging_threads(int blas_threads)
{
    /* These fill a PCIe 5 link in both directions. */
    const int enough = 12;
    return (int)be_clamp(blas_threads, 1, enough);
}
