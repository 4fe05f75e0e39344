#include "dispatch/rehearsal.h"

#include "backend/cpu/kernels/kernels.h"
#include "dispatch/forward.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

enum { TRIES = 3 };

_Thread_local bool be_is_rehearsing;

static const be_blas_gemm *gemm_of(const be_decision *decision)
{
    const be_request *request = &decision->request;
    return request->origin ? request->origin->gemm : &be_system_blas()->gemm[request->call->type];
}

/* The time of one of `calls` products in a row, on the small route or the BLAS. */
static double rehearse(const be_decision *decision, be_route route, const be_gemm_args *call,
                       int calls)
{
    const be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_blas_gemm *gemm = gemm_of(decision);
    be_small_gemm *kernel = dispatcher->kernels[call->type];
    const uintptr_t outer = be_forwarded;
    const int64_t start = be_now_nanoseconds();
    if (route == BE_ROUTE_SMALL || !gemm->function ||
        (!decision->request.origin && (call->lda | call->ldb) > INT32_MAX)) {
        for (int i = 0; i < calls; i++)
            kernel(call);
    } else {
        for (int i = 0; i < calls; i++) {
            be_forwarded = be_mark_of(BE_GEMM, false, call->c);
            be_blas_call(gemm, call);
        }
    }
    be_forwarded = outer;
    return be_seconds_since(dispatcher, start) / calls;
}

void be_spot_check(const be_decision *decision)
{
    const double brief_seconds = 1e-3;
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_type type = decision->request.call->type;
    be_lock(dispatcher);
    const bool is_due = be_claim_spot_check(&dispatcher->learner, type, &decision->prediction);
    be_unlock(dispatcher);
    if (!is_due || !gemm_of(decision)->function)
        return;
    /* A larger one would wake the threads of OpenBLAS, which then spin beside our own. */
    const int64_t side = be_is_complex(type) ? 30 : 60;
    const int64_t bytes = side * side * be_element_bytes(type);
    char *scratch = calloc(2, (size_t)bytes);
    if (!scratch)
        return;
    /* Some libraries skip the work that a zero in B brings. */
    be_fill_random(type, scratch, side * side, 1);
    be_gemm_args call = be_gemm_plain(type, side, side, side);
    call.a = call.b = scratch;
    call.c = scratch + bytes;
    double least = rehearse(decision, BE_ROUTE_CPU, &call, 1);
    for (int i = 1; i < TRIES && least < brief_seconds; i++)
        least = fmin(least, rehearse(decision, BE_ROUTE_CPU, &call, 1));
    free(scratch);
    const double predicted = be_blas_seconds(&dispatcher->profile.blas, &call, 1);
    be_lock(dispatcher);
    be_learn_spot_check(&dispatcher->learner, type, least / predicted);
    be_unlock(dispatcher);
}

/* NaN if the GPU was not to be had. */
static double time_probe(be_decision *decision, const be_gemm_args *probe)
{
    if (decision->choice.probe != BE_ROUTE_GPU)
        return rehearse(decision, decision->choice.probe, probe, 1);
    const be_call call = be_gemm_call(probe);
    const double start = be_now_seconds();
    return be_try_gpu(decision, &call, 0) == BE_OK ? be_now_seconds() - start : NAN;
}

void be_probe_other_route(be_decision *decision)
{
    be_dispatcher *dispatcher = decision->request.dispatcher;
    decision->resources.pinned &= ~(unsigned)BE_PINNED_C;
    be_gemm_args probe = decision->product.first;
    const double predicted =
        be_shrink_probe(&dispatcher->profile, &decision->resources, &decision->choice, &probe);
    if (predicted == 0)
        return;
    const double start = be_now_seconds();
    probe.beta = be_zero();
    probe.ldc = probe.m;
    probe.c = malloc((size_t)(probe.m * probe.n * be_element_bytes(probe.type)));
    double seconds = NAN;
    for (int run = 0; probe.c && run < 2; run++)
        seconds = time_probe(decision, &probe);
    free(probe.c);
    if (isnan(seconds))
        return;
    be_lock(dispatcher);
    be_learn_probe(&dispatcher->learner, &decision->choice, seconds / predicted,
                   be_now_seconds() - start);
    be_unlock(dispatcher);
}

void be_time_slice(const be_decision *decision, double gpu_seconds)
{
    if (!gemm_of(decision)->function || decision->request.call->batch > 1)
        return;
    be_dispatcher *dispatcher = decision->request.dispatcher;
    const be_choice *choice = &decision->choice;
    const be_gemm_args *whole = &decision->product.first;
    const double seconds = choice->expected[BE_ROUTE_CPU];
    const be_slice corner = be_slice_of(whole, seconds);
    const double price = 2 * fmax(corner.share * seconds, BE_SLICE_SECONDS);
    const double elapsed = be_now_seconds() - dispatcher->created_seconds;
    be_lock(dispatcher);
    const bool is_due = be_slice_is_due(&dispatcher->learner, choice, gpu_seconds, price, elapsed);
    be_unlock(dispatcher);
    if (!is_due)
        return;
    be_gemm_args slice = be_gemm_part(whole, (be_range){0, corner.m}, (be_range){0, corner.n},
                                      (be_range){0, corner.k});
    slice.beta = be_zero();
    slice.ldc = slice.m;
    slice.c = malloc((size_t)(slice.m * slice.n * be_element_bytes(slice.type)));
    /* The first wakes the threads. */
    for (int run = 0; slice.c && run < 2; run++) {
        const double taken = rehearse(decision, BE_ROUTE_CPU, &slice, 1);
        be_lock(dispatcher);
        be_learn_slice(&dispatcher->learner, choice, corner.share, taken);
        be_unlock(dispatcher);
    }
    free(slice.c);
}

/* As the program calls it, but counted in `counts`. */
static double rehearse_entry(const be_decision *decision, const be_gemm_args *call, int calls,
                             be_counts *counts)
{
    const be_blas_gemm entry = {gemm_of(decision)->entry, .cblas = gemm_of(decision)->cblas};
    be_counts *const own_counts = be_my_counts;
    const uintptr_t outer = be_forwarded;
    be_my_counts = counts;
    be_forwarded = 0;
    be_is_rehearsing = true;
    const int64_t start = be_now_nanoseconds();
    for (int i = 0; i < calls; i++)
        be_blas_call(&entry, call);
    const double seconds = be_seconds_since(decision->request.dispatcher, start);
    be_is_rehearsing = false;
    be_forwarded = outer;
    be_my_counts = own_counts;
    return seconds / calls;
}

void be_rehearse_tiny(const be_decision *decision, int calls, be_race *race)
{
    const be_dispatcher *dispatcher = decision->request.dispatcher;
    const double start = be_now_seconds();
    be_gemm_args copy = decision->product.first;
    copy.ldc = copy.m;
    copy.c = calloc((size_t)(copy.m * copy.n), (size_t)be_element_bytes(copy.type));
    be_counts *counts = calloc(1, sizeof *counts);
    if (copy.c && counts) {
        double plain = INFINITY;
        double served = INFINITY;
        for (int i = 0; i < TRIES; i++)
            plain = fmin(plain, rehearse(decision, BE_ROUTE_CPU, &copy, calls));
        for (int i = 0; i < TRIES; i++)
            served = fmin(served, rehearse_entry(decision, &copy, calls, counts));
        be_lock(dispatcher);
        be_race_record_rehearsal(race, plain - served);
        be_unlock(dispatcher);
    }
    free(counts);
    free(copy.c);
    be_book_overhead(be_now_seconds() - start);
}
