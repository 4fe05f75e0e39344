#include "runtime/library/context.h"

#include "base/numbers.h"
#include "base/threads.h"
#include "runtime/shared_gpu.h"
#include "runtime/store.h"

#include <math.h>
#include <stdlib.h>

be_context *be_context_make(void)
{
    be_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->references = 1;
    context->cores = be_usable_cores();
    if (be_blas_open(NULL, &context->blas, NULL) != BE_OK)
        context->blas = (be_blas){0};
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        context->kernels[type] = be_small_kernel(be_best_simd(), type);
    be_profile *profile = &context->profile;
    be_load_machine(&profile->machine, NULL);
    be_load_blas(context->blas.info.identity, &profile->machine, &profile->blas, NULL);
    be_shared_gpu_guard_exit();
    return context;
}

void be_context_release(be_context *context)
{
    if (--context->references == 0)
        free(context);
}

be_resources be_context_resources(const be_context *context)
{
    const int said = context->blas.info.get_threads ? context->blas.info.get_threads() : 0;
    return (be_resources){.blas_threads = (int)be_max(1, said),
                          .staging_threads = be_staging_threads(said > 0 ? said : context->cores),
                          .device_bytes = context->card_limit_bytes};
}

be_gpu *be_card_enter(void)
{
    be_gpu *gpu = be_shared_gpu_take(INFINITY);
    if (!gpu || gpu->backend->enter(gpu->device) == BE_OK)
        return gpu;
    be_shared_gpu_give_back(BE_ERROR_DEVICE);
    return NULL;
}

be_status be_card_leave(be_gpu *gpu, be_status status, be_error *error)
{
    if (status == BE_ERROR_DEVICE)
        be_describe(error, "the card was lost: %s", gpu->backend->fault(gpu->device));
    else if (status == BE_ERROR_UNAVAILABLE)
        be_describe(error, "the card was given up, as the process is exiting");
    gpu->backend->leave(gpu->device);
    be_shared_gpu_give_back(status);
    return status;
}

be_error be_card_absence(void)
{
    be_error cause = be_shared_gpu_trouble();
    if (be_shared_gpu_state() == BE_GPU_FORKED)
        be_describe(&cause, "this process was forked after the GPU had started");
    else if (!cause.message[0])
        be_describe(&cause, "the process is exiting");
    return cause;
}
