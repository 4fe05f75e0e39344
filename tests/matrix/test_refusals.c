#include "must.h"

#include <string.h>

static void refused(be_status status, const char *cause)
{
    assert_int_equal(status, BE_ERROR_INPUT);
    if (!strstr(be_error_message(), cause))
        fail_msg("'%s' lacks '%s'", be_error_message(), cause);
}

static be_status multiply(be_matrix *a, be_op op_b, be_matrix *b, be_matrix *c)
{
    return be_gemm(1, BE_OP_NONE, a, op_b, b, 0, c);
}

static void a_bad_product_is_named_and_changes_nothing(void **state)
{
    be_context *context = *state;
    be_context *other = NULL;
    MUST(be_context_create(&other));
    enum { A, B, C, FLOATS, PAIR, FOREIGN, SQUARE, COUNT };
    be_matrix *m[COUNT] = {
        make_matrix(context, BE_DOUBLE, 3, 4, 1), make_matrix(context, BE_DOUBLE, 5, 2, 1),
        make_matrix(context, BE_DOUBLE, 3, 2, 1), make_matrix(context, BE_FLOAT, 4, 2, 1),
        make_matrix(context, BE_DOUBLE, 4, 2, 2), make_matrix(other, BE_DOUBLE, 4, 2, 1),
        make_matrix(context, BE_DOUBLE, 2, 2, 1)};
    void *elements = NULL;
    MUST(be_matrix_write(m[C], &elements));
    *(double *)elements = 7;
    refused(multiply(m[A], BE_OP_NONE, m[B], m[C]), "be_gemm: A is 3x4 but B is 5x2");
    refused(multiply(m[A], BE_OP_TRANSPOSE, m[B], m[C]), "B transposed is 2x5");
    refused(multiply(m[A], BE_OP_TRANSPOSE, m[A], m[C]), "C is 3x2 but the product is 3x3");
    refused(multiply(m[A], BE_OP_NONE, m[FLOATS], m[C]), "B float and C double");
    refused(multiply(m[A], BE_OP_NONE, m[PAIR], m[C]), "B 2 and C 1");
    refused(multiply(m[A], BE_OP_NONE, m[FOREIGN], m[C]), "different contexts");
    refused(multiply(m[C], BE_OP_NONE, m[SQUARE], m[C]), "C overlaps A");
    refused(multiply(m[A], (be_op)9, m[B], m[C]), "unknown");
    refused(multiply(m[A], BE_OP_NONE, NULL, m[C]), "`b` is NULL");
    const double twist[2] = {0, 1};
    refused(be_gemm_complex(twist, BE_OP_TRANSPOSE, m[B], BE_OP_NONE, m[B], twist, m[SQUARE]),
            "imaginary");
    MUST(be_matrix_read(m[C], NULL));
    assert_true(*(double *)elements == 7);
    for (int i = 0; i < COUNT; i++)
        MUST(be_matrix_destroy(m[i]));
    be_context_destroy(other);
}

static void every_other_operation_names_its_mismatch(void **state)
{
    be_context *context = *state;
    enum { A, TALL, SQUARE, THREE, FOUR, FLOATS, COMPLEX, PAIR, ORDER, COUNT };
    be_matrix *m[COUNT] = {
        make_matrix(context, BE_DOUBLE, 3, 4, 1),        make_matrix(context, BE_DOUBLE, 4, 3, 1),
        make_matrix(context, BE_DOUBLE, 4, 4, 1),        make_matrix(context, BE_DOUBLE, 3, 1, 1),
        make_matrix(context, BE_DOUBLE, 4, 1, 1),        make_matrix(context, BE_FLOAT, 3, 4, 1),
        make_matrix(context, BE_COMPLEX_FLOAT, 3, 4, 1), make_matrix(context, BE_DOUBLE, 3, 4, 2),
        make_matrix(context, BE_INT32, 4, 1, 1)};
    MUST(be_fill(7, m[A]));
    refused(be_add(1, m[TALL], 1, m[A]), "be_add: X is 4x3 but Y is 3x4; X must be 3x4");
    refused(be_matrix_copy(BE_OP_TRANSPOSE, m[SQUARE], m[A]), "X must be 4x3");
    refused(be_add_bias(m[FOUR], m[A]), "the bias is 4x1 but Y is 3x4");
    refused(be_multiply_elements(1, m[A], m[FLOATS], 0, m[A]), "Y is float but Z is double");
    refused(be_tanh(m[COMPLEX], m[COMPLEX]), "complex float, and must be float or double");
    refused(be_sigmoid(m[PAIR], m[A]), "X has 2 members and Y 1");
    refused(be_fill(0, NULL), "Y is NULL");
    refused(be_lu(m[A], m[ORDER], NULL), "`pivots` is 4x1 but A is 3x4");
    refused(be_lu(m[A], m[THREE], NULL), "`pivots` is double, and must be int32");
    refused(be_lu_solve(BE_OP_NONE, m[SQUARE], m[ORDER], m[A]), "A is 4x4 but B is 3x4");
    refused(be_cholesky(BE_LOWER_TRIANGLE, m[A], NULL), "A is 3x4, and must be square");
    refused(be_triangular_solve(BE_FROM_RIGHT, BE_LOWER_TRIANGLE, BE_OP_NONE, BE_ONES_DIAGONAL,
                                m[SQUARE], m[TALL]),
            "T is 4x4 but B is 4x3; T must be 3x3");
    refused(be_qr(m[A], m[FOUR]), "`tau` must be a row or a column of 3");
    refused(be_form_q(m[A], m[THREE]), "no more columns than rows");
    refused(be_take_diagonal(m[A], m[FOUR]), "must have a diagonal of 4");
    refused(be_scale_rows(m[FOUR], m[A]), "a row or a column of 3");
    refused(be_scale_columns(m[FOUR], m[A], m[FOUR]), "overlaps");
    refused(be_scale_similar(m[THREE], m[A]), "3x4");
    refused(be_scale_rows(m[THREE], m[FLOATS]), "float");
    refused(be_sort_descending(m[THREE], m[ORDER]), "3x1");
    refused(be_permute_columns(m[A], m[ORDER], m[A]), "overlaps");
    refused(be_divide_permute(m[THREE], m[TALL], m[ORDER], m[A]), "4x3");
    const void *elements = NULL;
    MUST(be_matrix_read(m[A], &elements));
    for (int i = 0; i < 3 * 4; i++)
        assert_true(((const double *)elements)[i] == 7);
    for (int i = 0; i < COUNT; i++)
        MUST(be_matrix_destroy(m[i]));
}

static void an_empty_matrix_is_no_mistake(void **state)
{
    be_context *context = *state;
    enum { FLAT, NONE, ORDER, FACTORS, NORMS, COUNT };
    be_matrix *m[COUNT] = {
        make_matrix(context, BE_DOUBLE, 0, 2, 1), make_matrix(context, BE_DOUBLE, 0, 1, 1),
        make_matrix(context, BE_INT32, 0, 1, 1), make_matrix(context, BE_DOUBLE, 2, 1, 1),
        make_matrix(context, BE_DOUBLE, 2, 1, 1)};
    MUST(be_fill(7, m[NORMS]));
    MUST(be_tanh(m[FLAT], m[FLAT]));
    MUST(be_lu(m[FLAT], m[ORDER], NULL));
    MUST(be_qr(m[FLAT], m[NONE]));
    MUST(be_sort_descending(m[NONE], m[ORDER]));
    MUST(be_scale_columns(m[FACTORS], m[FLAT], m[NORMS]));
    const void *norms = NULL;
    MUST(be_matrix_read(m[NORMS], &norms));
    assert_true(((const double *)norms)[0] == 0 && ((const double *)norms)[1] == 0);
    for (int i = 0; i < COUNT; i++)
        MUST(be_matrix_destroy(m[i]));
}

static void a_bad_shape_or_view_is_named(void **state)
{
    be_context *context = *state;
    be_matrix *made = NULL;
#define CREATE(...) be_matrix_create(context, (be_matrix_shape){__VA_ARGS__}, &made)
    refused(CREATE(.rows = -1, .columns = 2), "-1x2");
    refused(CREATE(.type = (be_type)4), "type 4");
    refused(CREATE(.layout = BE_ROW_MAJOR, .rows = 2, .columns = 5, .leading = 2),
            "each row has 5");
    refused(CREATE(.rows = 2, .columns = 5, .batch = 2, .stride = 9), "spans 10");
    refused(CREATE(.rows = INT32_MAX, .columns = INT32_MAX, .batch = INT32_MAX), "no memory");
    assert_null(made);
    be_matrix *matrix = make_matrix(context, BE_FLOAT, 3, 4, 2);
    refused(be_matrix_view(matrix, 1, 0, 3, 4, &made), "3x4 at (1, 0) does not lie within 3x4");
    refused(be_matrix_view(matrix, 1, 0, INT64_MAX, 1, &made), "does not lie");
    refused(be_matrix_members(matrix, 1, 2, &made), "a batch of 2");
    MUST(be_matrix_destroy(matrix));
}

static int create(void **state)
{
    return (int)be_context_create((be_context **)state);
}

static int destroy(void **state)
{
    be_context_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_bad_product_is_named_and_changes_nothing),
                                       cmocka_unit_test(every_other_operation_names_its_mismatch),
                                       cmocka_unit_test(an_empty_matrix_is_no_mistake),
                                       cmocka_unit_test(a_bad_shape_or_view_is_named)};
    return cmocka_run_group_tests(tests, create, destroy);
}
