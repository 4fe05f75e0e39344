/* A program's call on its way to be_dispatch, and into the ledger. Thread-safe. */
#ifndef BE_DISPATCH_PROGRAM_CALL_H
#define BE_DISPATCH_PROGRAM_CALL_H

#include "dispatch/dispatch.h"

/* Makes the call, valid or not. Leaves errno and the floating-point state as the routine would. */
void be_dispatch_program_call(be_dispatcher *dispatcher, be_origin origin);

/* The same for a large call with views, which is described and computes. Unless it went to the GPU,
 * the origin has made it in its own way. */
be_outcome be_dispatch_viewed_call(be_dispatcher *dispatcher, const be_call *call,
                                   be_origin origin);

/* Enters a timed call. `is_settled` says that others like it take a fast path. */
void be_count_call(be_account_place place, be_booking booking, bool is_settled);

/* The rest is for the fast paths, which have no lock, clock or floating-point work. */

/* One call in 1024 is timed. The golden ratio keeps the samples out of step with a program's loops.
 */
BE_ALWAYS_INLINE bool be_is_sample(uint64_t count)
{
    return (uint32_t)count * UINT32_C(0x9e3779b9) < UINT32_C(1) << 22;
}

/* The first few are timed too, or a row's time would be that of one cold call. GEMM has its races
 * for that. */
BE_ALWAYS_INLINE bool be_is_timed(be_routine routine, uint64_t count)
{
    return (routine != BE_GEMM && count <= 8) || be_is_sample(count);
}

/* The row of a call of that volume, or 0 if it is empty or large. */
BE_ALWAYS_INLINE unsigned be_small_row_for(const int64_t volume[3], be_outcome outcome)
{
    const unsigned octaves = be_octaves_of(volume);
    return volume[0] > 0 && volume[1] > 0 && volume[2] > 0 && octaves < BE_LARGE_OCTAVES
               ? octaves / 3 * BE_OUTCOME_COUNT + outcome
               : 0;
}

/* A count that is yet to be stored. */
typedef struct {
    _Atomic uint64_t *counter;
    uint64_t count;
} be_tick;

/* False if the call should be dispatched after all. */
BE_ALWAYS_INLINE bool be_begin_count(be_routine routine, be_type type, unsigned row, be_tick *tick)
{
    be_counts *counts = be_my_counts;
    if (BE_UNLIKELY(!counts))
        return false;
    tick->counter = be_counter_of(counts, (be_account_place){routine, type, row});
    tick->count = atomic_load_explicit(tick->counter, memory_order_relaxed) + 1;
    return !BE_UNLIKELY(be_is_timed(routine, tick->count));
}

BE_ALWAYS_INLINE void be_end_count(be_tick tick)
{
    atomic_store_explicit(tick.counter, tick.count, memory_order_relaxed);
}

/* Both. */
BE_ALWAYS_INLINE bool be_count_quickly(be_routine routine, be_type type, unsigned row)
{
    be_tick tick;
    if (!be_begin_count(routine, type, row, &tick))
        return false;
    be_end_count(tick);
    return true;
}

#endif
