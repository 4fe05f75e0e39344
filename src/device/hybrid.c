#include "device/hybrid.h"

#include "backend/cpu/copy.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    be_offloading offload;
    be_gpu *gpu;
    be_gemm_args call;
    be_resources resources;
    be_host_multiplier host;
    be_range pool; /* the CPU takes from its start, and the GPU from its end */
    bool may_steal;
    /* Over all rounds. */
    int64_t cpu_length, gpu_length;
    double cpu_seconds, gpu_seconds;
} shared_product;

static void multiply_here(shared_product *work, int64_t length)
{
    const be_gemm_args part = be_split_part(&work->call, (be_range){work->pool.first, length});
    const double start = be_now_seconds();
    work->host.multiply(work->host.context, &part);
    work->cpu_seconds += be_now_seconds() - start;
    work->cpu_length += length;
    work->pool = (be_range){work->pool.first + length, work->pool.count - length};
}

/* CUDA overflows a small stack. If it cannot be called at all, the GPU has not been given the
 * piece, or may still be writing it; then there is nothing for it but to try again. */
static void on_deep_stack(void *(*body)(void *), shared_product *work)
{
    while (!be_run_on_deep_stack(body, work)) {
        if (!be_offload_is_away(&work->offload)) {
            work->offload.status = BE_ERROR_MEMORY;
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

static void *attend(void *argument)
{
    shared_product *work = argument;
    be_offload_attend(&work->offload, work->may_steal && work->pool.count > 0);
    return NULL;
}

/* The GPU may need the host several times in a piece, if that has to be cut to fit. */
static be_status play_round(shared_product *work, be_round round)
{
    const be_range theirs = {work->pool.first + work->pool.count - round.gpu, round.gpu};
    const be_gemm_args piece = be_split_part(&work->call, theirs);
    const int64_t morsel = be_split_morsel(be_split_length(&work->call));
    const int64_t first = work->pool.first;
    work->pool.count -= round.gpu;
    work->may_steal = false;
    be_offload_begin(&work->offload, work->gpu, &piece, &work->resources, true);
    for (on_deep_stack(attend, work); be_offload_is_away(&work->offload);
         on_deep_stack(attend, work)) {
        const int64_t due = llround((double)round.cpu * work->offload.queued_share);
        const int64_t owed = be_min(due - (work->pool.first - first), work->pool.count);
        const bool is_last_wait = due == round.cpu;
        if (owed >= morsel || (owed > 0 && is_last_wait))
            multiply_here(work, owed);
        else if (work->may_steal && work->pool.count > 0)
            multiply_here(work, be_min(morsel, work->pool.count));
        work->may_steal = is_last_wait && work->pool.count > 0;
    }
    if (work->offload.status != BE_OK)
        be_finish_offload(&piece, &work->offload.progress, work->host);
    work->gpu_length += round.gpu;
    work->gpu_seconds += work->offload.unattended_seconds;
    return work->offload.status;
}

static double even_share(const shared_product *work, double otherwise)
{
    /* A GPU that was done before the host turned away is simply far ahead. */
    const double gpu_seconds = fmax(work->gpu_seconds, 0.05 * work->cpu_seconds);
    if (work->cpu_length == 0 || !(gpu_seconds > 0))
        return otherwise;
    const double share = (double)work->gpu_length / (double)(work->gpu_length + work->cpu_length);
    return be_scale_odds(share, work->cpu_seconds / gpu_seconds);
}

be_status be_share_product(be_gpu *gpu, const be_gemm_args *call, const be_resources *resources,
                           const be_split *split, be_host_multiplier host, be_sharing *outcome)
{
    /* Too large for the caller's stack. */
    shared_product *work = aligned_alloc(_Alignof(shared_product), sizeof *work);
    if (!work) {
        host.multiply(host.context, call);
        return BE_ERROR_MEMORY;
    }
    const int64_t length = be_split_length(call);
    *work = (shared_product){
        .gpu = gpu, .call = *call, .resources = *resources, .host = host, .pool = {0, length}};
    if (be_split_axis(call) == BE_ALONG_K) {
        /* The GPU's sums land only while the CPU is not adding its own. */
        be_scale_c(call);
        work->call.beta = be_one(call->type);
        work->resources.pinned &= ~(unsigned)BE_PINNED_C;
    }
    be_split next = *split;
    be_status status = BE_OK;
    for (int index = 0; status == BE_OK && work->pool.count > 0; index++) {
        status = play_round(work, be_deal_round(&next, index, length, work->pool.count));
        next.gpu_share = even_share(work, next.gpu_share);
    }
    *outcome = (be_sharing){(double)work->gpu_length / (double)length, next.gpu_share,
                            work->offload.progress.is_native};
    if (work->pool.count > 0)
        multiply_here(work, work->pool.count);
    free(work);
    return status;
}
