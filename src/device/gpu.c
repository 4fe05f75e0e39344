#include "device/gpu.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "timing/clock.h"

#include <stddef.h>
#include <sys/mman.h>

be_status be_gpu_await(be_gpu *gpu, int marker)
{
    const double start = be_now_seconds();
    for (;;) {
        bool is_reached = false;
        const be_status status = gpu->abandoned
                                     ? BE_ERROR_UNAVAILABLE
                                     : gpu->backend->reached(gpu->device, marker, &is_reached);
        if (status != BE_OK || is_reached)
            return status;
        gpu->backend->pause(gpu->device, be_now_seconds() - start);
    }
}

be_status be_gpu_release_arena(be_gpu *gpu)
{
    const be_status status = gpu->arena ? gpu->backend->release(gpu->device, gpu->arena) : BE_OK;
    gpu->arena = NULL;
    gpu->arena_bytes = 0;
    return status;
}

/* Others may have filled the GPU, so a failed allocation evicts too. */
be_status be_gpu_allocate(be_gpu *gpu, int64_t bytes, int64_t budget, char **memory)
{
    be_status status = bytes > budget ? BE_ERROR_MEMORY : BE_OK;
    while (status == BE_OK) {
        if (gpu->arena_bytes + gpu->mirrors.bytes + bytes <= budget &&
            (status = gpu->backend->allocate(gpu->device, bytes, (void **)memory)) !=
                BE_ERROR_MEMORY)
            break;
        status = be_evict_mirror(gpu);
    }
    return status;
}

be_status be_gpu_reserve(be_gpu *gpu, int64_t bytes, int64_t budget)
{
    gpu->uses++;
    if (bytes <= gpu->arena_bytes)
        return BE_OK;
    be_status status = be_gpu_release_arena(gpu);
    if (status == BE_OK)
        status = be_gpu_allocate(gpu, bytes, budget, &gpu->arena);
    gpu->arena_bytes = status == BE_OK ? bytes : 0;
    return status;
}

static void release_backup(be_gpu *gpu)
{
    if (gpu->backup)
        munmap(gpu->backup, (size_t)gpu->backup_bytes);
    gpu->backup = NULL;
    gpu->backup_bytes = 0;
}

bool be_gpu_reserve_backup(be_gpu *gpu, int64_t bytes)
{
    if (bytes <= gpu->backup_bytes)
        return true;
    release_backup(gpu);
    bytes = be_round_up(bytes, 8 * BE_MIB);
    if (!be_host_can_spare(bytes))
        return false;
    void *memory =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    /* A child has no use for it, and after a fork each page would be copied on its next write. */
    madvise(memory, (size_t)bytes, MADV_DONTFORK);
    gpu->backup = memory;
    gpu->backup_bytes = bytes;
    return true;
}

void be_gpu_forget(be_gpu *gpu)
{
    release_backup(gpu);
    be_forget_mirrors(&gpu->mirrors);
}

be_status be_gpu_trim(be_gpu *gpu)
{
    release_backup(gpu);
    be_status status = gpu->backend->enter(gpu->device);
    if (status != BE_OK)
        return status;
    status = gpu->backend->finish(gpu->device);
    if (status == BE_OK)
        status = be_gpu_release_arena(gpu);
    if (status == BE_OK)
        status = be_drop_mirrors(gpu);
    if (status == BE_OK)
        status = gpu->backend->trim(gpu->device);
    gpu->backend->leave(gpu->device);
    return status;
}

be_status be_gpu_open(be_gpu *gpu, const be_backend *backend, be_error *error)
{
    *gpu = (be_gpu){.backend = backend, .copy_pool = gpu->copy_pool};
    if (!be_host_can_spare(BE_STAGING_BYTES))
        return BE_FAIL(error, BE_ERROR_MEMORY, "too little host memory is left to start the GPU");
    be_status status = backend->open(&gpu->device, &gpu->info, error);
    if (status != BE_OK)
        return status;
    status = backend->enter(gpu->device);
    if (status == BE_OK) {
        void *staging = NULL;
        status = backend->allocate_pinned(gpu->device, BE_STAGING_BYTES, &staging);
        gpu->staging = staging;
        /* A GPU too full even for this is found out at the first call. */
        if (status == BE_OK && backend->warm_up(gpu->device, 0) == BE_ERROR_DEVICE)
            status = BE_ERROR_DEVICE;
        backend->leave(gpu->device);
    }
    if (status != BE_OK)
        return BE_FAIL(error, status, "%s", backend->fault(gpu->device));
    if (!gpu->copy_pool)
        gpu->copy_pool = be_copy_pool_create();
    return gpu->copy_pool ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}

int be_staging_threads(int blas_threads)
{
    /* These fill a PCIe 5 link in both directions. */
    const int enough = 12;
    return (int)be_clamp(blas_threads, 1, enough);
}
