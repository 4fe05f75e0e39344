/* The route of a product that is worth a prediction. */
#include "runtime/route/routing.h"

#include "base/threads.h"
#include "runtime/card/hybrid.h"
#include "runtime/route/rehearsal.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const be_routing *routing;
    be_resources resources;
    be_prediction prediction;
    be_choice choice;
    be_call_times times;
} decision;

static void compute_part(const void *context, const be_gemm_call *part)
{
    const decision *plan = context;
    /* OpenBLAS unmaps its buffers at exit, under any thread that is still using them. */
    be_compute_on_host(plan->routing,
                       be_another_thread_exits() ? BE_ROUTE_SMALL : plan->choice.best_on_host,
                       part);
}

static void compute_share(const void *context, const be_gemm_call *part)
{
    const decision *plan = context;
    be_compute_on_host(plan->routing, be_another_thread_exits() ? BE_ROUTE_SMALL : BE_ROUTE_CPU,
                       part);
}

static void give_back(const be_gpu *gpu, be_status status, bool is_native)
{
    be_ledger *ledger = be_this_process()->ledger;
    if (status == BE_OK && is_native && ledger)
        be_ledger_note(ledger, gpu->backend->fault(gpu->device));
    be_shared_gpu_give_back(status);
}

typedef struct {
    be_gpu *gpu;
    const be_gemm_call *call;
    const be_resources *resources;
    be_status status;
    be_progress progress;
} attempt;

static void *offload(void *argument)
{
    attempt *work = argument;
    work->status = be_offload(work->gpu, work->call, work->resources, &work->progress);
    return NULL;
}

/* *seconds leaves out the wait for the card. */
static attempt try_gpu(const decision *plan, const be_gemm_call *call, double patience_seconds,
                       double *seconds)
{
    attempt work = {.gpu = be_shared_gpu_take(patience_seconds),
                    .call = call,
                    .resources = &plan->resources,
                    .status = BE_ERROR_UNAVAILABLE};
    if (!work.gpu)
        return work;
    const double start = be_now_seconds();
    /* CUDA overflows a stack of 128 KiB. */
    be_run_on_deep_stack(offload, &work);
    *seconds = be_now_seconds() - start;
    give_back(work.gpu, work.status, work.progress.is_native);
    return work;
}

/* Always computes the call. */
static be_outcome compute_on_gpu(const decision *plan, const be_gemm_call *call,
                                 double patience_seconds, double *seconds)
{
    const attempt work = try_gpu(plan, call, patience_seconds, seconds);
    const be_status status = work.status;
    if (status == BE_OK)
        return BE_WENT_GPU;
    be_finish_offload(call, &work.progress, (be_host_multiplier){compute_part, plan});
    return be_outcome_of_failure(status);
}

/* Likewise, by the choice's split. */
static be_outcome compute_together(const decision *plan, const be_gemm_call *call,
                                   double patience_seconds, double *seconds, be_sharing *sharing)
{
    be_gpu *gpu = be_shared_gpu_take(patience_seconds);
    if (!gpu) {
        compute_part(plan, call);
        return be_outcome_of_failure(BE_ERROR_UNAVAILABLE);
    }
    const double start = be_now_seconds();
    const be_status status = be_share_product(gpu, call, &plan->resources, &plan->choice.split,
                                              (be_host_multiplier){compute_share, plan}, sharing);
    *seconds = be_now_seconds() - start;
    give_back(gpu, status, sharing->is_native);
    return status == BE_OK ? BE_WENT_HYBRID : be_outcome_of_failure(status);
}

/* Works through slices of C on the CPU until the card is up, and gives it the rest. If the BLAS has
 * not been timed, the first slice comes before the start, which would disturb it. */
static be_outcome compute_while_starting(const decision *plan, const be_gemm_call *call)
{
    const double slice_seconds = 0.05;
    const int64_t narrowest = 256;
    const bool by_columns = call->n >= call->m;
    const int64_t total = by_columns ? call->n : call->m;
    const double share = slice_seconds / plan->choice.expected[plan->choice.best];
    const int64_t width = be_round_up((int64_t)(fmin(share, 1) * (double)total) + 1, narrowest);
    if (plan->choice.is_blas_timed || total < 2 * width)
        be_shared_gpu_start_soon();
    for (be_range slice = {0, 0}; slice.first < total; slice.first += slice.count) {
        const int64_t left = total - slice.first;
        const bool is_up = be_shared_gpu_state() > BE_GPU_STARTING;
        slice.count = is_up || left < 2 * width ? left : width;
        const be_gemm_call part =
            be_gemm_part(call, by_columns ? (be_range){0, call->m} : slice,
                         by_columns ? slice : (be_range){0, call->n}, (be_range){0, call->k});
        double seconds = 0;
        if (is_up)
            return compute_on_gpu(plan, &part, slice_seconds, &seconds);
        const double start = be_now_seconds();
        compute_part(plan, &part);
        be_lock_routers();
        if (plan->choice.best_on_host == BE_ROUTE_CPU)
            be_learn_slice(&plan->routing->router->learner, &plan->choice, slice.count, total,
                           be_now_seconds() - start);
        be_unlock_routers();
        be_shared_gpu_start_soon();
    }
    return BE_STAYED_STARTING;
}

/* NaN if the card was not to be had. */
static double time_probe(const decision *plan, const be_gemm_call *probe)
{
    if (plan->choice.probe != BE_ROUTE_GPU)
        return be_rehearse(plan->routing, plan->choice.probe, probe, 1);
    double seconds = 0;
    return try_gpu(plan, probe, 0, &seconds).status == BE_OK ? seconds : NAN;
}

/* Multiplies corners of the program's A and B into scratch memory. */
static void probe_other_route(decision *plan, const be_gemm_call *call)
{
    plan->resources.pinned &= ~(unsigned)BE_PINNED_C;
    be_router *router = plan->routing->router;
    be_gemm_call probe = *call;
    const double predicted =
        be_shrink_probe(&router->profile, &plan->resources, &plan->choice, &probe);
    if (predicted == 0)
        return;
    const double start = be_now_seconds();
    probe.beta = be_zero();
    probe.ldc = probe.m;
    probe.c = malloc((size_t)(probe.m * probe.n * be_element_bytes(probe.type)));
    double seconds = NAN;
    for (int run = 0; probe.c && run < 2; run++)
        seconds = time_probe(plan, &probe);
    free(probe.c);
    if (isnan(seconds))
        return;
    be_lock_routers();
    be_learn_probe(&router->learner, &plan->choice, seconds / predicted, be_now_seconds() - start);
    be_unlock_routers();
}

static be_outcome route_by_learning(decision *plan, const be_gemm_call *call, be_gpu_state state)
{
    be_router *router = plan->routing->router;
    const be_choice *choice = &plan->choice;
    be_lock_routers();
    plan->choice = be_choose(&router->learner, call, &plan->resources, &plan->prediction,
                             state == BE_GPU_READY);
    const bool should_start = state == BE_GPU_COLD && be_buy_start(router, choice);
    be_unlock_routers();
    if (should_start)
        state = BE_GPU_STARTING;
    const double here = choice->expected[plan->choice.best_on_host];
    const double gain = here - choice->expected[BE_ROUTE_GPU];
    if (state == BE_GPU_STARTING && gain > 0.1)
        return compute_while_starting(plan, call);
    if (should_start)
        be_shared_gpu_start_soon();
    plan->times.is_disturbed = state == BE_GPU_STARTING;

    double seconds = 0;
    be_sharing sharing = {0};
    be_outcome outcome = choice->route == BE_ROUTE_SMALL
                             ? BE_WENT_SMALL
                             : be_why_not_gpu(&plan->choice, &plan->prediction, state);
    if (choice->route == BE_ROUTE_GPU) {
        outcome = compute_on_gpu(plan, call, gain, &seconds);
        if (outcome != BE_WENT_GPU)
            return outcome;
    } else if (choice->route == BE_ROUTE_HYBRID) {
        outcome = compute_together(plan, call, here - choice->expected[BE_ROUTE_HYBRID], &seconds,
                                   &sharing);
        if (outcome != BE_WENT_HYBRID)
            return outcome;
    } else {
        seconds = be_compute_on_host(plan->routing, choice->route, call);
        plan->times.blas_seconds = seconds;
    }
    be_lock_routers();
    be_learn(&router->learner, choice, choice->route, seconds);
    if (outcome == BE_WENT_HYBRID)
        be_learn_split(&router->learner, choice, sharing.even_share);
    be_unlock_routers();
    if (choice->probe_seconds > 0)
        probe_other_route(plan, call);
    return outcome;
}

/* A prediction walks curves that the last product has pushed out of the cache, and programs repeat
 * themselves. */
static void predict(decision *plan, const be_gemm_call *call)
{
    static _Thread_local int64_t last_question[7];
    static _Thread_local be_prediction last_answer;
    const be_profile *profile = &plan->routing->router->profile;
    be_resources *resources = &plan->resources;
    resources->precision = be_choose_offload_precision(
        &profile->machine.gpu, plan->routing->settings->allowance, call, resources);
    const int64_t question[BE_COUNT(last_question)] = {(intptr_t)profile,
                                                       call->m,
                                                       call->n,
                                                       call->k,
                                                       call->type + 4 * call->op_a +
                                                           16 * call->op_b + 64 * resources->pinned,
                                                       resources->blas_threads,
                                                       resources->staging_threads};
    if (memcmp(question, last_question, sizeof question) != 0) {
        last_answer = be_predict(profile, call, resources);
        memcpy(last_question, question, sizeof question);
    }
    plan->prediction = last_answer;
}

/* Only a started driver can say, and only while exit() cannot take it away. */
static unsigned ask_if_pinned(const be_gemm_call *call, double patience_seconds)
{
    const be_gpu *gpu = be_shared_gpu_take(patience_seconds);
    if (!gpu)
        return 0;
    const unsigned pinned = be_pinned_matrices(gpu, call);
    be_shared_gpu_give_back(BE_OK);
    return pinned;
}

static be_route rule_for(decision *plan, const be_gemm_call *call)
{
    const be_settings *settings = plan->routing->settings;
    predict(plan, call);
    memcpy(plan->choice.expected, plan->prediction.seconds, sizeof plan->choice.expected);
    plan->choice.best_on_host =
        settings->forced ? BE_ROUTE_CPU : be_fastest_on_host(plan->prediction.seconds);
    return settings->forced ? settings->route : be_fastest_route(plan->prediction.seconds);
}

/* A forced route follows what it has seen of its own split, and of nothing else. */
static be_outcome share_by_rule(decision *plan, const be_gemm_call *call)
{
    be_router *router = plan->routing->router;
    const bool learns = !plan->routing->settings->deterministic;
    be_split *split = &plan->prediction.split;
    if (isinf(plan->prediction.seconds[BE_ROUTE_HYBRID]))
        *split = be_predict_split(&router->profile, call, &plan->resources);
    if (!learns)
        split->rounds = 1;
    be_lock_routers();
    be_recall_split(&router->learner, call, &plan->resources, split, &plan->choice);
    be_unlock_routers();
    double seconds = 0;
    be_sharing sharing = {0};
    const be_outcome outcome = compute_together(plan, call, INFINITY, &seconds, &sharing);
    be_lock_routers();
    if (learns && outcome == BE_WENT_HYBRID)
        be_learn_split(&router->learner, &plan->choice, sharing.even_share);
    be_unlock_routers();
    return outcome;
}

/* Nothing that has been timed, and nothing that another thread does, may change the route. So
 * pinned memory counts only for a call that would go to the card in any case. */
static be_outcome route_by_rule(decision *plan, const be_gemm_call *call, be_gpu_state state)
{
    const be_settings *settings = plan->routing->settings;
    be_route route =
        settings->forced && be_uses_gpu(settings->route) ? settings->route : rule_for(plan, call);
    if (be_uses_gpu(route)) {
        be_shared_gpu_start_now();
        plan->resources.pinned = ask_if_pinned(call, INFINITY);
        route = rule_for(plan, call);
    }
    double seconds = 0;
    if (route == BE_ROUTE_GPU)
        return compute_on_gpu(plan, call, INFINITY, &seconds);
    if (route == BE_ROUTE_HYBRID)
        return share_by_rule(plan, call);
    be_compute_on_host(plan->routing, route, call);
    return route == BE_ROUTE_SMALL ? BE_WENT_SMALL
           : settings->forced      ? BE_STAYED_FORCED
                                   : be_why_not_gpu(&plan->choice, &plan->prediction, state);
}

/* Below this, no way of copying lets a card win. */
static bool is_worth_asking(const be_gemm_call *call)
{
    return call->m * call->n + (call->m + call->n) * call->k >= 1 << 16;
}

be_result be_route_large_gemm(const be_routing *routing, const be_gemm_call *call)
{
    const be_settings *settings = routing->settings;
    const double start = be_now_seconds();
    decision plan = {.routing = routing};
    const be_gpu_state state = be_gather_resources(routing, &plan.resources);

    be_outcome outcome;
    if (settings->forced || settings->deterministic) {
        outcome = route_by_rule(&plan, call, state);
    } else {
        if (state == BE_GPU_READY && is_worth_asking(call))
            plan.resources.pinned = ask_if_pinned(call, 0);
        predict(&plan, call);
        be_spot_check(routing, call->type, &plan.resources, &plan.prediction);
        outcome = route_by_learning(&plan, call, state);
    }
    plan.times.seconds = be_now_seconds() - start;
    return be_conclude_large(routing, &plan.choice, outcome, plan.times);
}
