/* The route of a call, other than GEMM, that is worth a prediction. */
#include "runtime/route/call_routing.h"

#include "model/predict_call.h"
#include "runtime/card/idle.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/route/rehearsal.h"
#include "timing/clock.h"

#include <math.h>

/* To load cuSOLVER and its first kernels. It is bought by the same rule as the GPU's start. */
static const double solver_seconds = 0.25;
static double forgone_without_solver; /* under be_lock_routers */

typedef struct {
    const be_routing *routing;
    const be_arrival *arrival;
    const be_call *call;
    be_resources resources;
    be_prediction prediction;
    be_choice choice;
    be_call_times times;
} decision;

static double gain_of(const decision *plan)
{
    return plan->choice.expected[BE_ROUTE_CPU] - plan->choice.expected[BE_ROUTE_GPU];
}

/* Under be_lock_routers. */
static void choose(decision *plan, bool gpu_on_offer)
{
    const be_call *call = plan->call;
    int64_t volume[3];
    be_call_volume(call, volume);
    be_gemm_call alike = be_gemm_plain(call->type, volume[0], volume[1], volume[2]);
    alike.op_a = call->jobz == 'V' || call->side == 'R' ? BE_OP_TRANSPOSE : BE_OP_NONE;
    plan->choice = be_choose_for(&plan->routing->router->learner, call->family, &alike,
                                 &plan->resources, &plan->prediction, gpu_on_offer);
}

/* Starts what the savings forgone have paid for. A call that pays for it all alone waits for that,
 * since it cannot move to the card half-way. Returns the state of the card for this call. */
static be_gpu_state choose_and_prepare(decision *plan, be_gpu_state state)
{
    be_router *router = plan->routing->router;
    const bool lacks_solver = be_is_lapack(plan->call->family) && !be_shared_gpu_has_solver();
    be_lock_routers();
    choose(plan, state == BE_GPU_READY && !lacks_solver);
    const double gain = gain_of(plan);
    const bool should_start = state == BE_GPU_COLD && be_buy_start(router, &plan->choice);
    forgone_without_solver += lacks_solver ? fmax(gain, 0) : 0;
    const bool should_load = lacks_solver && gain > 0 && forgone_without_solver >= solver_seconds;
    be_unlock_routers();
    if (state > BE_GPU_READY || (state == BE_GPU_READY && !lacks_solver))
        return state;
    if (gain > router->profile.machine.gpu.start_seconds + (lacks_solver ? solver_seconds : 0))
        be_shared_gpu_start_now();
    else if (should_start)
        be_shared_gpu_start_soon();
    state = be_shared_gpu_state();
    if (state != BE_GPU_READY)
        return state;
    if (lacks_solver && !(should_load && be_shared_gpu_load_solver()))
        return should_load ? BE_GPU_ABSENT : BE_GPU_COLD;
    be_lock_routers();
    choose(plan, true);
    be_unlock_routers();
    return state;
}

static be_outcome route_by_learning(decision *plan, be_gpu_state state)
{
    be_spot_check(plan->routing, plan->call->type, &plan->resources, &plan->prediction);
    state = choose_and_prepare(plan, state);
    plan->times.is_disturbed = state == BE_GPU_STARTING;
    const be_choice *choice = &plan->choice;
    be_outcome outcome = be_why_not_gpu(choice, &plan->prediction, state);
    const double start = be_now_seconds();
    if (choice->route == BE_ROUTE_GPU)
        outcome = be_call_on_gpu(plan->routing, plan->arrival, plan->call, plan->resources,
                                 gain_of(plan));
    else
        plan->times.blas_seconds = be_call_on_host(plan->routing, plan->arrival, NULL);
    /* Problems that the card declines cost both sides' time, and so teach it to leave them alone.
     */
    if (choice->route != BE_ROUTE_GPU || outcome == BE_WENT_GPU || be_was_refused(outcome)) {
        const double seconds = be_now_seconds() - start;
        be_lock_routers();
        be_learn(&plan->routing->router->learner, choice, choice->route, seconds);
        be_unlock_routers();
    }
    return outcome;
}

static be_outcome route_by_rule(decision *plan, be_gpu_state state)
{
    const be_settings *settings = plan->routing->settings;
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        plan->choice.expected[route] = plan->prediction.seconds[route];
    be_outcome outcome = settings->forced ? BE_STAYED_FORCED
                                          : be_why_not_gpu(&plan->choice, &plan->prediction, state);
    if (be_uses_gpu(settings->forced ? settings->route
                                     : be_fastest_route(plan->prediction.seconds))) {
        be_shared_gpu_start_now();
        state = be_shared_gpu_state();
        if (state == BE_GPU_READY &&
            (!be_is_lapack(plan->call->family) || be_shared_gpu_load_solver()))
            return be_call_on_gpu(plan->routing, plan->arrival, plan->call, plan->resources,
                                  INFINITY);
        outcome = be_outcome_without(state == BE_GPU_READY ? BE_GPU_ABSENT : state);
    }
    be_call_on_host(plan->routing, plan->arrival, NULL);
    return outcome;
}

be_result be_route_large_call(const be_routing *routing, const be_arrival *arrival,
                              const be_call *call)
{
    const be_settings *settings = routing->settings;
    const double start = be_now_seconds();
    decision plan = {.routing = routing, .arrival = arrival, .call = call};
    const be_gpu_state state = be_gather_resources(routing, &plan.resources);
    /* Pivots of the wrong width would be garbage, or overrun their array. */
    if (be_is_lapack(call->family) && !arrival->knows_width)
        return (be_result){BE_STAYED_DECLINED, .seconds = be_call_on_host(routing, arrival, NULL)};
    be_make_way_for_exit();
    plan.prediction = be_predict_call(&routing->router->profile, call, &plan.resources);
    const be_outcome outcome = settings->forced || settings->deterministic
                                   ? route_by_rule(&plan, state)
                                   : route_by_learning(&plan, state);
    plan.times.seconds = be_now_seconds() - start;
    be_release_when_idle();
    return be_conclude_large(routing, &plan.choice, outcome, plan.times);
}
