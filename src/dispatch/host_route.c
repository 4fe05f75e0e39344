/* The CPU route and the small route. */
#include "dispatch/decision.h"

#include "backend/cpu/kernels/kernels.h"
#include "dispatch/forward.h"
#include "timing/clock.h"

#include <math.h>

double be_seconds_since(const be_dispatcher *dispatcher, int64_t start_nanoseconds)
{
    return fmax((double)(be_now_nanoseconds() - start_nanoseconds) * 1e-9 -
                    dispatcher->clock_seconds,
                1e-9);
}

static int64_t begin(const be_request *request)
{
    if (request->origin)
        be_floats_set(request->origin->floats);
    return be_now_nanoseconds();
}

static double end(const be_request *request, int64_t start_nanoseconds)
{
    const int64_t elapsed = be_now_nanoseconds() - start_nanoseconds;
    if (request->origin)
        request->origin->floats = be_floats_hold();
    return fmax((double)elapsed * 1e-9 - request->dispatcher->clock_seconds, 1e-9);
}

double be_multiply_on_host(const be_decision *decision, be_route route, const be_gemm_args *part)
{
    const be_request *request = &decision->request;
    const int64_t start = begin(request);
    if (route == BE_ROUTE_SMALL || (request->origin && !request->origin->gemm->function)) {
        request->dispatcher->kernels[part->type](part);
    } else if (request->origin) {
        be_forwarded = be_mark_of(BE_GEMM, false, part->c);
        be_blas_call(request->origin->gemm, part);
        be_forwarded = 0;
    } else {
        be_multiply_by_blas(&(be_gemm_batch){*part, .count = 1});
    }
    return end(request, start);
}

static be_region_label begin_region(const be_request *request)
{
    const be_buffers *buffers = request->buffers;
    return buffers ? be_begin_region_of(
                         (be_region_label){buffers->pool->regions, buffers->name, "on the host"},
                         request->call, NULL)
                   : (be_region_label){0};
}

static void run_on_buffers(be_decision *decision, be_route route)
{
    if (be_is_gemm(decision))
        (route == BE_ROUTE_SMALL ? be_multiply_small : be_multiply_by_blas)(&decision->product);
    else
        decision->result.status = be_cpu_run(decision->request.call, decision->request.error);
}

void be_run_untimed(be_decision *decision, be_route route)
{
    const be_region_label region = begin_region(&decision->request);
    run_on_buffers(decision, route);
    be_end_region_of(&region);
    decision->result.outcome = route == BE_ROUTE_SMALL ? BE_WENT_SMALL : BE_WENT_CPU;
}

/* False if the kernel has handed the call back. Its flags are dropped with its result. */
static bool run_small(be_decision *decision)
{
    const be_request *request = &decision->request;
    const be_call *call = request->call;
    const be_gemm_args *product = &decision->product.first;
    if (be_is_gemm(decision)) {
        request->dispatcher->kernels[call->type](product);
    } else if (call->routine == BE_SYRK) {
        be_small_syrk(request->dispatcher->kernels[call->type], product, call->uplo == 'U');
    } else {
        const be_lapack_args args = be_as_lapack(call);
        decision->was_handed_back = !request->dispatcher->solvers[call->type](&args);
    }
    if (decision->was_handed_back)
        be_floats_set(request->origin->floats);
    return !decision->was_handed_back;
}

/* A forced GPU takes the calls that a tiny one makes, too. */
static bool has_tiny_volume(const be_decision *decision)
{
    const be_settings *settings = decision->request.dispatcher->settings;
    int64_t volume[3];
    be_call_volume(decision->request.call, volume);
    return be_is_tiny_row(be_row_for(volume, BE_WENT_CPU)) &&
           !(settings->forced && be_uses_gpu(settings->route));
}

static double run_own_way(const be_request *request)
{
    const int64_t start = begin(request);
    be_awaited = request->call;
    request->origin->own_way.make(request->origin->own_way.context);
    be_awaited = NULL;
    return end(request, start);
}

double be_run_on_host(be_decision *decision, be_route route, const be_call *part)
{
    if (part->views)
        return run_own_way(&decision->request);
    const be_request *request = &decision->request;
    const be_origin *origin = request->origin;
    be_arguments arguments;
    if (origin && part != request->call)
        be_write_words(&origin->callee, part, &arguments);
    const be_word *words = !origin ? NULL : part == request->call ? origin->words : arguments.words;
    const uintptr_t mark = origin ? be_mark_in(part->routine, words) : 0;
    const bool is_tiny = origin && has_tiny_volume(decision);
    const be_region_label region = begin_region(request);
    const int64_t start = begin(request);
    if (!origin)
        run_on_buffers(decision, route);
    else if (route != BE_ROUTE_SMALL || !run_small(decision))
        be_forward(&origin->callee, words, mark, is_tiny);
    const double seconds = end(request, start);
    be_end_region_of(&region);
    return seconds;
}
