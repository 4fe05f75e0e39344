#include "runtime/route/rehearsal.h"

#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

enum { TRIES = 3 };

_Thread_local bool be_is_rehearsing;

double be_rehearse(const be_routing *routing, be_route route, const be_gemm_call *call, int calls)
{
    be_small_gemm *kernel = routing->router->kernels[call->type];
    const uintptr_t outer = be_forwarded;
    const int64_t start = be_now_nanoseconds();
    if (route == BE_ROUTE_SMALL || !routing->blas->routine) {
        for (int i = 0; i < calls; i++)
            kernel(call);
    } else {
        for (int i = 0; i < calls; i++) {
            be_forwarded = be_mark_of(BE_GEMM, call->c);
            be_blas_call(routing->blas, call);
        }
    }
    be_forwarded = outer;
    return be_seconds_since(start) / calls;
}

void be_spot_check(const be_routing *routing, be_type type, const be_resources *resources,
                   const be_prediction *prediction)
{
    const double brief_seconds = 1e-3;
    be_router *router = routing->router;
    be_lock_routers();
    const bool is_due = be_claim_spot_check(&router->learner, type, prediction);
    be_unlock_routers();
    if (!is_due || !routing->blas->routine)
        return;
    const int64_t side = be_is_complex(type) ? 120 : 192;
    const int64_t bytes = side * side * be_element_bytes(type);
    char *scratch = calloc(2, (size_t)bytes);
    if (!scratch)
        return;
    /* Some libraries skip the work that a zero in B brings. */
    be_fill_random(type, scratch, side * side, 1);
    be_gemm_call call = be_gemm_plain(type, side, side, side);
    call.a = call.b = scratch;
    call.c = scratch + bytes;
    double least = be_rehearse(routing, BE_ROUTE_CPU, &call, 1);
    for (int i = 1; i < TRIES && least < brief_seconds; i++)
        least = fmin(least, be_rehearse(routing, BE_ROUTE_CPU, &call, 1));
    free(scratch);
    const double predicted = be_blas_seconds(&router->profile.blas, &call, resources->blas_threads);
    be_lock_routers();
    be_learn_spot_check(&router->learner, type, least / predicted);
    be_unlock_routers();
}

/* As the program calls it, but counted in `counts`. */
static double rehearse_entry(const be_routing *routing, const be_gemm_call *call, int calls,
                             be_counts *counts)
{
    const be_blas_gemm entry = {routing->blas->entry, .cblas = routing->blas->cblas};
    be_counts *const own_counts = be_my_counts;
    const uintptr_t outer = be_forwarded;
    be_my_counts = counts;
    be_forwarded = 0;
    be_is_rehearsing = true;
    const int64_t start = be_now_nanoseconds();
    for (int i = 0; i < calls; i++)
        be_blas_call(&entry, call);
    const double seconds = be_seconds_since(start);
    be_is_rehearsing = false;
    be_forwarded = outer;
    be_my_counts = own_counts;
    return seconds / calls;
}

void be_rehearse_tiny(const be_routing *routing, const be_gemm_call *call, int calls, be_race *race)
{
    const double start = be_now_seconds();
    be_gemm_call copy = *call;
    copy.ldc = copy.m;
    copy.c = calloc((size_t)(copy.m * copy.n), (size_t)be_element_bytes(copy.type));
    be_counts *counts = calloc(1, sizeof *counts);
    if (copy.c && counts) {
        double plain = INFINITY;
        double served = INFINITY;
        for (int i = 0; i < TRIES; i++)
            plain = fmin(plain, be_rehearse(routing, BE_ROUTE_CPU, &copy, calls));
        for (int i = 0; i < TRIES; i++)
            served = fmin(served, rehearse_entry(routing, &copy, calls, counts));
        be_lock_routers();
        be_race_record_rehearsal(race, plain - served);
        be_unlock_routers();
    }
    free(counts);
    free(copy.c);
    be_book_overhead(be_now_seconds() - start);
}
