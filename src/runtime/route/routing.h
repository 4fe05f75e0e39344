/* What the files of the router share. */
#ifndef BE_RUNTIME_ROUTE_ROUTING_H
#define BE_RUNTIME_ROUTE_ROUTING_H

#include "base/floats.h"
#include "runtime/card/resources.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/route/router.h"

/* One call on its way. Our own arithmetic runs with traps off, and its flags are dropped. */
typedef struct {
    be_router *router;
    const be_blas_gemm *blas;
    const be_settings *settings;
    be_float_state *program_floats;
} be_routing;

typedef struct {
    be_outcome outcome;
    double seconds;
    be_saving saved;
} be_result;

/* Computes on the small route or the BLAS, in the program's floating-point state, and returns the
 * seconds that it took. */
double be_compute_on_host(const be_routing *routing, be_route route, const be_gemm_call *call);

/* Less what the clock itself adds. */
double be_seconds_since(int64_t start_nanoseconds);

/* Takes the floating-point state back from the program, and returns the seconds since `start`. */
double be_end_host_work(const be_routing *routing, int64_t start_nanoseconds);

/* One small call in the race of its cell, between the small kernels and the BLAS. */
typedef struct {
    be_race *race;
    _Atomic uint8_t *row;
    bool is_raced; /* if not, the cell takes the expected route at once */
    be_race before;
    be_route route;
} be_heat;

be_route be_begin_heat(be_heat *heat, be_route expected);

/* `speed_up` is the small kernels' by prediction, for as long as the BLAS has not run. */
be_result be_end_heat(const be_heat *heat, const int64_t sizes[3], double seconds, double speed_up);

/* What a large call may use, and the state of the card for it. */
be_gpu_state be_gather_resources(const be_routing *routing, be_resources *resources);

/* The result of a large call. `times` need not name the route. */
be_result be_conclude_large(const be_routing *routing, const be_choice *choice, be_outcome outcome,
                            be_call_times times);

/* Under be_lock_routers, with a cold card. Whether the start is due, and is now taken as paid. */
bool be_buy_start(be_router *router, const be_choice *choice);

be_outcome be_outcome_without(be_gpu_state state);
be_outcome be_outcome_of_failure(be_status status);
be_outcome be_why_not_gpu(const be_choice *choice, const be_prediction *prediction,
                          be_gpu_state state);

/* Enters a call in the ledger. `is_settled` says that others like it take the quick way. */
void be_enter_result(be_account_place place, be_booking booking, bool is_settled);

/* Computes a call that multiplies, and that is large or is forced to the GPU. */
be_result be_route_large_gemm(const be_routing *routing, const be_gemm_call *call);

/* While be_shuns_gpu is set: the reason of the outer call, which the calls that it makes share. */
extern _Thread_local be_outcome be_why_shunned;

#endif
