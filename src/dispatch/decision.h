/* What the steps of be_dispatch share. Each completes `result`. */
#ifndef BE_DISPATCH_DECISION_H
#define BE_DISPATCH_DECISION_H

#include "device/hybrid.h"
#include "device/shared_gpu.h"
#include "dispatch/dispatch.h"

/* Of a program's call, with a bit for each input. */
typedef struct {
    bool is_open;       /* whether anything may be reused */
    unsigned unchanged; /* as far as samples show */
    unsigned mirrored;  /* of those */
    double unchanged_bytes;
    double saving_seconds; /* by mirrors of all of those */
    bool is_surprise;      /* whether more went up than was predicted */
} be_reuse_plan;

typedef struct {
    be_request request;
    be_reuse_plan reuse;
    be_gemm_batch product; /* of GEMM and SYRK */
    bool is_tiny_lapack;   /* a program's call that fits our kernels */
    bool was_handed_back;  /* by those, to the program's library */
    /* From be_forecast. */
    be_gpu_state state;
    be_resources resources;
    be_prediction prediction;
    be_memo *memo; /* with buffers */

    be_choice choice;
    bool is_screened;      /* for its substitute */
    bool needs_own_driver; /* as that found */
    double waited_seconds; /* for other threads to be done with the GPU */
    be_result result;
} be_decision;

static inline bool be_is_gemm(const be_decision *decision)
{
    return decision->request.call->routine == BE_GEMM;
}

/* forecast.c. Gathers what the call may use, and predicts. */
void be_forecast(be_decision *decision);

/* placement.c. Moves the buffers, or queues the call where they are. False if the host is to make
 * it, and now can. */
bool be_place_call(be_decision *decision);

/* Counts what a started GPU would have saved, and starts it when that has paid. Returns whether it
 * is ready. */
bool be_wish_for_gpu(be_decision *decision, double saved_seconds);

/* Makes the host's copies valid. False after a failure. */
bool be_fetch_operands(be_decision *decision);

/* reuse.c, in the order of their use. The first forecasts anew if an input has a mirror. After the
 * choice, the second credits the unchanged inputs, and yields those that have now paid for one. The
 * third is for a call that takes the GPU route, and the last for when it has, before the GPU is
 * given back. */
void be_sight_operands(be_decision *decision);
unsigned be_due_mirrors(be_decision *decision);
void be_plan_reuse(be_decision *decision, unsigned due);
void be_note_reuse(be_decision *decision, const char *refusal, const be_reuse *reuse);

/* small_call.c and large_call.c. */
void be_run_small_call(be_decision *decision);
void be_run_large_call(be_decision *decision);

/* Makes the choice for a program's large call. Returns the inputs for which a mirror is due. */
unsigned be_choose_for_program(be_decision *decision);

/* host_route.c. These two run on the small route or the CPU's, in the program's floating-point
 * state, and return the seconds. The first makes the request's call or a part of it. */
double be_run_on_host(be_decision *decision, be_route route, const be_call *part);
double be_multiply_on_host(const be_decision *decision, be_route route, const be_gemm_args *part);

/* A whole call on buffers, with no clock. */
void be_run_untimed(be_decision *decision, be_route route);

/* Less what the clock itself adds. */
double be_seconds_since(const be_dispatcher *dispatcher, int64_t start_nanoseconds);

/* substitute_route.c. If `route` is that one, and the call may not take it, strikes it from the
 * prediction and returns true. This reads all of A. */
bool be_rule_out_substitute(be_decision *decision, be_route route);

/* False if the call is yet to be made. Its input is then whole. */
bool be_run_substitute(const be_decision *decision);

/* gpu_route.c. Each waits up to `patience_seconds` for the GPU. This one only tries. */
be_status be_try_gpu(be_decision *decision, const be_call *call, double patience_seconds);

/* These get a program's call, or a part of it, made: whole, in parts that fit, or in the end on the
 * host. The second shares a product by the choice's split. */
be_outcome be_run_on_gpu(be_decision *decision, const be_call *call, double patience_seconds);
be_outcome be_run_on_both(be_decision *decision, double patience_seconds, be_sharing *sharing);

be_outcome be_outcome_without(be_gpu_state state);

/* Whether the GPU or a substitute was tried, and its result dropped. */
static inline bool be_was_refused(be_outcome outcome)
{
    return outcome == BE_STAYED_DECLINED || outcome == BE_STAYED_FAILED_CHECK ||
           outcome == BE_STAYED_FAILED_SUBSTITUTE;
}

#endif
