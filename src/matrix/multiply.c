#include "matrix/operands.h"
#include "matrix/shortcut.h"

#include <breakeven/gemm.h>

/* The shape of op(matrix), and its name in messages. */
typedef struct {
    const char *name;
    long long rows, columns, batch;
} operand;

BE_ALWAYS_INLINE operand apply(be_op op, const be_matrix *matrix, const char *plain,
                               const char *transposed)
{
    const int64_t batch = matrix->members.count;
    return op == BE_OP_NONE
               ? (operand){plain, be_rows_of(matrix), be_columns_of(matrix), batch}
               : (operand){transposed, be_columns_of(matrix), be_rows_of(matrix), batch};
}

static be_status check_shapes(const be_matrix_product *product)
{
    const operand a = apply(product->op_a, product->a, "A", "A transposed");
    const operand b = apply(product->op_b, product->b, "B", "B transposed");
    const operand c = apply(BE_OP_NONE, product->c, "C", "");
    if (a.columns != b.rows)
        return BE_BAD_INPUT(
            "%s is %lldx%lld but %s is %lldx%lld; the first needs as many columns as the "
            "second has rows",
            a.name, a.rows, a.columns, b.name, b.rows, b.columns);
    if (c.rows != a.rows || c.columns != b.columns)
        return BE_BAD_INPUT("C is %lldx%lld but the product is %lldx%lld", c.rows, c.columns,
                            a.rows, b.columns);
    if ((a.batch != 1 && a.batch != c.batch) || (b.batch != 1 && b.batch != c.batch))
        return BE_BAD_INPUT(
            "A has %lld members, B %lld and C %lld; A and B need as many as C, or one", a.batch,
            b.batch, c.batch);
    return BE_OK;
}

static be_status check(const be_matrix_product *product)
{
    if (!product->a || !product->b || !product->c)
        return BE_BAD_INPUT("`%s` is NULL", !product->a ? "a" : !product->b ? "b" : "c");
    const be_buffer *a = product->a->buffer;
    const be_buffer *b = product->b->buffer;
    const be_buffer *c = product->c->buffer;
    if ((unsigned)product->op_a > BE_OP_ADJOINT || (unsigned)product->op_b > BE_OP_ADJOINT)
        return BE_BAD_INPUT("the ops are %d and %d, and one is unknown", (int)product->op_a,
                            (int)product->op_b);
    if (a->pool != c->pool || b->pool != c->pool)
        return BE_BAD_INPUT("the matrices belong to different contexts");
    if (a->type != c->type || b->type != c->type || c->type == BE_INT32)
        return BE_BAD_INPUT("A is %s, B %s and C %s; they need one floating-point type",
                            be_type_name(a->type), be_type_name(b->type), be_type_name(c->type));
    if (!be_is_complex(c->type) && (product->alpha[1] != 0 || product->beta[1] != 0))
        return BE_BAD_INPUT("the matrices are real, but a factor has an imaginary part");
    if (be_overlap(product->c, product->a) || be_overlap(product->c, product->b))
        return BE_BAD_INPUT("C overlaps %s", be_overlap(product->c, product->a) ? "A" : "B");
    return check_shapes(product);
}

be_status be_check_product(const double alpha[2], be_op op_a, const be_matrix *a, be_op op_b,
                           const be_matrix *b, const double beta[2], const be_matrix *c)
{
    return check(&(be_matrix_product){alpha, beta, op_a, op_b, a, b, c});
}

static be_status multiply(const be_matrix_product *product)
{
    const be_status status = check(product);
    return status == BE_OK ? be_multiply_matrices(product, be_thread_error()) : status;
}

be_status be_gemm(double alpha, be_op op_a, be_matrix *a, be_op op_b, be_matrix *b, double beta,
                  be_matrix *c)
{
    const be_matrix_product product = {
        (const double[2]){alpha}, (const double[2]){beta}, op_a, op_b, a, b, c};
    BE_RETURN(be_multiply_at_once(&product) ? BE_OK : multiply(&product));
}

be_status be_gemm_complex(const double alpha[2], be_op op_a, be_matrix *a, be_op op_b, be_matrix *b,
                          const double beta[2], be_matrix *c)
{
    BE_REQUIRE_POINTER(alpha);
    BE_REQUIRE_POINTER(beta);
    const be_matrix_product product = {alpha, beta, op_a, op_b, a, b, c};
    BE_RETURN(multiply(&product));
}
