/* A small call runs in the race of its cell, between the small kernels and the program's library.
 */
#include "dispatch/decision.h"

#include "device/resources.h"
#include "dispatch/rehearsal.h"

#include <stdlib.h>

/* The small kernels' gain over the BLAS, for as long as that has not run. A program's is for the
 * middle of the cell, so that it does not matter which call comes first. */
static double predict_speed_up(const be_decision *decision, be_route *expected)
{
    const be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_gemm_args *product = &decision->product.first;
    if (!be_is_gemm(decision)) {
        *expected = decision->is_tiny_lapack || (product->n <= 32 && product->k <= 256)
                        ? BE_ROUTE_SMALL
                        : BE_ROUTE_CPU;
        return 1;
    }
    const be_gemm_args middle = be_gemm_plain(
        product->type, be_middle_of_band(dispatcher, product->m),
        be_middle_of_band(dispatcher, product->n), be_middle_of_band(dispatcher, product->k));
    be_resources resources = be_resources_now(&dispatcher->blas, 0, 0);
    resources.staging_threads = 0;
    const be_prediction prediction =
        decision->memo ? decision->prediction
                       : be_predict_gemm(&dispatcher->profile, &middle, &resources);
    *expected = be_fastest_on_host(prediction.seconds);
    return prediction.seconds[BE_ROUTE_CPU] / prediction.seconds[BE_ROUTE_SMALL];
}

/* Under be_lock. NULL if memory is short. */
static be_race *race_of(be_dispatcher *dispatcher, be_type type, unsigned cell)
{
    be_race **plane = &dispatcher->races[type][cell / BE_PLANE_CELLS];
    if (!*plane)
        *plane = calloc(BE_PLANE_CELLS, sizeof **plane);
    return *plane ? &(*plane)[cell % BE_PLANE_CELLS] : NULL;
}

/* False if the call has none. */
static bool find_cell(const be_decision *decision, unsigned *cell)
{
    const be_call *call = decision->request.call;
    const be_gemm_args *product = &decision->product.first;
    if (decision->is_tiny_lapack) {
        const be_lapack_args args = be_as_lapack(call);
        *cell = be_lapack_cell_of(&args);
    } else if (be_has_cell(product, !be_is_gemm(decision))) {
        *cell = be_cell_of(decision->request.dispatcher, product, !be_is_gemm(decision));
    } else {
        return false;
    }
    return true;
}

void be_run_small_call(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_settings *settings = dispatcher->settings;
    const be_call *call = decision->request.call;
    be_result *result = &decision->result;
    unsigned cell = 0;
    if (!find_cell(decision, &cell)) {
        result->seconds = be_run_on_host(decision, BE_ROUTE_CPU, call);
        result->is_settled = true;
        return;
    }
    be_route route = BE_ROUTE_CPU;
    const double speed_up = predict_speed_up(decision, &route);
    be_lock(dispatcher);
    be_race *race =
        settings->forced || settings->deterministic ? NULL : race_of(dispatcher, call->type, cell);
    const be_race before = race ? *race : (be_race){0};
    be_unlock(dispatcher);
    route = race ? be_race_route(&before, route) : settings->forced ? settings->route : route;

    int64_t volume[3];
    be_call_volume(call, volume);
    const double work = (double)(volume[0] * volume[1] * volume[2]);
    const be_outcome chosen = route == BE_ROUTE_SMALL ? BE_WENT_SMALL : BE_WENT_CPU;
    result->seconds = be_run_on_host(decision, route, call);
    result->outcome = decision->was_handed_back ? BE_WENT_CPU : chosen;
    result->saved =
        be_race_saving(&before, be_route_of(result->outcome), work, result->seconds, speed_up);

    be_lock(dispatcher);
    if (race && decision->was_handed_back)
        be_race_record_refusal(race);
    else if (race)
        be_race_record(race, route, result->seconds, work);
    /* A cell is settled by a call that took the winner's route. */
    result->is_settled = !race || (before.settled && race->settled);
    const uint8_t row = result->is_settled ? (uint8_t)be_row_for(volume, chosen) : 0;
    if (dispatcher->rows[call->type][cell] != row)
        dispatcher->rows[call->type][cell] = row;
    be_unlock(dispatcher);
    const int calls = decision->request.origin && be_is_gemm(decision)
                          ? be_race_rehearsal_calls(&before, work)
                          : 0;
    if (calls > 0)
        be_rehearse_tiny(decision, calls, race);
}
