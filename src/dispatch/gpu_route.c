/* The GPU route and the hybrid route, with the host to finish what the GPU could not. */
#include "dispatch/decision.h"

#include "base/threads.h"
#include "device/idle.h"
#include "device/run.h"
#include "routines/family.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

/* While be_shuns_gpu is set: the reason of the outer call, which the calls that it makes share. */
static _Thread_local be_outcome why_shunned;

be_outcome be_outcome_without(be_gpu_state state)
{
    static const be_outcome outcomes[] = {
        [BE_GPU_COLD] = BE_STAYED_NOT_STARTED, [BE_GPU_STARTING] = BE_STAYED_STARTING,
        [BE_GPU_READY] = BE_STAYED_BUSY,       [BE_GPU_ABSENT] = BE_STAYED_NO_GPU,
        [BE_GPU_FAILED] = BE_STAYED_FAULT,     [BE_GPU_FORKED] = BE_STAYED_NO_GPU};
    return outcomes[state];
}

static be_outcome outcome_of_failure(const be_call *call, be_status status)
{
    if (be_shared_gpu_state() == BE_GPU_READY && !be_shared_gpu_can_run(call))
        return BE_STAYED_NO_GPU;
    return status == BE_ERROR_MEMORY  ? BE_STAYED_NO_MEMORY
           : status == BE_ERROR_INPUT ? BE_STAYED_DECLINED
           : be_shuns_gpu             ? why_shunned
                                      : be_outcome_without(be_shared_gpu_state());
}

static be_gpu *take(be_decision *decision, double patience_seconds)
{
    const double start = decision->request.origin ? be_now_seconds() : 0;
    be_gpu *gpu = be_shared_gpu_take(patience_seconds);
    decision->waited_seconds += decision->request.origin ? be_now_seconds() - start : 0;
    return gpu;
}

/* The account says why a precision that was asked for was not used. */
static void give_back(const be_decision *decision, be_gpu *gpu, be_status status, bool is_native)
{
    if (status == BE_OK && is_native && decision->request.origin)
        be_book_note(gpu->backend->fault(gpu->device));
    if (decision->request.origin)
        be_book_uploads(gpu->uploaded_bytes, gpu->reused_bytes);
    gpu->uploaded_bytes = gpu->reused_bytes = 0;
    be_release_when_idle(gpu);
    be_shared_gpu_give_back(status);
}

typedef struct {
    be_decision *decision;
    const be_call *call;
    be_gpu *gpu;
    be_status status;
    be_gpu_report report;
} attempt;

static void *run(void *argument)
{
    attempt *work = argument;
    work->status = be_gpu_run(work->gpu, work->call, work->decision->request.buffers,
                              &work->decision->resources, &work->report);
    return NULL;
}

static attempt attempt_call(be_decision *decision, const be_call *call, double patience_seconds)
{
    attempt work = {decision, call, .status = BE_ERROR_UNAVAILABLE};
    /* A part or a probe has other operands. */
    if (call != decision->request.call)
        decision->resources.resident = decision->resources.kept = 0;
    if (!be_shared_gpu_can_run(call) || !(work.gpu = take(decision, patience_seconds)))
        return work;
    be_resources *resources = &decision->resources;
    resources->device_bytes =
        be_device_budget(resources->device_bytes, work.gpu->info.memory_bytes);
    /* The pipeline overflows a small stack, on which a program's call of its BLAS would have been
     * safe. */
    if (decision->request.origin)
        be_run_on_deep_stack(run, &work);
    else
        run(&work);
    if (call == decision->request.call && decision->reuse.is_open &&
        (work.status == BE_OK || resources->resident))
        be_note_reuse(decision, work.gpu->mirrors.watch.refusal.message,
                      &work.report.progress.reuse);
    give_back(decision, work.gpu, work.status, work.report.progress.is_native);
    return work;
}

be_status be_try_gpu(be_decision *decision, const be_call *call, double patience_seconds)
{
    return attempt_call(decision, call, patience_seconds).status;
}

/* OpenBLAS unmaps its buffers at exit, under any thread that is still using them. */
static void multiply_rest(const void *context, const be_gemm_args *part)
{
    const be_decision *decision = context;
    be_multiply_on_host(
        decision, be_another_thread_exits() ? BE_ROUTE_SMALL : decision->choice.best_on_host, part);
}

static void multiply_share(const void *decision, const be_gemm_args *part)
{
    be_multiply_on_host(decision, be_another_thread_exits() ? BE_ROUTE_SMALL : BE_ROUTE_CPU, part);
}

static void finish_on_host(be_decision *decision, const be_call *part, const be_progress *progress,
                           be_outcome outcome)
{
    if (part->routine == BE_GEMM) {
        be_gemm_batch product;
        be_as_gemm(part, &product);
        be_finish_offload(&product.first, progress, (be_host_multiplier){multiply_rest, decision});
        return;
    }
    /* What the GPU has declined or got wrong must not reach it through the calls that it makes in
     * turn. */
    const bool shunned = be_shuns_gpu;
    be_shuns_gpu = be_was_refused(outcome);
    if (be_shuns_gpu)
        why_shunned = outcome;
    const bool has_substitute = part == decision->request.call &&
                                decision->choice.best_on_host == BE_ROUTE_SUBSTITUTE &&
                                !be_rule_out_substitute(decision, BE_ROUTE_SUBSTITUTE);
    if (!has_substitute || !be_run_substitute(decision))
        be_run_on_host(decision, BE_ROUTE_CPU, part);
    be_shuns_gpu = shunned;
}

typedef struct {
    be_decision *decision;
    double patience_seconds;
    int64_t least_bytes; /* a GPU that has less free than this is not worth the parts */
    be_outcome outcome;  /* once it is not BE_WENT_GPU, the host does the rest */
} parts_left;

/* A part that was within the budget has met a GPU that others have filled. */
static bool may_halve(const parts_left *left, const be_call *part)
{
    int64_t *budget = &left->decision->resources.device_bytes;
    const double bytes = be_call_bytes(part);
    if (!be_family_of(part)->halve || part->views || be_max(be_max(part->m, part->n), part->k) < 16)
        return false;
    if (bytes > (double)*budget)
        return true;
    *budget = (int64_t)bytes - 1;
    return *budget >= left->least_bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves a size */
static void make(parts_left *left, const be_call *part)
{
    attempt work = {.status = BE_ERROR_UNAVAILABLE};
    if (left->outcome == BE_WENT_GPU)
        work = attempt_call(left->decision, part, left->patience_seconds);
    if (work.status == BE_OK)
        return;
    /* Too large for the caller's stack. */
    be_call *parts = work.status == BE_ERROR_MEMORY && may_halve(left, part)
                         ? malloc(BE_MOST_PARTS * sizeof *parts)
                         : NULL;
    if (parts) {
        const int count = be_family_of(part)->halve(part, parts);
        for (int i = 0; i < count; i++)
            make(left, &parts[i]);
        free(parts);
        return;
    }
    if (left->outcome == BE_WENT_GPU)
        left->outcome = work.status == BE_ERROR_INPUT && work.report.excess > 1
                            ? BE_STAYED_FAILED_CHECK
                            : outcome_of_failure(part, work.status);
    finish_on_host(left->decision, part, &work.report.progress, left->outcome);
}

be_outcome be_run_on_gpu(be_decision *decision, const be_call *call, double patience_seconds)
{
    const int64_t limit = decision->resources.device_bytes;
    parts_left left = {decision, patience_seconds, (int64_t)fmin(be_call_bytes(call) / 32, BE_GIB),
                       BE_WENT_GPU};
    if (limit > 0)
        left.least_bytes = be_min(left.least_bytes, limit / 32);
    make(&left, call);
    /* LAPACK leaves the best lengths in the first element of each workspace, as a query does. */
    if (left.outcome == BE_WENT_GPU && call->work)
        be_query_workspaces(&decision->request.origin->callee, call);
    return left.outcome;
}

be_outcome be_run_on_both(be_decision *decision, double patience_seconds, be_sharing *sharing)
{
    const be_buffers *buffers = decision->request.buffers;
    const be_gemm_args *product = &decision->product.first;
    be_resources resources = decision->resources;
    const be_region_label region =
        be_begin_region_of((be_region_label){buffers ? buffers->pool->regions : NULL,
                                             buffers ? buffers->name : "", "on both"},
                           decision->request.call, NULL);
    be_gpu *gpu = take(decision, patience_seconds);
    if (gpu && buffers) {
        resources.device_bytes = be_device_budget(resources.device_bytes, gpu->info.memory_bytes) -
                                 buffers->pool->gpu_bytes;
        resources.pinned = be_pinned_matrices(gpu, product);
    }
    be_status status = gpu ? BE_ERROR_MEMORY : BE_ERROR_UNAVAILABLE;
    if (gpu && (!buffers || resources.device_bytes > 0))
        status = be_share_product(gpu, product, &resources, &decision->choice.split,
                                  (be_host_multiplier){multiply_share, decision}, sharing);
    else
        multiply_rest(decision, product);
    if (gpu)
        give_back(decision, gpu, status, sharing->is_native);
    be_end_region_of(&region);
    return status == BE_OK ? BE_WENT_HYBRID : outcome_of_failure(decision->request.call, status);
}
