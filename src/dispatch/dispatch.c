#include "dispatch/decision.h"

#include "dispatch/twin.h"
#include "routines/family.h"
#include "routines/overlap.h"

#include <math.h>

/* A short call on buffers is timed once in so many. */
enum { TIMED_RUN_PERIOD = 32 };

/* Beside this, the learner costs nothing. */
static const double long_seconds = 20e-6;

static bool is_product(const be_call *call)
{
    return call->routine == BE_GEMM || call->routine == BE_SYRK;
}

static bool is_tiny_lapack(const be_request *request)
{
    if (!request->origin || be_small_routine_of(request->call->routine) == BE_SMALL_LAPACK_COUNT)
        return false;
    const be_lapack_args args = be_as_lapack(request->call);
    return request->origin->knows_width && be_fits_small_lapack(&args);
}

static bool is_only_timed(const be_call *call)
{
    return be_routines[call->routine].interface == BE_TIMED;
}

/* Such a call is not worth the learner's time. The library's other calls still want its estimates,
 * for placing them. */
static bool is_small(const be_decision *decision)
{
    const be_call *call = decision->request.call;
    const be_settings *settings = decision->request.dispatcher->settings;
    if ((decision->request.buffers && (!be_is_gemm(decision) || call->batch > 1)) ||
        (be_is_forced_at_any_size(settings, call->routine) && !is_only_timed(call)))
        return false;
    int64_t volume[3];
    be_call_volume(call, volume);
    return be_octaves_of(volume) < BE_LARGE_OCTAVES &&
           (!be_is_gemm(decision) || be_has_cell(&decision->product.first, false));
}

/* Whether a program's call must go to its own library, whatever is faster, and if so why. */
static bool must_forward(const be_decision *decision, bool is_large, be_outcome *reason)
{
    const be_request *request = &decision->request;
    const be_call *call = request->call;
    const be_outcome mode = decision->is_tiny_lapack
                                ? be_lapack_mode_of(request->dispatcher, request->origin->floats)
                                : be_mode_of(request->dispatcher, request->origin->floats);
    const be_lack lack =
        be_family_of(call)->lack ? be_family_of(call)->lack(call) : BE_LACKS_NOTHING;
    if (!is_large && !is_product(call) && !decision->is_tiny_lapack)
        *reason = BE_WENT_CPU;
    else if (is_only_timed(call))
        *reason = BE_STAYED_TIMED;
    else if (lack != BE_LACKS_NOTHING)
        *reason =
            lack == BE_LACKS_LEFT_VECTORS ? BE_STAYED_LEFT_VECTORS : BE_STAYED_CONDITION_NUMBERS;
    else if (mode != BE_WENT_CPU)
        *reason = mode;
    else if (!call->views && be_call_overlaps(call))
        *reason = BE_STAYED_OVERLAP;
    /* Pivots of the wrong width would be garbage, or overrun their array. */
    else if (be_routines[call->routine].interface == BE_LAPACK && !request->origin->knows_width)
        *reason = BE_STAYED_DECLINED;
    else
        return false;
    return true;
}

/* With alpha = 0 some builds of OpenBLAS still read A and B, and our kernels do not. */
static void run_empty_gemm(be_decision *decision)
{
    const be_request *request = &decision->request;
    const be_outcome mode =
        request->origin ? be_mode_of(request->dispatcher, request->origin->floats) : BE_WENT_CPU;
    decision->result.outcome = mode == BE_WENT_CPU ? BE_STAYED_EMPTY : mode;
    if (request->origin || be_fetch_operands(decision))
        decision->result.seconds = be_run_on_host(
            decision, mode == BE_WENT_CPU ? BE_ROUTE_SMALL : BE_ROUTE_CPU, request->call);
}

/* Copies overlap the arithmetic and are not timed apart, so the model shares the time out. What a
 * call took beyond its prediction while the GPU was not yet ready counts as the wait for that. */
static void share_out_gpu_time(be_decision *decision, bool was_ready)
{
    const be_prediction *model = &decision->prediction;
    be_result *result = &decision->result;
    const double copies = model->upload_seconds + model->download_seconds;
    result->start_seconds = was_ready ? 0 : fmax(result->seconds - model->seconds[BE_ROUTE_GPU], 0);
    if (copies > 0)
        result->copy_seconds =
            (result->seconds - result->start_seconds) * copies / (copies + model->compute_seconds);
}

static void choose_and_run(be_decision *decision, bool is_large)
{
    be_memo *memo = decision->memo;
    be_result *result = &decision->result;
    if (memo && memo->untimed_runs > 0) {
        memo->untimed_runs--;
        be_run_untimed(decision, memo->route);
        result->is_settled = true;
        return;
    }
    const bool was_ready = is_large && decision->state == BE_GPU_READY;
    if (is_large && decision->request.dispatcher->twin)
        be_run_large_call_with_twin(decision);
    else
        (is_large ? be_run_large_call : be_run_small_call)(decision);
    if (decision->request.origin && be_uses_gpu(be_route_of(result->outcome)))
        share_out_gpu_time(decision, was_ready);
    if (memo) {
        const be_choice *choice = &decision->choice;
        memo->route = is_large ? choice->best : be_route_of(result->outcome);
        memo->host_seconds = is_large ? choice->expected[choice->best] : memo->host_seconds;
        result->is_settled =
            (is_large ? choice->is_steady : result->is_settled) && !be_uses_gpu(memo->route);
        memo->untimed_runs =
            result->is_settled && memo->host_seconds < long_seconds ? TIMED_RUN_PERIOD - 1 : 0;
    }
}

be_result be_dispatch(const be_request *request)
{
    const be_call *call = request->call;
    be_decision decision;
    decision.request = *request;
    decision.reuse = (be_reuse_plan){0};
    decision.memo = NULL;
    decision.waited_seconds = 0;
    decision.result = (be_result){.outcome = BE_WENT_CPU};
    if (is_product(call))
        be_as_gemm(call, &decision.product);

    const bool is_large = !is_small(&decision);
    decision.is_tiny_lapack = !is_large && is_tiny_lapack(request);
    decision.was_handed_back = decision.is_screened = decision.needs_own_driver = false;
    if (be_is_gemm(&decision) && !be_gemm_multiplies(&decision.product.first)) {
        run_empty_gemm(&decision);
    } else if (request->origin && must_forward(&decision, is_large, &decision.result.outcome)) {
        decision.result.seconds = be_run_on_host(&decision, BE_ROUTE_CPU, call);
        decision.result.is_settled = !is_large && be_may_be_untimed(decision.result.outcome);
    } else {
        if (is_large || request->buffers)
            be_forecast(&decision);
        if (!request->buffers || !be_place_call(&decision))
            choose_and_run(&decision, is_large);
    }
    /* A fast path knows nothing of the GPU. */
    if (decision.memo && decision.memo->host_seconds > decision.prediction.queued_seconds)
        decision.result.is_settled = false;
    if (request->buffers && decision.result.status == BE_OK &&
        decision.result.outcome != BE_WENT_GPU)
        be_note_results(call, request->buffers, BE_ON_HOST);
    return decision.result;
}
