/* Whether two column-major matrices share memory. Blocks of one matrix interleave without that. */
#ifndef BE_ROUTINES_OVERLAP_H
#define BE_ROUTINES_OVERLAP_H

#include "base/numbers.h"
#include "routines/gemm_args.h"

/* Each says whether a matrix that a valid call writes shares an element with another of its
 * matrices. BLAS forbids that, but a library that packs its operands may forgive it. */
bool be_call_overlaps(const be_call *call);
bool be_gemm_overlaps(const be_gemm_args *call);

/* Of two whose row_step is 1. */
bool be_blocks_overlap(be_type type, be_block one, be_block other);

/* Whether two runs of bytes meet. Neither is empty. */
BE_ALWAYS_INLINE bool be_spans_meet(const void *one, uint64_t one_bytes, const void *other,
                                    uint64_t other_bytes)
{
    return (uintptr_t)one + one_bytes - 1 - (uintptr_t)other < one_bytes + other_bytes - 1;
}

/* The same for sizes that are positive, and quick where the matrices lie apart. */
BE_ALWAYS_INLINE bool be_gemm_overlaps_quickly(const be_gemm_args *call)
{
    const uint64_t size = (uint64_t)be_element_bytes(call->type);
    const uint64_t a_bytes = (uint64_t)call->lda * (uint64_t)be_stored_columns_a(call) * size;
    const uint64_t b_bytes = (uint64_t)call->ldb * (uint64_t)be_stored_columns_b(call) * size;
    const uint64_t c_bytes = (uint64_t)call->ldc * (uint64_t)call->n * size;
    return BE_UNLIKELY(be_spans_meet(call->c, c_bytes, call->a, a_bytes) ||
                       be_spans_meet(call->c, c_bytes, call->b, b_bytes)) &&
           be_gemm_overlaps(call);
}

#endif
