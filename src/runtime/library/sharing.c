#include "runtime/library/sharing.h"

#include "backend/cpu/kernels/kernels.h"
#include "runtime/card/hybrid.h"
#include "runtime/card/idle.h"
#include "runtime/card/shared_gpu.h"

static void multiply_part(const void *unused, const be_gemm_call *part)
{
    (void)unused;
    be_multiply_by_blas(&(be_gemm_batch){.first = *part, .count = 1});
}

static int64_t room_on(const be_gpu *gpu, const be_context *context)
{
    return be_device_budget(context->card_limit_bytes, gpu->info.memory_bytes) -
           context->card_bytes;
}

void be_share_with_card(be_context *context, const be_gemm_call *call, be_estimate *estimate)
{
    be_gpu *gpu = be_shared_gpu_take(0);
    be_status status = BE_OK;
    if (gpu && room_on(gpu, context) > 0) {
        be_resources resources = be_resources_now(context->blas, 0, room_on(gpu, context));
        resources.pinned = be_pinned_matrices(gpu, call);
        resources.precision = estimate->precision;
        be_sharing sharing;
        status = be_share_product(gpu, call, &resources, &estimate->split,
                                  (be_host_multiplier){multiply_part, NULL}, &sharing);
        if (status == BE_OK)
            estimate->split.gpu_share =
                be_approach_share(estimate->split.gpu_share, sharing.even_share);
    } else {
        multiply_part(NULL, call);
    }
    if (gpu)
        be_shared_gpu_give_back(status);
    be_release_when_idle();
}
