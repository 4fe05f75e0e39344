/* Fast paths for work so small that checking and placing it would take as long as doing it. Each
 * takes unchecked arguments. If any argument is unusual, it does nothing and returns false. */
#ifndef BE_MATRIX_SHORTCUT_H
#define BE_MATRIX_SHORTCUT_H

#include "backend/cpu/kernels/loops.h"
#include "matrix/product.h"

/* One core computes this many elements in less time than any launch takes. */
enum { BE_MOST_TRIFLING_ELEMENTS = 1024 };

static inline bool be_has_settled(const be_buffer *buffer, const be_buffer_pool *pool)
{
    return buffer->pool == pool && be_buffer_has_settled(buffer);
}

/* Sets matrices[0] to a formula of the others, if all have one shape and no gaps. */
BE_ALWAYS_INLINE bool be_map_at_once(int formula, double alpha, double beta, int count,
                                     const be_matrix *const matrices[BE_MOST_MATRICES])
{
    const be_matrix *result = matrices[0];
    if (!result || !result->run_length || result->buffer->pool->regions)
        return false;
    char *runs[BE_MOST_MATRICES] = {0};
    BE_UNROLLED
    for (int i = 0; i < BE_MOST_MATRICES; i++) {
        if (i >= count)
            break;
        const be_matrix *matrix = matrices[i];
        if (!matrix || matrix->form != result->form ||
            !be_has_settled(matrix->buffer, result->buffer->pool) ||
            (matrix->first != result->first && be_overlap(matrix, result)))
            return false;
        runs[i] = matrix->first;
    }
    be_buffer_note_result(result->buffer, BE_ON_HOST);
    BE_IN_BEST_SIMD(be_element_loops)
        ->formulas[result->buffer->type][formula](result->run_length, runs[0], runs[1], runs[2],
                                                  runs[3], alpha, beta);
    return true;
}

static inline int be_both_ops(be_op op_a, be_op op_b)
{
    return (int)op_a * (BE_OP_ADJOINT + 1) + (int)op_b;
}

static inline be_known_product *be_known_product_for(const be_matrix_product *product)
{
    const uint64_t mixed = product->a->form + 3 * product->b->form + 7 * product->c->form +
                           (uint64_t)be_both_ops(product->op_a, product->op_b);
    return &be_context_of(product->c->buffer)->known[be_scatter(mixed, BE_KNOWN_PRODUCT_BITS)];
}

/* Computes a real product, if one of the same form was recently dispatched. */
BE_ALWAYS_INLINE bool be_multiply_at_once(const be_matrix_product *product)
{
    const be_matrix *a = product->a;
    const be_matrix *b = product->b;
    const be_matrix *c = product->c;
    if (!a || !b || !c || (unsigned)product->op_a > BE_OP_ADJOINT ||
        (unsigned)product->op_b > BE_OP_ADJOINT || product->alpha[0] == 0)
        return false;
    const be_buffer_pool *pool = c->buffer->pool;
    be_known_product *known = be_known_product_for(product);
    if (known->runs_left == 0 || known->forms[0] != a->form || known->forms[1] != b->form ||
        known->forms[2] != c->form || known->ops != be_both_ops(product->op_a, product->op_b) ||
        pool->regions || !be_has_settled(a->buffer, pool) || !be_has_settled(b->buffer, pool) ||
        !be_has_settled(c->buffer, pool) || be_overlap(c, a) || be_overlap(c, b))
        return false;
    known->runs_left--;
    be_gemm_batch *batch = &known->batch;
    batch->alpha = be_scalar_make(batch->first.type, product->alpha[0], 0);
    batch->beta = be_scalar_make(batch->first.type, product->beta[0], 0);
    batch->first.a = (c->layout == BE_ROW_MAJOR ? b : a)->first;
    batch->first.b = (c->layout == BE_ROW_MAJOR ? a : b)->first;
    batch->first.c = c->first;
    be_buffer_note_result(c->buffer, BE_ON_HOST);
    known->multiply(batch);
    return true;
}

#endif
