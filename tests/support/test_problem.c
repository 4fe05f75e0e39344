/* The checker must be able to fail. */
#include "backend/cpu/small.h"
#include "support/problem.h"
#include "support/test.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const double one[2] = {1, 0};

static be_problem *solved(be_type type, int64_t size)
{
    be_problem *problem = be_problem_make((be_problem_spec){
        .type = type, .m = size, .n = size + 1, .k = size, .ops = "NC", .alpha = one, .beta = one});
    be_error error;
    assert_false(be_problem_check(problem, &error));
    be_small_kernel(be_best_simd(), type)(&problem->call);
    if (!be_problem_check(problem, &error))
        fail_msg("%s", error.message);
    return problem;
}

static void expect_failure(be_problem *problem, const char *words)
{
    be_error error;
    assert_false(be_problem_check(problem, &error));
    assert_non_null(strstr(error.message, words));
    be_problem_free(problem);
}

/* Adds to the last part of an entry: the imaginary one, if it has one. */
static void disturb(const be_gemm_args *call, int64_t i, int64_t j, double amount)
{
    const int64_t index = (i + j * call->ldc + 1) * (1 + be_is_complex(call->type)) - 1;
    if (be_is_double(call->type))
        ((double *)call->c)[index] += amount;
    else
        ((float *)call->c)[index] += (float)amount;
}

static void a_slightly_wrong_or_unfinite_entry_fails(void **state)
{
    (void)state;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        const double amounts[] = {64 * (be_is_double(type) ? DBL_EPSILON : FLT_EPSILON), NAN,
                                  INFINITY};
        for (int i = 0; i < 3; i++) {
            be_problem *problem = solved(type, 5);
            disturb(&problem->call, 2, 3, amounts[i]);
            expect_failure(problem, "C(2, 3)");
        }
    }
}

static void a_large_problem_fails_on_an_edge_a_patch_or_any_nan(void **state)
{
    (void)state;
    be_problem *problem = solved(BE_DOUBLE, 200);
    disturb(&problem->call, 199, 77, 1e-9);
    expect_failure(problem, "C(199, 77)");

    problem = solved(BE_DOUBLE, 200);
    disturb(&problem->call, 101, 77, NAN);
    expect_failure(problem, "C(101, 77)");

    problem = solved(BE_DOUBLE, 200);
    for (int i = 0; i < 64; i++)
        disturb(&problem->call, 90 + i % 8, 120 + i / 8, 1e-9);
    expect_failure(problem, "C(9");
}

static void a_stray_write_fails(void **state)
{
    (void)state;
    const int64_t places[][2] = {{-1, 0}, {5, 5}};
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int i = 0; i < 2; i++) {
            be_problem *problem = solved(type, 5);
            disturb(&problem->call, places[i][0], places[i][1], 1);
            expect_failure(problem, "guard");
        }
        be_problem *problem = solved(type, 5);
        *(char *)(be_is_double(type) ? problem->call.a : problem->call.b) ^= 1;
        expect_failure(problem, "A or B");
    }
}

static void what_must_not_be_read_is_nan(void **state)
{
    (void)state;
    const double zero[2] = {0, 0};
    be_problem *problem = be_problem_make(
        (be_problem_spec){.type = BE_DOUBLE, .m = 2, .n = 2, .k = 2, .alpha = zero, .beta = zero});
    assert_true(isnan(*(const double *)problem->call.a));
    assert_true(isnan(*(const double *)problem->call.b));
    assert_true(isnan(*(const double *)problem->call.c));
    expect_failure(problem, "C(0, 0)");
}

static void reset_undoes_the_product(void **state)
{
    (void)state;
    be_problem *problem = solved(BE_FLOAT, 7);
    be_problem_reset(problem);
    be_small_kernel(BE_SIMD_PLAIN, BE_FLOAT)(&problem->call);
    assert_true(be_problem_check(problem, NULL));
    be_problem_free(problem);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slightly_wrong_or_unfinite_entry_fails),
        cmocka_unit_test(a_large_problem_fails_on_an_edge_a_patch_or_any_nan),
        cmocka_unit_test(a_stray_write_fails), cmocka_unit_test(what_must_not_be_read_is_nan),
        cmocka_unit_test(reset_undoes_the_product)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
