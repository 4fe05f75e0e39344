/* GEMM's fast path for settled small calls, which each of its entry points inlines. */
#ifndef BE_INTERPOSE_SERVE_GEMM_H
#define BE_INTERPOSE_SERVE_GEMM_H

#include "dispatch/forward.h"
#include "interpose/serve.h"
#include "routines/overlap.h"

/* A row-major C = A B is the column-major C' = B' A'. */
BE_ALWAYS_INLINE be_gemm_args be_read_gemm(be_type type, bool cblas, bool is_ilp64,
                                           const be_GEMM_words *words)
{
    const bool swaps = cblas && (int)words->layout.value == BE_CBLAS_ROW_MAJOR;
    const bool has_layout = !cblas || swaps || (int)words->layout.value == BE_CBLAS_COLUMN_MAJOR;
    return (be_gemm_args){
        .type = type,
        .op_a = has_layout ? be_op_in(cblas, swaps ? words->transb : words->transa) : BE_OP_INVALID,
        .op_b = be_op_in(cblas, swaps ? words->transa : words->transb),
        .m = be_integer_in(cblas, is_ilp64, swaps ? words->n : words->m),
        .n = be_integer_in(cblas, is_ilp64, swaps ? words->m : words->n),
        .k = be_integer_in(cblas, is_ilp64, words->k),
        .lda = be_integer_in(cblas, is_ilp64, swaps ? words->ldb : words->lda),
        .ldb = be_integer_in(cblas, is_ilp64, swaps ? words->lda : words->ldb),
        .ldc = be_integer_in(cblas, is_ilp64, words->ldc),
        .alpha = words->alpha.address,
        .beta = words->beta.address,
        .a = (swaps ? words->b : words->a).address,
        .b = (swaps ? words->a : words->b).address,
        .c = words->c.address};
}

/* The BLAS checks the leading dimensions of a call that is forwarded, so those are read only for
 * the small kernels. */
BE_ALWAYS_INLINE bool be_serve_gemm_quickly(const be_binding *binding,
                                            const be_dispatcher *dispatcher, be_type type,
                                            bool cblas, bool is_ilp64, const be_GEMM_words *words)
{
    const be_gemm_args shape = be_read_gemm(type, cblas, is_ilp64, words);
    unsigned row = be_settled_row(dispatcher, &shape, false);
    if (row % BE_OUTCOME_COUNT != BE_WENT_CPU) {
        /* The small kernels flush to zero if the program does. */
        if (!BE_UNLIKELY(row == 0 || !be_rounds_to_nearest())) {
            be_gemm_args product = be_read_gemm(type, cblas, is_ilp64, words);
            /* The compiler would read and decode these again. */
            product.op_a = shape.op_a;
            product.op_b = shape.op_b;
            product.m = shape.m;
            product.n = shape.n;
            product.k = shape.k;
            if (BE_UNLIKELY(!be_has_room(&product) || be_gemm_overlaps_quickly(&product) ||
                            !be_count_quickly(BE_GEMM, type, row)))
                return false;
            dispatcher->kernels[type](&product);
            return true;
        }
        const be_outcome mode = be_mode_of(dispatcher, be_floats_get());
        row = be_small_row_for((const int64_t[]){shape.m, shape.n, shape.k}, mode);
        if (mode == BE_WENT_CPU || row == 0)
            return false;
    }
    if (BE_UNLIKELY(be_is_zero(type, words->alpha.address) ||
                    !be_count_quickly(BE_GEMM, type, row)))
        return false;
    be_begin_forwarding(false, false, be_mark_of(BE_GEMM, false, words->c.address));
    if (cblas)
        be_pass_cblas_GEMM(binding->callee.function, type, words);
    else
        be_pass_fortran_GEMM(binding->callee.function, type, words);
    be_end_forwarding(false, 0);
    return true;
}

BE_ALWAYS_INLINE void be_serve_gemm(be_binding *binding, be_type type, bool cblas,
                                    const be_GEMM_words *words)
{
    const be_dispatcher *dispatcher = be_dispatcher_of(binding);
    if (!BE_UNLIKELY(!dispatcher || be_forwarded == be_mark_of(BE_GEMM, false, words->c.address)) &&
        (BE_UNLIKELY(binding->callee.is_ilp64)
             ? be_serve_gemm_quickly(binding, dispatcher, type, cblas, true, words)
             : be_serve_gemm_quickly(binding, dispatcher, type, cblas, false, words)))
        return;
    /* A copy, so that on the fast path the words stay in registers. */
    const be_word copy[] = {words->transa, words->transb, words->m,   words->n,     words->k,
                            words->alpha,  words->a,      words->lda, words->b,     words->ldb,
                            words->beta,   words->c,      words->ldc, words->layout};
    be_serve_slowly(binding, copy);
}

#endif
