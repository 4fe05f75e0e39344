/* The fast path of the LAPACK routines that have small kernels. */
#ifndef BE_INTERPOSE_SERVE_LAPACK_H
#define BE_INTERPOSE_SERVE_LAPACK_H

#include "interpose/serve.h"
#include "routines/overlap.h"

/* `any` are the routine's own words. */
BE_ALWAYS_INLINE be_lapack_args be_read_lapack(be_small_routine routine, bool is_ilp64,
                                               const void *any)
{
#define INTEGER(name) be_integer_in(false, is_ilp64, words->name)
#define LETTER(name) .name = (char)(*(const char *)words->name.address & ~' ')
#define PIVOTS .ipiv = words->ipiv.address
#define SYSTEM .m = INTEGER(n), .nrhs = INTEGER(nrhs), .b = words->b.address, .ldb = INTEGER(ldb)
#define READ(NAME, ...)                                                                            \
    if (routine == BE_SMALL_##NAME) {                                                              \
        const be_##NAME##_words *words = any;                                                      \
        return (be_lapack_args){routine,                                                           \
                                .is_ilp64 = is_ilp64,                                              \
                                .n = INTEGER(n),                                                   \
                                .lda = INTEGER(lda),                                               \
                                .a = words->a.address,                                             \
                                .info = words->info.address,                                       \
                                __VA_ARGS__};                                                      \
    }
    READ(GETRF, .m = INTEGER(m), PIVOTS)
    READ(GETRS, LETTER(trans), SYSTEM, PIVOTS)
    READ(GESV, SYSTEM, PIVOTS)
    READ(POTRF, LETTER(uplo), .m = INTEGER(n))
    READ(POTRS, LETTER(uplo), SYSTEM)
    READ(POSV, LETTER(uplo), SYSTEM)
    READ(TRTRS, LETTER(uplo), LETTER(trans), LETTER(diag), SYSTEM)
#undef INTEGER
#undef LETTER
#undef PIVOTS
#undef SYSTEM
#undef READ
    return (be_lapack_args){.routine = BE_SMALL_LAPACK_COUNT};
}

/* Whether B does. */
BE_ALWAYS_INLINE bool be_overlaps_a(be_type type, const be_lapack_args *call)
{
    const uint64_t size = (uint64_t)be_element_bytes(type);
    return BE_UNLIKELY(be_spans_meet(call->a, (uint64_t)call->lda * (uint64_t)call->n * size,
                                     call->b, (uint64_t)call->ldb * (uint64_t)call->nrhs * size)) &&
           be_blocks_overlap(type, (be_block){call->a, call->n, call->n, 1, call->lda, 0},
                             (be_block){call->b, call->n, call->nrhs, 1, call->ldb, 0});
}

/* Whether netlib would accept a call that be_fits_small_lapack, and its matrices lie apart. */
BE_ALWAYS_INLINE bool be_is_usual_lapack(be_type type, const be_lapack_args *call)
{
    const bool is_triangular = call->routine == BE_SMALL_TRTRS;
    const bool has_uplo = call->routine >= BE_SMALL_POTRF;
    const bool has_trans = is_triangular || call->routine == BE_SMALL_GETRS;
    return call->lda >= call->m && (!has_uplo || call->uplo == 'L' || call->uplo == 'U') &&
           (!has_trans || call->trans == 'N' || call->trans == 'T' || call->trans == 'C') &&
           (!is_triangular || call->diag == 'N' || call->diag == 'U') &&
           (call->nrhs == 0 || (call->ldb >= call->n && !be_overlaps_a(type, call)));
}

/* For a call that be_fits_small_lapack. Makes it, or returns the row in which it is to be counted
 * and passed on, or else 0. */
BE_ALWAYS_INLINE unsigned be_serve_lapack(const be_binding *binding, be_routine routine,
                                          const be_lapack_args *call, const int64_t volume[3],
                                          bool *is_done)
{
    const be_dispatcher *dispatcher =
        atomic_load_explicit(&binding->dispatcher, memory_order_relaxed);
    const be_type type = binding->callee.type;
    const unsigned row = atomic_load_explicit(&dispatcher->rows[type][be_lapack_cell_of(call)],
                                              memory_order_relaxed);
    if (row % BE_OUTCOME_COUNT == BE_WENT_CPU)
        return row;
    const be_float_state floats = be_floats_get();
    const be_outcome mode = be_lapack_mode_of(dispatcher, floats);
    if (BE_UNLIKELY(mode != BE_WENT_CPU))
        return be_small_row_for(volume, mode);
    be_tick tick;
    if (BE_UNLIKELY(row == 0 || !be_is_usual_lapack(type, call) ||
                    !be_begin_count(routine, type, row, &tick)))
        return 0;
    *is_done = dispatcher->solvers[type](call);
    if (BE_UNLIKELY(!*is_done)) {
        be_floats_set(floats);
        return row - BE_WENT_SMALL + BE_WENT_CPU;
    }
    be_end_count(tick);
    return 0;
}

#endif
