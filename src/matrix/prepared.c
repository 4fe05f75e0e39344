#include "matrix/errors.h"

#include "base/numbers.h"
#include "matrix/operands.h"
#include "matrix/prepared_plan.h"
#include "matrix/product.h"

#include <stdio.h>
#include <stdlib.h>

static be_status prepare(const double alpha[2], be_op op_a, const be_matrix *a, be_op op_b,
                         const be_matrix *b, const double beta[2], const be_matrix *c,
                         be_prepared_gemm **prepared)
{
    const be_status status = be_check_product(alpha, op_a, a, op_b, b, beta, c);
    if (status != BE_OK)
        return status;
    *prepared = malloc(sizeof **prepared);
    if (!*prepared)
        return BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory");
    **prepared = (be_prepared_gemm){
        .alpha = {alpha[0], alpha[1]},
        .beta = {beta[0], beta[1]},
        .ops = {op_a, op_b},
        .shapes = {be_matrix_shape_of(a), be_matrix_shape_of(b), be_matrix_shape_of(c)}};
    be_prepare(*prepared);
    return BE_OK;
}

be_status be_gemm_prepare(double alpha, be_op op_a, const be_matrix *a, be_op op_b,
                          const be_matrix *b, double beta, const be_matrix *c,
                          be_prepared_gemm **prepared)
{
    BE_REQUIRE_POINTER(prepared);
    *prepared = NULL;
    BE_RETURN(
        prepare((const double[2]){alpha}, op_a, a, op_b, b, (const double[2]){beta}, c, prepared));
}

be_status be_gemm_prepare_complex(const double alpha[2], be_op op_a, const be_matrix *a, be_op op_b,
                                  const be_matrix *b, const double beta[2], const be_matrix *c,
                                  be_prepared_gemm **prepared)
{
    BE_REQUIRE_POINTER(prepared);
    *prepared = NULL;
    BE_REQUIRE_POINTER(alpha);
    BE_REQUIRE_POINTER(beta);
    BE_RETURN(prepare(alpha, op_a, a, op_b, b, beta, c, prepared));
}

void be_prepared_gemm_destroy(be_prepared_gemm *prepared)
{
    free(prepared);
}

static be_status check_pointers(const void *prepared, const void *a, const void *b, const void *c)
{
    const char *missing = !prepared ? "prepared" : !a ? "a" : !b ? "b" : !c ? "c" : NULL;
    return missing ? BE_BAD_INPUT("`%s` is NULL", missing) : BE_OK;
}

typedef struct {
    char text[96];
} description;

static description describe(be_matrix_shape shape)
{
    description result;
    snprintf(result.text, sizeof result.text, "%lld of %lldx%lld %s, %s", (long long)shape.batch,
             (long long)shape.rows, (long long)shape.columns, be_type_name(shape.type),
             shape.layout == BE_ROW_MAJOR ? "row-major" : "column-major");
    return result;
}

static be_status check_shape(char name, be_matrix_shape given, be_matrix_shape example)
{
    if (given.type == example.type && given.layout == example.layout &&
        given.rows == example.rows && given.columns == example.columns &&
        given.batch == example.batch)
        return BE_OK;
    return BE_BAD_INPUT("%c is %s, but the product was prepared for %s", name, describe(given).text,
                        describe(example).text);
}

BE_ALWAYS_INLINE be_status run_plan(const be_prepared_gemm *prepared, const void *a, const void *b,
                                    void *c)
{
    if (BE_UNLIKELY(prepared->is_swapped))
        be_run_small(&prepared->plan, b, a, c);
    else
        be_run_small(&prepared->plan, a, b, c);
    return BE_OK;
}

BE_ALWAYS_INLINE bool is_at_hand(const be_matrix *matrix, uint64_t form)
{
    return !BE_UNLIKELY(matrix->form != form) && matrix->buffer->copies[BE_ON_HOST].is_valid &&
           matrix->buffer->pin != BE_ON_CARD;
}

/* Checks every condition of the fast path, except that C overlaps neither input. */
BE_ALWAYS_INLINE bool is_direct(const be_prepared_gemm *prepared, const be_matrix *a,
                                const be_matrix *b, const be_matrix *c)
{
    return prepared && a && b && c && is_at_hand(a, prepared->forms[0]) &&
           is_at_hand(b, prepared->forms[1]) && is_at_hand(c, prepared->forms[2]) &&
           a->buffer->pool == c->buffer->pool && b->buffer->pool == c->buffer->pool &&
           !c->buffer->pool->regions;
}

BE_ALWAYS_INLINE be_status run_directly(const be_prepared_gemm *prepared, const be_matrix *a,
                                        const be_matrix *b, const be_matrix *c)
{
    be_buffer_note_result(c->buffer, BE_ON_HOST);
    return run_plan(prepared, a->first, b->first, c->first);
}

static be_status run_as_gemm(const be_prepared_gemm *prepared, const be_matrix *a,
                             const be_matrix *b, const be_matrix *c)
{
    const be_op *ops = prepared->ops;
    const be_matrix_product product = {prepared->alpha, prepared->beta, ops[0], ops[1], a, b, c};
    const be_status status = be_check_product(product.alpha, ops[0], a, ops[1], b, product.beta, c);
    return status == BE_OK ? be_multiply_matrices(&product, be_thread_error()) : status;
}

/* Out of line, so that the fast path saves no registers. */
__attribute__((noinline)) static be_status run_matrices(const be_prepared_gemm *prepared,
                                                        be_matrix *a, be_matrix *b, be_matrix *c)
{
    if (is_direct(prepared, a, b, c) && !be_overlap(c, a) && !be_overlap(c, b))
        return run_directly(prepared, a, b, c);
    const be_matrix *matrices[3] = {a, b, c};
    be_status status = check_pointers(prepared, a, b, c);
    for (int i = 0; status == BE_OK && i < 3; i++)
        status = check_shape("ABC"[i], be_matrix_shape_of(matrices[i]), prepared -> shapes[i]);
    if (status == BE_OK)
        status = run_as_gemm(prepared, a, b, c);
    return be_attribute("be_prepared_gemm_run", status);
}

be_status be_prepared_gemm_run(const be_prepared_gemm *prepared, be_matrix *a, be_matrix *b,
                               be_matrix *c)
{
    if (BE_UNLIKELY(!is_direct(prepared, a, b, c) || c->buffer == a->buffer ||
                    c->buffer == b->buffer))
        return run_matrices(prepared, a, b, c);
    return run_directly(prepared, a, b, c);
}

__attribute__((noinline)) static be_status run_arrays(const be_prepared_gemm *prepared,
                                                      const void *a, const void *b, void *c)
{
    be_status status = check_pointers(prepared, a, b, c);
    if (status == BE_OK)
        status = be_run_unplanned(prepared, a, b, c, be_thread_error());
    return be_attribute("be_prepared_gemm_run_arrays", status);
}

be_status be_prepared_gemm_run_arrays(const be_prepared_gemm *prepared, const void *a,
                                      const void *b, void *c)
{
    if (BE_UNLIKELY(!prepared || !a || !b || !c || !prepared->is_planned))
        return run_arrays(prepared, a, b, c);
    return run_plan(prepared, a, b, c);
}
