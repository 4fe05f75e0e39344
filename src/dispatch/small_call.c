/* A small product runs in the race of its cell, between the small kernels and the BLAS. */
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
        *expected = product->n <= 32 && product->k <= 256 ? BE_ROUTE_SMALL : BE_ROUTE_CPU;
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

void be_run_small_call(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_settings *settings = dispatcher->settings;
    const be_gemm_args *product = &decision->product.first;
    const bool is_syrk = !be_is_gemm(decision);
    be_result *result = &decision->result;
    if (!be_has_cell(product, is_syrk)) {
        result->seconds = be_run_on_host(decision, BE_ROUTE_CPU, decision->request.call);
        result->is_settled = true;
        return;
    }
    const unsigned cell = be_cell_of(dispatcher, product, is_syrk);
    be_route route = BE_ROUTE_CPU;
    const double speed_up = predict_speed_up(decision, &route);
    be_lock(dispatcher);
    be_race *race = settings->forced || settings->deterministic
                        ? NULL
                        : race_of(dispatcher, product->type, cell);
    const be_race before = race ? *race : (be_race){0};
    be_unlock(dispatcher);
    route = race ? be_race_route(&before, route) : settings->forced ? settings->route : route;

    const double work = (double)(product->m * product->n * product->k);
    result->seconds = be_run_on_host(decision, route, decision->request.call);
    result->outcome = route == BE_ROUTE_SMALL ? BE_WENT_SMALL : BE_WENT_CPU;
    result->saved = be_race_saving(&before, route, work, result->seconds, speed_up);

    be_lock(dispatcher);
    if (race)
        be_race_record(race, route, result->seconds, work);
    /* A cell is settled by a call that took the winner's route. */
    result->is_settled = !race || (before.settled && race->settled);
    const uint8_t row =
        result->is_settled
            ? (uint8_t)be_row_for((const int64_t[]){product->m, product->n, product->k},
                                  result->outcome)
            : 0;
    if (dispatcher->rows[product->type][cell] != row)
        dispatcher->rows[product->type][cell] = row;
    be_unlock(dispatcher);
    const int calls =
        decision->request.origin && !is_syrk ? be_race_rehearsal_calls(&before, work) : 0;
    if (calls > 0)
        be_rehearse_tiny(decision, calls, race);
}
