#include "dispatch/program_call.h"

#include "dispatch/forward.h"

#include <errno.h>

void be_count_call(be_account_place place, be_booking booking, bool is_settled)
{
    _Atomic uint64_t *counter =
        is_settled && be_my_counts ? be_counter_of(be_my_counts, place) : NULL;
    /* The fast path waits for this count to pass the sample. */
    booking.is_sample = counter && be_is_timed(place.routine, *counter + 1);
    if (booking.is_sample)
        booking.is_first = ++*counter == 1;
    be_book(place, booking, booking.is_sample && be_is_sample(*counter));
}

/* A row-major call was turned into a column-major one, whose m and n have changed places. */
static be_sizes sizes_as_given(const be_call *call, const be_origin *origin)
{
    const bool is_row_major =
        origin->words && origin->callee.cblas &&
        (int)origin->words[be_routines[call->routine].count].value == BE_CBLAS_ROW_MAJOR;
    const int64_t m = call->m > 0 ? call->m : call->n;
    return is_row_major ? (be_sizes){{call->n, m, call->k}} : (be_sizes){{m, call->n, call->k}};
}

/* A call that is not to be dispatched gives its outcome as `refusal`, and others give NULL. */
static be_outcome dispatch_and_count(be_dispatcher *dispatcher, const be_call *call,
                                     be_origin *origin, const be_outcome *refusal)
{
    be_claim_counts();
    const be_saving saved_before = be_nested_saved;
    be_result result = refusal ? (be_result){.outcome = *refusal}
                               : be_dispatch(&(be_request){dispatcher, call, .origin = origin});
    const be_saving nested_saved = be_add_savings(be_nested_saved, -1, saved_before);
    /* What a substitute's own calls have saved is in their rows. */
    if (result.outcome == BE_WENT_SUBSTITUTE)
        *(result.saved.predicted != 0 ? &result.saved.predicted : &result.saved.measured) -=
            nested_saved.measured + nested_saved.predicted;
    int64_t volume[3];
    be_call_volume(call, volume);
    be_booking booking = {result.seconds, result.saved, .nested_saved = nested_saved,
                          .copy_seconds = result.copy_seconds,
                          .start_seconds = result.start_seconds};
    if (result.outcome != BE_STAYED_EMPTY && result.outcome != BE_STAYED_INVALID)
        booking.sizes = sizes_as_given(call, origin);
    be_count_call((be_account_place){call->routine, call->type, be_row_for(volume, result.outcome)},
                  booking, result.is_settled);
    return result.outcome;
}

/* A library may accept less workspace than the manual asks for, and its answer to a workspace query
 * may say so. Such a call has no bad arguments. */
__attribute__((noinline)) static be_outcome fault_of(const be_call *call)
{
    be_call roomy = *call;
    roomy.lwork = roomy.lrwork = roomy.liwork = INT64_MAX;
    return be_has_argument(call->routine, BE_LENGTH_ARGUMENT) && be_describe_call(&roomy)
               ? BE_STAYED_SHORT_WORKSPACE
               : BE_STAYED_INVALID;
}

void be_dispatch_program_call(be_dispatcher *dispatcher, be_origin origin)
{
    const int program_errno = errno;
    origin.floats = be_floats_hold();
    be_call call;
    const bool is_valid = be_read_words(&origin.callee, origin.words, &call);
    const bool is_query = call.lwork == -1 || call.lrwork == -1 || call.liwork == -1;
    const bool is_counted = !is_query && !(be_awaited && be_awaited->routine == call.routine);
    /* Of the rest, only GEMM has a kernel of ours for when there is nothing to compute. */
    const bool is_dispatched =
        is_counted && (be_routines[call.routine].interface == BE_TIMED ||
                       (is_valid && (call.routine == BE_GEMM || be_call_computes(&call))));
    if (is_dispatched)
        dispatch_and_count(dispatcher, &call, &origin, NULL);
    else if (is_counted)
        dispatch_and_count(dispatcher, &call, &origin,
                           &(be_outcome){is_valid ? BE_STAYED_EMPTY : fault_of(&call)});
    be_floats_set(origin.floats);
    errno = program_errno;
    /* Last, since an xerbla_ may never return. */
    if (!is_dispatched)
        be_forward(&origin.callee, origin.words, be_mark_in(call.routine, origin.words), false);
}

be_outcome be_dispatch_viewed_call(be_dispatcher *dispatcher, const be_call *call, be_origin origin)
{
    const int program_errno = errno;
    origin.floats = be_floats_hold();
    const be_outcome outcome = dispatch_and_count(dispatcher, call, &origin, NULL);
    be_floats_set(origin.floats);
    errno = program_errno;
    return outcome;
}
