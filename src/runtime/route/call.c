#include "runtime/route/call_routing.h"

#include "base/overlap.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/route/must_forward.h"
#include "timing/clock.h"

#include <errno.h>

double be_call_on_host(const be_routing *routing, const be_arrival *arrival, const be_call *part)
{
    be_floats_set(*routing->program_floats);
    const int64_t start = be_now_nanoseconds();
    if (part) {
        be_forwarded = be_mark_of(part->family, part->matrices[part->matrices[2] ? 2 : 1]);
        be_pass_call(&arrival->callee, part);
        be_forwarded = 0;
    } else {
        be_pass_on(&arrival->callee, arrival->words);
    }
    return be_end_host_work(routing, start);
}

static double syrk_on_host(const be_routing *routing, const be_arrival *arrival, be_route route,
                           const be_call *call)
{
    if (route != BE_ROUTE_SMALL)
        return be_call_on_host(routing, arrival, NULL);
    be_floats_set(*routing->program_floats);
    const int64_t start = be_now_nanoseconds();
    be_small_syrk(routing->router->kernels[call->type], call);
    return be_end_host_work(routing, start);
}

static be_result route_small_syrk(const be_routing *routing, const be_arrival *arrival,
                                  const be_call *call)
{
    be_router *router = routing->router;
    const be_settings *settings = routing->settings;
    const unsigned cell = be_syrk_cell_of(router, call->trans != 'N', call->n, call->k);
    be_heat heat = {&router->syrk_races[call->type][cell], &router->syrk_rows[call->type][cell],
                    .is_raced = !settings->forced && !settings->deterministic};
    const bool is_likely = call->n <= 32 && call->k <= 256;
    const be_route route = be_begin_heat(&heat, settings->forced ? settings->route
                                                : is_likely      ? BE_ROUTE_SMALL
                                                                 : BE_ROUTE_CPU);
    const double seconds = syrk_on_host(routing, arrival, route, call);
    return be_end_heat(&heat, (const int64_t[]){call->n, call->n, call->k}, seconds, 1);
}

static void route(const be_routing *routing, const be_arrival *arrival)
{
    const be_settings *settings = routing->settings;
    const be_call call = be_read_words(&arrival->callee, arrival->words);
    const bool is_watched = be_is_watched(call.family);
    int64_t volume[3];
    be_call_volume(&call, volume);
    if (!is_watched && !(be_call_is_valid(&call) && be_call_computes(&call))) {
        /* First, since an xerbla_ may never return. */
        be_book((be_account_place){call.family, call.type, be_row_for(volume, BE_STAYED_EMPTY)},
                (be_booking){0}, false);
        be_call_on_host(routing, arrival, NULL);
        return;
    }
    const bool is_gpu_forced = settings->forced && be_uses_gpu(settings->route) && !is_watched;
    const bool is_small = be_octaves_of(volume) < BE_LARGE_OCTAVES && !is_gpu_forced;
    const be_saving saved_before = be_nested_saved;
    be_result result = {.outcome = is_small ? BE_WENT_CPU : BE_STAYED_WATCHED};
    if (is_watched || (is_small && call.family != BE_SYRK) ||
        be_must_forward(routing, be_call_overlaps(&call), !is_small, &result.outcome) ||
        (is_small && !be_has_syrk_cell(call.n, call.k)))
        result.seconds = be_call_on_host(routing, arrival, NULL);
    else if (is_small)
        result = route_small_syrk(routing, arrival, &call);
    else
        result = be_route_large_call(routing, arrival, &call);
    be_enter_result((be_account_place){call.family, call.type, be_row_for(volume, result.outcome)},
                    (be_booking){result.seconds, result.saved,
                                 be_add_savings(be_nested_saved, -1, saved_before),
                                 .is_sample = false},
                    is_small && be_may_be_untimed(result.outcome));
}

void be_route_call(const be_arrival *arrival)
{
    const int program_errno = errno;
    be_float_state program_floats = be_floats_hold();
    be_claim_counts();
    route(&(be_routing){arrival->router, arrival->gemm, &be_this_process()->settings,
                        &program_floats},
          arrival);
    be_shared_gpu_guard_exit();
    be_floats_set(program_floats);
    errno = program_errno;
}
