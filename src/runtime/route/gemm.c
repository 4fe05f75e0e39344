/* The route of a product that has not left by the quick way. */
#include "runtime/route/must_forward.h"

#include "base/overlap.h"
#include "runtime/card/idle.h"
#include "runtime/route/rehearsal.h"

#include <errno.h>

static bool is_small(const be_gemm_call *call)
{
    return be_has_cell(call) &&
           be_log2((uint64_t)call->m) + be_log2((uint64_t)call->n) + be_log2((uint64_t)call->k) <
               BE_LARGE_OCTAVES;
}

/* For the middle of the call's cell, so that it does not matter which call comes first. */
static be_prediction predict_cell(const be_routing *routing, const be_gemm_call *call)
{
    const be_gemm_call middle = be_gemm_plain(
        call->type, be_middle_of_band(routing->router, call->m),
        be_middle_of_band(routing->router, call->n), be_middle_of_band(routing->router, call->k));
    be_resources resources = be_resources_now(&routing->router->blas, 0, 0);
    resources.staging_threads = 0;
    return be_predict(&routing->router->profile, &middle, &resources);
}

static be_result route_small(const be_routing *routing, const be_gemm_call *call)
{
    const be_settings *settings = routing->settings;
    const unsigned cell = be_cell_of(routing->router, call);
    be_heat heat = {&routing->router->races[call->type][cell],
                    &routing->router->rows[call->type][cell],
                    .is_raced = !settings->forced && !settings->deterministic};
    const be_prediction prediction = predict_cell(routing, call);
    const be_route expected =
        settings->forced ? settings->route : be_fastest_route(prediction.seconds);
    const be_route route = be_begin_heat(&heat, expected);
    const be_result result =
        be_end_heat(&heat, (const int64_t[]){call->m, call->n, call->k},
                    be_compute_on_host(routing, route, call),
                    prediction.seconds[BE_ROUTE_CPU] / prediction.seconds[BE_ROUTE_SMALL]);
    const int calls = be_race_rehearsal_calls(&heat.before, (double)(call->m * call->n * call->k));
    if (calls > 0)
        be_rehearse_tiny(routing, call, calls, heat.race);
    return result;
}

static be_account_place place_of(const be_gemm_call *call, be_outcome outcome)
{
    return (be_account_place){BE_GEMM, call->type,
                              be_row_for((const int64_t[]){call->m, call->n, call->k}, outcome)};
}

void be_route_gemm(be_router *router, const be_blas_gemm *blas, const be_gemm_call *call)
{
    if (be_is_rehearsing) {
        router->kernels[call->type](call);
        return;
    }
    const int program_errno = errno;
    be_float_state program_floats = be_floats_hold();
    const be_settings *settings = &be_this_process()->settings;
    const be_routing routing = {router, blas, settings, &program_floats};
    const bool is_gpu_forced = settings->forced && be_uses_gpu(settings->route);
    be_claim_counts();

    const bool multiplies = be_gemm_multiplies(call);
    const bool may_use_gpu = multiplies && (is_gpu_forced || !is_small(call));
    be_result result = {0};
    if (be_must_forward(&routing, multiplies && be_gemm_overlaps(call), may_use_gpu,
                        &result.outcome))
        result.seconds = be_compute_on_host(&routing, BE_ROUTE_CPU, call);
    else if (may_use_gpu)
        result = be_route_large_gemm(&routing, call);
    else if (multiplies)
        result = route_small(&routing, call);
    else /* With alpha = 0 some builds of OpenBLAS still read A and B, and our kernels do not. */
        result = (be_result){BE_STAYED_EMPTY,
                             .seconds = be_compute_on_host(&routing, BE_ROUTE_SMALL, call)};
    const be_account_place place = place_of(call, result.outcome);
    const bool is_in_mode = result.outcome > BE_WENT_CPU && be_may_be_untimed(result.outcome);
    be_enter_result(place, (be_booking){result.seconds, .saved = result.saved},
                    multiplies && is_small(call) &&
                        (is_in_mode || be_settled_row(router, call) == place.row));
    be_shared_gpu_guard_exit();
    be_release_when_idle();

    be_floats_set(program_floats);
    errno = program_errno;
}

void be_count_bad_call(const be_gemm_call *call)
{
    const int program_errno = errno;
    const be_float_state program_floats = be_floats_hold();
    be_claim_counts();
    be_book(place_of(call, BE_STAYED_EMPTY), (be_booking){0}, false);
    be_floats_set(program_floats);
    errno = program_errno;
}
