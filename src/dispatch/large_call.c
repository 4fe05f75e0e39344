/* Chooses the route of a call that is worth a prediction, and learns from its time. */
#include "dispatch/decision.h"

#include "backend/worker/address.h"
#include "dispatch/rehearsal.h"
#include "dispatch/twin.h"
#include "timing/clock.h"

#include <math.h>

/* A worker that is up has a place for another process within this time. */
static const double joining_seconds = 0.02;

static double gain_on(const be_decision *decision, be_route route)
{
    const be_choice *choice = &decision->choice;
    return choice->expected[choice->best_on_host] - choice->expected[route];
}

static void choose(be_decision *decision, unsigned routes)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    do {
        be_lock(dispatcher);
        decision->choice = be_choose(&dispatcher->learner, decision->request.call,
                                     &decision->resources, &decision->prediction, routes);
        be_unlock(dispatcher);
    } while (be_rule_out_substitute(decision, decision->choice.route));
}

/* The worker starts on idle cores alone, so a program that has none waits for it, once it has lost
 * as much as that is likely to take. Under `run`, half of the start is over on average. */
static double patience_for_start(be_decision *decision, double gain)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const double start_seconds = be_start_seconds(&dispatcher->profile.machine.gpu);
    be_lock(dispatcher);
    const bool is_due =
        be_forgo(&dispatcher->learner, gain, start_seconds / (be_is_in_job() ? 2 : 1));
    const double forgone = dispatcher->learner.forgone_seconds;
    dispatcher->learner.forgone_seconds = is_due ? 0 : forgone;
    be_unlock(dispatcher);
    return is_due                           ? 2 * forgone
           : decision->state == BE_GPU_COLD ? fmin(gain + forgone, joining_seconds)
                                            : 0;
}

static void await_start(const be_dispatcher *dispatcher, double patience_seconds)
{
    if (dispatcher->is_twin) {
        be_twin_await_gpu(patience_seconds);
        return;
    }
    be_shared_gpu_start_soon();
    be_shared_gpu_await(patience_seconds);
}

/* A routine may use the GPU once that would have saved as much as its first call there costs. */
unsigned be_choose_for_program(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_call *call = decision->request.call;
    be_lock(dispatcher);
    bool has_paid = dispatcher->learner.has_paid[call->routine][call->type];
    be_unlock(dispatcher);
    const bool is_open = has_paid && decision->state == BE_GPU_READY;
    choose(decision, is_open ? BE_ALL_ROUTES : BE_HOST_ROUTES);
    const unsigned due = be_due_mirrors(decision);
    if (is_open || decision->state > BE_GPU_READY)
        return is_open ? due : 0;
    const double price = be_first_use_seconds(&dispatcher->profile.machine.gpu, call->routine,
                                              decision->state == BE_GPU_READY);
    be_lock(dispatcher);
    has_paid = be_first_use_is_due(&dispatcher->learner, &decision->choice,
                                   decision->reuse.saving_seconds, price);
    be_unlock(dispatcher);
    if (!has_paid) {
        decision->state = BE_GPU_COLD;
        return 0;
    }
    if (decision->state < BE_GPU_READY) {
        const double gain = fmax(gain_on(decision, BE_ROUTE_GPU), decision->reuse.saving_seconds);
        await_start(dispatcher, patience_for_start(decision, gain));
        be_forecast(decision);
    }
    if (decision->state != BE_GPU_READY)
        return 0;
    choose(decision, BE_ALL_ROUTES);
    return due;
}

/* Buffers that are on the host stay there, but the GPU may take a share of a product. */
static unsigned routes_for_buffers(be_decision *decision)
{
    const be_request *request = &decision->request;
    const double *seconds = decision->prediction.seconds;
    const bool may_share =
        be_fastest_route(seconds) == BE_ROUTE_HYBRID &&
        be_pin_of(request->call, request->buffers) == BE_ANYWHERE &&
        be_wish_for_gpu(decision, fmax(decision->memo->host_seconds - seconds[BE_ROUTE_HYBRID], 0));
    return BE_HOST_ROUTES | (may_share ? 1 << BE_ROUTE_HYBRID : 0);
}

static be_outcome why_not_gpu(const be_decision *decision)
{
    const double *expected = decision->choice.expected;
    const be_prediction *prediction = &decision->prediction;
    if (decision->state > BE_GPU_READY)
        return be_outcome_without(decision->state);
    if (isinf(expected[BE_ROUTE_GPU]))
        return isinf(prediction->compute_seconds) ? BE_STAYED_DECLINED : BE_STAYED_NO_MEMORY;
    if (be_uses_gpu(be_fastest_route(expected)))
        return decision->state == BE_GPU_READY ? BE_STAYED_TRIAL
                                               : be_outcome_without(decision->state);
    return prediction->compute_seconds > prediction->upload_seconds + prediction->download_seconds
               ? BE_STAYED_ARITHMETIC
               : BE_STAYED_COPIES;
}

/* After a failure the learner hears of both drivers' times, and so leaves the substitute alone. */
static double try_substitute(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const double start = be_now_seconds();
    decision->result.outcome = BE_WENT_SUBSTITUTE;
    if (!be_run_substitute(decision)) {
        decision->result.outcome = BE_STAYED_FAILED_SUBSTITUTE;
        const double seconds = be_run_on_host(decision, BE_ROUTE_CPU, decision->request.call);
        be_lock(dispatcher);
        if (decision->choice.key)
            be_learn(&dispatcher->learner, &decision->choice, BE_ROUTE_CPU, seconds);
        be_unlock(dispatcher);
    }
    return be_now_seconds() - start;
}

/* Returns the seconds, less any wait for the GPU. */
static double take_route(be_decision *decision, be_route route, unsigned due_mirrors,
                         double patience_seconds)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    be_outcome *outcome = &decision->result.outcome;
    if (route == BE_ROUTE_SUBSTITUTE)
        return try_substitute(decision);
    if (!be_uses_gpu(route)) {
        *outcome = route == BE_ROUTE_SMALL        ? BE_WENT_SMALL
                   : decision->needs_own_driver   ? BE_STAYED_ACCURATE
                   : dispatcher->settings->forced ? BE_STAYED_FORCED
                                                  : why_not_gpu(decision);
        return be_run_on_host(decision, route, decision->request.call);
    }
    const double start = be_now_seconds();
    be_sharing sharing = {0};
    if (route == BE_ROUTE_GPU)
        be_plan_reuse(decision, due_mirrors);
    *outcome = route == BE_ROUTE_GPU
                   ? be_run_on_gpu(decision, decision->request.call, patience_seconds)
                   : be_run_on_both(decision, patience_seconds, &sharing);
    const double seconds = be_now_seconds() - start - decision->waited_seconds;
    be_lock(dispatcher);
    if (*outcome == BE_WENT_HYBRID && !dispatcher->settings->deterministic)
        be_learn_split(&dispatcher->learner, &decision->choice, sharing.even_share);
    be_unlock(dispatcher);
    return seconds;
}

static void route_by_learning(be_decision *decision, be_call_times *times)
{
    const be_request *request = &decision->request;
    const be_choice *choice = &decision->choice;
    unsigned due = 0;
    if (request->buffers) {
        choose(decision, routes_for_buffers(decision));
    } else {
        be_spot_check(decision);
        due = be_choose_for_program(decision);
    }
    /* This call pays for the later ones, and its time says nothing about theirs. */
    if (due) {
        take_route(decision, BE_ROUTE_GPU, due, gain_on(decision, BE_ROUTE_GPU));
        return;
    }
    const double seconds = take_route(decision, choice->route, 0, gain_on(decision, choice->route));
    const be_outcome outcome = decision->result.outcome;
    times->is_disturbed = decision->state == BE_GPU_STARTING;
    times->blas_seconds = choice->route == BE_ROUTE_CPU ? seconds : 0;
    /* Problems that the GPU declines cost both sides' time, and so teach it to leave them alone. */
    if (decision->result.status != BE_OK || decision->reuse.is_surprise ||
        (be_route_of(outcome) != choice->route && !be_was_refused(outcome)))
        return;
    be_lock(request->dispatcher);
    be_learn(&request->dispatcher->learner, choice, choice->route, seconds);
    be_unlock(request->dispatcher);
    if (choice->probe_seconds > 0 && be_is_gemm(decision) && request->call->batch == 1)
        be_probe_other_route(decision);
    else if (outcome == BE_WENT_GPU && be_is_gemm(decision) && request->origin)
        be_time_slice(decision, seconds);
}

static be_route rule_for(be_decision *decision)
{
    const be_settings *settings = decision->request.dispatcher->settings;
    const double *seconds = decision->prediction.seconds;
    be_rule_out_substitute(decision,
                           settings->forced ? settings->route : be_fastest_route(seconds));
    decision->choice =
        (be_choice){.best_on_host = settings->forced ? BE_ROUTE_CPU : be_fastest_on_host(seconds)};
    memcpy(decision->choice.expected, seconds, sizeof decision->choice.expected);
    const be_route route = settings->forced ? settings->route : be_fastest_route(seconds);
    if (route == BE_ROUTE_SUBSTITUTE)
        return isinf(seconds[route]) ? BE_ROUTE_CPU : route;
    return be_is_gemm(decision) ? route : be_uses_gpu(route) ? BE_ROUTE_GPU : BE_ROUTE_CPU;
}

/* A forced route follows what it has seen of its own split, and of nothing else. */
static void recall_split(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    be_split split = decision->prediction.split;
    if (isinf(decision->prediction.seconds[BE_ROUTE_HYBRID]))
        split =
            be_predict_split(&dispatcher->profile, &decision->product.first, &decision->resources);
    if (dispatcher->settings->deterministic)
        split.rounds = 1;
    be_lock(dispatcher);
    be_recall_split(&dispatcher->learner, decision->request.call, &decision->resources, &split,
                    &decision->choice);
    be_unlock(dispatcher);
}

/* Nothing that has been timed, and nothing that another thread does, may change the route. */
static void route_by_rule(be_decision *decision)
{
    if (be_uses_gpu(rule_for(decision)))
        be_shared_gpu_start_now();
    const be_route route = rule_for(decision);
    if (route == BE_ROUTE_HYBRID)
        recall_split(decision);
    take_route(decision, route, route == BE_ROUTE_GPU ? be_due_mirrors(decision) : 0, INFINITY);
}

static be_saving saving_of(const be_decision *decision, be_call_times times, bool is_by_rule)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    /* A rule gives all the calls of a kind one route, so there is nothing to compare. */
    if (is_by_rule)
        return (be_saving){.predicted =
                               times.route == BE_ROUTE_CPU
                                   ? 0
                                   : decision->choice.expected[BE_ROUTE_CPU] - times.seconds};
    be_lock(dispatcher);
    be_saving saved = be_learn_saving(&dispatcher->learner, &decision->choice, times);
    be_unlock(dispatcher);
    if (times.route == BE_ROUTE_CPU) {
        be_book_overhead(-saved.measured);
        saved.measured = 0;
    }
    return saved;
}

void be_run_large_call(be_decision *decision)
{
    const be_request *request = &decision->request;
    const be_settings *settings = request->dispatcher->settings;
    const bool is_by_rule = settings->forced || settings->deterministic;
    const double start = request->origin ? be_now_seconds() : 0;
    be_call_times times = {0};
    be_sight_operands(decision);
    if (is_by_rule)
        route_by_rule(decision);
    else
        route_by_learning(decision, &times);
    if (request->origin) {
        times.route = be_route_of(decision->result.outcome);
        decision->result.seconds = times.seconds = be_now_seconds() - start;
        decision->result.saved = saving_of(decision, times, is_by_rule);
    }
}
