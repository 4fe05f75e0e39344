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
                                       cmocka_unit_test(a_bad_shape_or_view_is_named)};
    return cmocka_run_group_tests(tests, create, destroy);
}
