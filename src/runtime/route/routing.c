#include "runtime/route/routing.h"

#include "timing/clock.h"

#include <math.h>

static double seconds_between(int64_t start_nanoseconds, int64_t end_nanoseconds)
{
    const double seconds = (double)(end_nanoseconds - start_nanoseconds) * 1e-9;
    return fmax(seconds - be_this_process()->clock_seconds, 1e-9);
}

double be_seconds_since(int64_t start_nanoseconds)
{
    return seconds_between(start_nanoseconds, be_now_nanoseconds());
}

double be_end_host_work(const be_routing *routing, int64_t start_nanoseconds)
{
    const int64_t end = be_now_nanoseconds();
    *routing->program_floats = be_floats_hold();
    return seconds_between(start_nanoseconds, end);
}

double be_compute_on_host(const be_routing *routing, be_route route, const be_gemm_call *call)
{
    be_forwarded = be_mark_of(BE_GEMM, call->c);
    be_floats_set(*routing->program_floats);
    const int64_t start = be_now_nanoseconds();
    if (route == BE_ROUTE_SMALL || !routing->blas->routine)
        routing->router->kernels[call->type](call);
    else
        be_blas_call(routing->blas, call);
    be_forwarded = 0;
    return be_end_host_work(routing, start);
}

be_route be_begin_heat(be_heat *heat, be_route expected)
{
    be_lock_routers();
    heat->before = *heat->race;
    be_unlock_routers();
    return heat->route = heat->is_raced ? be_race_route(&heat->before, expected) : expected;
}

be_result be_end_heat(const be_heat *heat, const int64_t sizes[3], double seconds, double speed_up)
{
    const bool is_small = heat->route == BE_ROUTE_SMALL;
    const be_outcome outcome = is_small ? BE_WENT_SMALL : BE_WENT_CPU;
    const double work = (double)(sizes[0] * sizes[1] * sizes[2]);
    be_lock_routers();
    if (heat->is_raced)
        be_race_record(heat->race, heat->route, seconds, work);
    /* A row is settled by a call that took the winner's route. */
    const bool is_settled = !heat->is_raced || (heat->before.settled && heat->race->settled);
    const uint8_t settled_row = is_settled ? (uint8_t)be_row_for(sizes, outcome) : 0;
    if (*heat->row != settled_row)
        *heat->row = settled_row;
    be_unlock_routers();
    return (be_result){outcome, seconds,
                       be_race_saving(&heat->before, heat->route, work, seconds, speed_up)};
}

be_result be_conclude_large(const be_routing *routing, const be_choice *choice, be_outcome outcome,
                            be_call_times times)
{
    const be_settings *settings = routing->settings;
    be_result result = {outcome, .seconds = times.seconds};
    times.route = be_route_of(outcome);
    if (settings->forced || settings->deterministic) {
        /* A rule gives all the calls of a kind one route, so there is nothing to compare. */
        if (times.route != BE_ROUTE_CPU)
            result.saved.predicted = choice->expected[BE_ROUTE_CPU] - times.seconds;
        return result;
    }
    be_lock_routers();
    result.saved = be_learn_saving(&routing->router->learner, choice, times);
    be_unlock_routers();
    if (times.route == BE_ROUTE_CPU) {
        be_book_overhead(-result.saved.measured);
        result.saved.measured = 0;
    }
    return result;
}

be_gpu_state be_gather_resources(const be_routing *routing, be_resources *resources)
{
    const be_settings *settings = routing->settings;
    const bool wants_gpu = !settings->forced || be_uses_gpu(settings->route);
    const be_gpu_state state = wants_gpu ? be_shared_gpu_state() : BE_GPU_ABSENT;
    *resources =
        be_resources_now(&routing->router->blas, settings->threads, settings->device_bytes);
    if (state > BE_GPU_READY)
        resources->staging_threads = 0;
    return state;
}

bool be_buy_start(be_router *router, const be_choice *choice)
{
    const double start_seconds = router->profile.machine.gpu.start_seconds;
    const bool is_due = be_start_is_due(&router->learner, choice, start_seconds);
    if (is_due)
        be_note_start(&router->learner, start_seconds);
    return is_due;
}

be_outcome be_outcome_without(be_gpu_state state)
{
    static const be_outcome outcomes[] = {
        [BE_GPU_COLD] = BE_STAYED_NOT_STARTED, [BE_GPU_STARTING] = BE_STAYED_STARTING,
        [BE_GPU_READY] = BE_STAYED_BUSY,       [BE_GPU_ABSENT] = BE_STAYED_NO_GPU,
        [BE_GPU_FAILED] = BE_STAYED_FAULT,     [BE_GPU_FORKED] = BE_STAYED_FORKED};
    return outcomes[state];
}

_Thread_local be_outcome be_why_shunned;

be_outcome be_outcome_of_failure(be_status status)
{
    return status == BE_ERROR_MEMORY  ? BE_STAYED_NO_MEMORY
           : status == BE_ERROR_INPUT ? BE_STAYED_DECLINED
           : be_shuns_gpu             ? be_why_shunned
                                      : be_outcome_without(be_shared_gpu_state());
}

be_outcome be_why_not_gpu(const be_choice *choice, const be_prediction *prediction,
                          be_gpu_state state)
{
    const double *expected = choice->expected;
    if (state > BE_GPU_READY)
        return be_outcome_without(state);
    if (isinf(expected[BE_ROUTE_GPU]))
        return BE_STAYED_NO_MEMORY;
    if (be_uses_gpu(be_fastest_route(expected)))
        return state == BE_GPU_READY ? BE_STAYED_TRIAL : be_outcome_without(state);
    return prediction->compute_seconds > prediction->upload_seconds + prediction->download_seconds
               ? BE_STAYED_ARITHMETIC
               : BE_STAYED_COPIES;
}

void be_enter_result(be_account_place place, be_booking booking, bool is_settled)
{
    _Atomic uint64_t *counter =
        is_settled && be_my_counts ? be_counter_of(be_my_counts, place) : NULL;
    /* The quick way waits for this count to pass the sample. */
    booking.is_sample = counter && be_is_timed(place.family, *counter + 1);
    if (booking.is_sample)
        booking.is_first = ++*counter == 1;
    be_book(place, booking, booking.is_sample && be_is_sample(*counter));
}
