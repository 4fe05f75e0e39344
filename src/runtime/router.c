#include "runtime/routing.h"

#include "runtime/idle.h"
#include "timing/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Finest where a BLAS changes from one method to the next. No band crosses a power of two, so all
 * the calls of a cell have one size class. */
static const int band_starts[BE_BAND_COUNT + 1] = {
    0,   1,    2,    4,    8,    16,    24,
    32,  48,   64,   96,   128,  192,   256,
    512, 1024, 2048, 4096, 8192, 16384, BE_TABLE_SIZE_LIMIT};

_Thread_local uintptr_t be_forwarded __attribute__((tls_model("initial-exec")));

be_router *be_router_create(const be_blas_info *blas)
{
    be_router *router = calloc(1, sizeof *router);
    if (!router)
        return NULL;
    for (int band = 1; band < BE_BAND_COUNT; band++)
        memset(router->bands + band_starts[band], band,
               (size_t)(band_starts[band + 1] - band_starts[band]));
    router->blas = *blas;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        router->kernels[type] = be_small_kernel(be_best_simd(), type);
    be_load_profile(blas->identity, &router->profile);
    return router;
}

double be_end_host_work(const be_routing *routing, int64_t start_nanoseconds)
{
    const int64_t end = be_now_nanoseconds();
    *routing->program_floats = be_floats_hold();
    return fmax((double)(end - start_nanoseconds) * 1e-9 - be_this_process()->clock_seconds, 1e-9);
}

double be_compute_on_host(const be_routing *routing, be_route route, const be_gemm_call *call)
{
    const uintptr_t outer = be_forwarded;
    be_forwarded = (uintptr_t)call->c + 1;
    be_floats_set(*routing->program_floats);
    const int64_t start = be_now_nanoseconds();
    if (route == BE_ROUTE_SMALL || !routing->blas->routine)
        routing->router->kernels[call->type](call);
    else
        be_blas_call(routing->blas, call);
    be_forwarded = outer;
    return be_end_host_work(routing, start);
}

static bool is_small(const be_gemm_call *call)
{
    return be_has_cell(call) &&
           be_log2((uint64_t)call->m) + be_log2((uint64_t)call->n) + be_log2((uint64_t)call->k) <
               BE_LARGE_OCTAVES;
}

static int64_t middle_of_band(const be_router *router, int64_t size)
{
    const int band = router->bands[size];
    return (band_starts[band] + band_starts[band + 1]) / 2;
}

/* For the middle of the call's cell, so that it does not matter which call comes first. */
static be_prediction predict_cell(const be_routing *routing, const be_gemm_call *call)
{
    const be_gemm_call middle = be_gemm_plain(call->type, middle_of_band(routing->router, call->m),
                                              middle_of_band(routing->router, call->n),
                                              middle_of_band(routing->router, call->k));
    be_resources resources = be_resources_now(&routing->router->blas, 0, 0);
    resources.staging_threads = 0;
    return be_predict(&routing->router->profile, &middle, &resources);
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
    be_lock_routers();
    if (heat->is_raced)
        be_race_record(heat->race, heat->route, seconds, (double)(sizes[0] * sizes[1] * sizes[2]));
    /* A row is settled by a call that took the winner's route. */
    const bool is_settled = !heat->is_raced || (heat->before.settled && heat->race->settled);
    const uint8_t settled_row = is_settled ? (uint8_t)be_row_for(sizes, outcome) : 0;
    if (*heat->row != settled_row)
        *heat->row = settled_row;
    be_unlock_routers();
    if (be_race_speed_up(&heat->before) > 0)
        speed_up = be_race_speed_up(&heat->before);
    return (be_result){outcome, seconds, is_small ? seconds * (speed_up - 1) : 0};
}

static be_result route_small(const be_routing *routing, const be_gemm_call *call)
{
    const be_settings *settings = routing->settings;
    const unsigned cell = be_cell_of(routing->router, call);
    be_heat heat = {
        &routing->router->races[call->type][cell], &routing->router->rows[call->type][cell],
        .is_raced = !settings->forced && !settings->deterministic && routing->blas->routine};
    const be_prediction prediction = predict_cell(routing, call);
    const be_route expected =
        settings->forced ? settings->route : be_fastest_route(prediction.seconds);
    const be_route route = be_begin_heat(&heat, routing->blas->routine ? expected : BE_ROUTE_SMALL);
    return be_end_heat(&heat, (const int64_t[]){call->m, call->n, call->k},
                       be_compute_on_host(routing, route, call),
                       prediction.seconds[BE_ROUTE_CPU] / prediction.seconds[BE_ROUTE_SMALL]);
}

static be_account_place place_of(const be_gemm_call *call, be_outcome outcome)
{
    return (be_account_place){BE_GEMM, call->type,
                              be_row_for((const int64_t[]){call->m, call->n, call->k}, outcome)};
}

static void enter(const be_routing *routing, const be_gemm_call *call, const be_result *result)
{
    const be_account_place place = place_of(call, result->outcome);
    const bool is_settled = place.row != 0 && be_settled_row(routing->router, call) == place.row;
    _Atomic uint64_t *counter =
        is_settled && be_my_counts ? be_counter_of(be_my_counts, place) : NULL;
    /* The quick way waits for this count to pass the sample. */
    const bool is_sample = counter && be_is_sample(*counter + 1);
    if (is_sample)
        ++*counter;
    be_book(place, (be_booking){result->seconds, result->saved_seconds, .is_sample = is_sample},
            is_sample);
}

void be_route_gemm(be_router *router, const be_blas_gemm *blas, const be_gemm_call *call)
{
    const int program_errno = errno;
    be_float_state program_floats = be_floats_hold();
    const be_settings *settings = &be_this_process()->settings;
    const be_routing routing = {router, blas, settings, &program_floats};
    const bool is_gpu_forced = settings->forced && be_uses_gpu(settings->route);
    be_claim_counts();
    be_shared_gpu_guard_exit();

    /* With alpha = 0 some builds of OpenBLAS still read A and B, and our kernels do not. */
    be_result result;
    if (!be_gemm_multiplies(call))
        result =
            (be_result){BE_STAYED_EMPTY, be_compute_on_host(&routing, BE_ROUTE_SMALL, call), 0};
    else if (is_small(call) && !is_gpu_forced)
        result = route_small(&routing, call);
    else
        result = be_route_large(&routing, call);
    enter(&routing, call, &result);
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
