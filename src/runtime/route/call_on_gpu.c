/* Gets a call made on the card: whole, in parts that fit, or in the end on the CPU. */
#include "runtime/route/call_routing.h"

#include "base/threads.h"
#include "model/halves.h"
#include "model/predict_call.h"
#include "runtime/card/offload_call.h"
#include "runtime/card/shared_gpu.h"

#include <math.h>

typedef struct {
    const be_routing *routing;
    const be_arrival *arrival;
    const be_call *whole;
    be_resources resources;
    double patience_seconds;
    int64_t least_bytes; /* a card that has less free than this is not worth the parts */
    be_outcome outcome;  /* once it is not BE_WENT_GPU, the CPU does the rest */

    be_gpu *gpu;
    const be_call *part;
    be_status status;
    be_verdict verdict;
} errand;

static void *offload(void *argument)
{
    errand *work = argument;
    work->status = be_offload_call(work->gpu, work->part, work->arrival->callee.wide,
                                   &work->resources, &work->verdict);
    return NULL;
}

static be_status try_card(errand *work, const be_call *part)
{
    work->gpu = be_shared_gpu_take(work->patience_seconds);
    work->status = BE_ERROR_UNAVAILABLE;
    if (!work->gpu)
        return work->status;
    work->resources.device_bytes =
        be_device_budget(work->resources.device_bytes, work->gpu->info.memory_bytes);
    work->part = part;
    be_run_on_deep_stack(offload, work);
    work->part = NULL;
    be_shared_gpu_give_back(work->status);
    return work->status;
}

static void multiply(errand *work, const be_call *part)
{
    const be_gemm_call product = be_gemm_of(part);
    if (work->outcome != BE_WENT_GPU) {
        be_compute_on_host(work->routing, BE_ROUTE_CPU, &product);
        return;
    }
    const be_settings on_card = {.forced = true,
                                 .route = BE_ROUTE_GPU,
                                 .device_bytes = work->resources.device_bytes,
                                 .threads = work->resources.staging_threads};
    be_routing routing = *work->routing;
    routing.settings = &on_card;
    work->outcome = be_route_large_gemm(&routing, &product).outcome;
}

/* A part that was within the budget has met a card that others have filled. */
static bool may_halve(errand *work, const be_call *part)
{
    const double bytes = be_call_card_bytes(part);
    if (be_is_lapack(part->family) || be_max(be_max(part->m, part->n), part->k) < 16)
        return false;
    if (bytes > (double)work->resources.device_bytes)
        return true;
    work->resources.device_bytes = (int64_t)bytes - 1;
    return work->resources.device_bytes >= work->least_bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves a size */
static void make(errand *work, const be_call *part)
{
    if (part->family == BE_GEMM) {
        multiply(work, part);
        return;
    }
    if (work->outcome == BE_WENT_GPU) {
        const be_status status = try_card(work, part);
        if (status == BE_OK)
            return;
        if (status == BE_ERROR_MEMORY && may_halve(work, part)) {
            be_call parts[BE_MOST_PARTS];
            const int count = be_halve(part, parts);
            for (int i = 0; i < count; i++)
                make(work, &parts[i]);
            return;
        }
        work->outcome = status == BE_ERROR_INPUT && work->verdict.excess > 1
                            ? BE_STAYED_FAILED_CHECK
                            : be_outcome_of_failure(status);
    }
    be_make_way_for_exit();
    /* What the card has declined or got wrong must not reach it through the calls that it makes in
     * turn. */
    const bool shunned = be_shuns_gpu;
    be_shuns_gpu = be_was_refused(work->outcome);
    if (be_shuns_gpu)
        be_why_shunned = work->outcome;
    be_call_on_host(work->routing, work->arrival, part == work->whole ? NULL : part);
    be_shuns_gpu = shunned;
}

/* LAPACK leaves the best lengths in the first element of each workspace, as a query does. */
static void fill_in_lengths(const be_arrival *arrival, const be_call *call)
{
    be_call query = *call;
    for (int i = 0; i < BE_COUNT(query.work_lengths); i++)
        query.work_lengths[i] = -1;
    be_pass_call(&arrival->callee, &query);
}

be_outcome be_call_on_gpu(const be_routing *routing, const be_arrival *arrival, const be_call *call,
                          be_resources resources, double patience_seconds)
{
    errand work = {routing,
                   arrival,
                   call,
                   resources,
                   patience_seconds,
                   .least_bytes = (int64_t)fmin(be_call_card_bytes(call) / 32, BE_GIB),
                   .outcome = BE_WENT_GPU,
                   .verdict = {.check = be_check_of(call->family)}};
    if (resources.device_bytes > 0)
        work.least_bytes = be_min(work.least_bytes, resources.device_bytes / 32);
    make(&work, call);
    if (work.outcome == BE_WENT_GPU && call->work[0])
        fill_in_lengths(arrival, call);
    return work.outcome;
}
