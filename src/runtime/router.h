/* Sends each product that was meant for one BLAS down the fastest route, and enters it in the
 * ledger. Thread-safe.
 *
 * A small call finds its cell in a table by the octaves of its sizes. Once the cell is settled it
 * holds the call's row in the ledger, which also says the route. Every other call is timed. */
#ifndef BE_RUNTIME_ROUTER_H
#define BE_RUNTIME_ROUTER_H

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "base/numbers.h"
#include "model/learner.h"
#include "model/race.h"
#include "runtime/process.h"

enum {
    BE_OCTAVE_BITS = 4,
    BE_CELL_COUNT = 1 << (3 * BE_OCTAVE_BITS + 2),
    BE_TABLE_SIZE_LIMIT = 1 << 15,
    BE_LARGE_OCTAVES = 19 /* the sum of a large call's three octaves is at least this */
};

typedef struct {
    _Atomic uint8_t rows[BE_TYPE_COUNT][BE_CELL_COUNT];
    be_small_gemm *kernels[BE_TYPE_COUNT];
    be_blas_info blas;
    int default_threads; /* for a BLAS that cannot say */
    be_profile profile;
    /* Under be_lock_routers. */
    be_race races[BE_TYPE_COUNT][BE_CELL_COUNT];
    be_learner learner;
} be_router;

/* Reads the stored profiles. NULL if memory is short. Release it with free(). */
be_router *be_router_create(const be_blas_info *blas);

/* The sizes must be from 1 to under BE_TABLE_SIZE_LIMIT. */
BE_ALWAYS_INLINE unsigned be_cell_of(const be_gemm_call *call)
{
    return be_log2((uint64_t)call->m) | be_log2((uint64_t)call->n) << BE_OCTAVE_BITS |
           be_log2((uint64_t)call->k) << 2 * BE_OCTAVE_BITS |
           (unsigned)(call->op_a != BE_OP_NONE) << 3 * BE_OCTAVE_BITS |
           (unsigned)(call->op_b != BE_OP_NONE) << (3 * BE_OCTAVE_BITS + 1);
}

/* Whether the call is valid, and its sizes are in the table's range. */
BE_ALWAYS_INLINE bool be_has_cell(const be_gemm_call *call)
{
    const uint64_t limit = BE_TABLE_SIZE_LIMIT - 1;
    return (uint64_t)call->m - 1 < limit && (uint64_t)call->n - 1 < limit &&
           (uint64_t)call->k - 1 < limit && call->op_a != BE_OP_INVALID &&
           call->op_b != BE_OP_INVALID && call->lda >= be_stored_rows_a(call) &&
           call->ldb >= be_stored_rows_b(call) && call->ldc >= call->m;
}

/* One call in 256 is timed. The golden ratio keeps the samples out of step with a program's loops.
 */
BE_ALWAYS_INLINE bool be_is_sample(uint64_t count)
{
    return (uint32_t)count * UINT32_C(0x9e3779b9) < UINT32_C(1) << 24;
}

/* The quick way, with no lock, clock or floating-point work. Counts the call and returns
 * BE_WENT_SMALL, or another outcome for the BLAS; or returns 0 to ask for be_route_gemm. */
BE_ALWAYS_INLINE unsigned be_route_quickly(const be_router *router, const be_gemm_call *call)
{
    be_counts *counts = be_my_counts;
    if (BE_UNLIKELY(!be_has_cell(call) || !counts))
        return 0;
    const unsigned row =
        atomic_load_explicit(&router->rows[call->type][be_cell_of(call)], memory_order_relaxed);
    _Atomic uint64_t *counter = &counts->of[call->type][row];
    const uint64_t count = atomic_load_explicit(counter, memory_order_relaxed) + 1;
    if (BE_UNLIKELY(row == 0 || be_is_sample(count)))
        return 0;
    atomic_store_explicit(counter, count, memory_order_relaxed);
    return row % BE_OUTCOME_COUNT;
}

/* Computes a valid call. A `blas` without a routine stands for the small kernels. Leaves errno and
 * the floating-point state as the product itself would. */
void be_route_gemm(be_router *router, const be_blas_gemm *blas, const be_gemm_call *call);

/* Enters a call with bad arguments, which the caller forwards itself. */
void be_count_bad_call(const be_gemm_call *call);

#endif
