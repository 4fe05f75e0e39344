/* The route of a call that is worth a prediction. */
#include "runtime/routing.h"

#include "base/threads.h"
#include "runtime/offload.h"
#include "runtime/shared_gpu.h"
#include "timing/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const be_routing *routing;
    be_resources resources;
    be_prediction prediction;
    be_choice choice;
} decision;

static be_outcome outcome_without(be_gpu_state state)
{
    static const be_outcome outcomes[] = {
        [BE_GPU_COLD] = BE_STAYED_NOT_STARTED, [BE_GPU_STARTING] = BE_STAYED_STARTING,
        [BE_GPU_READY] = BE_STAYED_BUSY,       [BE_GPU_ABSENT] = BE_STAYED_NO_GPU,
        [BE_GPU_FAILED] = BE_STAYED_FAULT,     [BE_GPU_FORKED] = BE_STAYED_FORKED};
    return outcomes[state];
}

static be_outcome why_not_gpu(const decision *plan, be_gpu_state state)
{
    const double *expected = plan->choice.expected;
    const be_prediction *parts = &plan->prediction;
    if (state > BE_GPU_READY)
        return outcome_without(state);
    if (isinf(expected[BE_ROUTE_GPU]))
        return BE_STAYED_NO_MEMORY;
    if (be_fastest_route(expected) == BE_ROUTE_GPU)
        return state == BE_GPU_READY ? BE_STAYED_TRIAL : outcome_without(state);
    return parts->compute_seconds > parts->upload_seconds + parts->download_seconds
               ? BE_STAYED_ARITHMETIC
               : BE_STAYED_COPIES;
}

static be_route best_on_host(const decision *plan)
{
    const double *expected = plan->choice.expected;
    const double seconds[BE_ROUTE_COUNT] = {expected[0], expected[1], INFINITY};
    return plan->routing->settings->forced ? BE_ROUTE_CPU : be_fastest_route(seconds);
}

static void compute_part(const void *context, const be_gemm_call *part)
{
    const decision *plan = context;
    /* OpenBLAS unmaps its buffers at exit, under any thread that is still using them. */
    be_compute_on_host(plan->routing,
                       be_another_thread_exits() ? BE_ROUTE_SMALL : best_on_host(plan), part);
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
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const double start = be_now_seconds();
    /* CUDA overflows a stack of 128 KiB. */
    be_run_on_deep_stack(offload, &work);
    *seconds = be_now_seconds() - start;
    be_shared_gpu_give_back(work.status);
    pthread_setcancelstate(cancel_state, NULL);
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
    be_finish_offload(call, &work.progress, compute_part, plan);
    return status == BE_ERROR_MEMORY ? BE_STAYED_NO_MEMORY : outcome_without(be_shared_gpu_state());
}

/* Works through slices of C on the CPU until the card is up, and gives it the rest. */
static be_outcome compute_while_starting(const decision *plan, const be_gemm_call *call)
{
    const double slice_seconds = 0.05;
    const int64_t narrowest = 256;
    const bool by_columns = call->n >= call->m;
    const int64_t total = by_columns ? call->n : call->m;
    const double share = slice_seconds / plan->choice.expected[plan->choice.best];
    const int64_t width = be_round_up((int64_t)(fmin(share, 1) * (double)total) + 1, narrowest);
    for (be_range slice = {0, 0}; slice.first < total; slice.first += slice.count) {
        const int64_t left = total - slice.first;
        const bool is_up = be_shared_gpu_state() != BE_GPU_STARTING;
        slice.count = is_up || left < 2 * width ? left : width;
        const be_gemm_call part =
            be_gemm_part(call, by_columns ? (be_range){0, call->m} : slice,
                         by_columns ? slice : (be_range){0, call->n}, (be_range){0, call->k});
        double seconds = 0;
        if (is_up)
            return compute_on_gpu(plan, &part, slice_seconds, &seconds);
        compute_part(plan, &part);
    }
    return BE_STAYED_STARTING;
}

/* NaN if the card was not to be had. */
static double time_probe(const decision *plan, const be_gemm_call *probe)
{
    if (plan->choice.probe != BE_ROUTE_GPU) {
        /* The program must not see the flags or the traps of a product that it never asked for. */
        be_float_state quiet = be_floats_get();
        be_routing aside = *plan->routing;
        aside.program_floats = &quiet;
        return be_compute_on_host(&aside, plan->choice.probe, probe);
    }
    double seconds = 0;
    return try_gpu(plan, probe, 0, &seconds).status == BE_OK ? seconds : NAN;
}

/* Multiplies corners of the program's A and B into scratch memory. */
static void probe_other_route(const decision *plan, const be_gemm_call *call)
{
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
    const double start_seconds = router->profile.machine.gpu.start_seconds;
    be_lock_routers();
    plan->choice = be_choose(&router->learner, call, plan->resources.blas_threads,
                             plan->prediction.seconds, state == BE_GPU_READY);
    const bool should_start =
        state == BE_GPU_COLD && be_start_is_due(&router->learner, choice, start_seconds);
    if (should_start)
        be_note_start(&router->learner, start_seconds);
    be_unlock_routers();
    if (should_start) {
        be_shared_gpu_start_soon();
        state = BE_GPU_STARTING;
    }
    const double gain = choice->expected[best_on_host(plan)] - choice->expected[BE_ROUTE_GPU];
    if (state == BE_GPU_STARTING && gain > 0.1)
        return compute_while_starting(plan, call);

    double seconds = 0;
    be_outcome outcome = choice->route == BE_ROUTE_SMALL ? BE_WENT_SMALL : why_not_gpu(plan, state);
    if (choice->route == BE_ROUTE_GPU) {
        outcome = compute_on_gpu(plan, call, gain, &seconds);
        if (outcome != BE_WENT_GPU)
            return outcome;
    } else {
        seconds = be_compute_on_host(plan->routing, choice->route, call);
    }
    be_lock_routers();
    be_learn(&router->learner, choice, choice->route, seconds);
    be_unlock_routers();
    if (choice->probe_seconds > 0)
        probe_other_route(plan, call);
    return outcome;
}

/* Nothing that has been timed, and nothing that another thread does, may change the route. */
static be_outcome route_by_rule(decision *plan, const be_gemm_call *call, be_gpu_state state)
{
    const be_settings *settings = plan->routing->settings;
    memcpy(plan->choice.expected, plan->prediction.seconds, sizeof plan->choice.expected);
    const be_route route =
        settings->forced ? settings->route : be_fastest_route(plan->prediction.seconds);
    double seconds = 0;
    if (route == BE_ROUTE_GPU) {
        be_shared_gpu_start_now();
        return compute_on_gpu(plan, call, INFINITY, &seconds);
    }
    be_compute_on_host(plan->routing, route, call);
    return route == BE_ROUTE_SMALL ? BE_WENT_SMALL
           : settings->forced      ? BE_STAYED_FORCED
                                   : why_not_gpu(plan, state);
}

/* A prediction walks curves that the last product has pushed out of the cache, and programs repeat
 * themselves. */
static be_prediction predict(const be_router *router, const be_gemm_call *call,
                             const be_resources *resources)
{
    static _Thread_local int64_t last_question[7];
    static _Thread_local be_prediction last_answer;
    const int64_t question[BE_COUNT(last_question)] = {(intptr_t)router,
                                                       call->m,
                                                       call->n,
                                                       call->k,
                                                       call->type + 4 * call->op_a +
                                                           16 * call->op_b,
                                                       resources->blas_threads,
                                                       resources->staging_threads};
    if (memcmp(question, last_question, sizeof question) != 0) {
        last_answer = be_predict(&router->profile, call, resources);
        memcpy(last_question, question, sizeof question);
    }
    return last_answer;
}

be_result be_route_large(const be_routing *routing, const be_gemm_call *call)
{
    const be_settings *settings = routing->settings;
    const double start = be_now_seconds();
    const bool wants_gpu = !settings->forced || settings->route == BE_ROUTE_GPU;
    const be_gpu_state state = wants_gpu ? be_shared_gpu_state() : BE_GPU_ABSENT;
    decision plan = {.routing = routing, .resources = be_resources_now(routing)};
    if (state > BE_GPU_READY)
        plan.resources.staging_threads = 0;
    plan.prediction = predict(routing->router, call, &plan.resources);

    be_result result = {0};
    result.outcome = settings->forced || settings->deterministic
                         ? route_by_rule(&plan, call, state)
                         : route_by_learning(&plan, call, state);
    result.seconds = be_now_seconds() - start;
    if (result.outcome == BE_WENT_SMALL || result.outcome == BE_WENT_GPU)
        result.saved_seconds = plan.choice.expected[BE_ROUTE_CPU] - result.seconds;
    return result;
}
