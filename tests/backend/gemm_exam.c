#include "gemm_exam.h"

#include "base/numbers.h"
#include "support/problem.h"
#include "support/test.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static gemm_candidate candidate;
static const char *const op_pairs[] = {"NN", "NT", "NC", "TN", "TT", "TC", "CN", "CT", "CC"};
static const double zero[2] = {0, 0};
static const double one[2] = {1, 0};

/* The highest tile is 256 bytes, and the widest has 16 columns. */
enum { PAST_TILE_BYTES = 288, PAST_TILE_COLUMNS = 18 };

static void multiply_without_raising(const be_problem *problem, int flags)
{
    feclearexcept(FE_ALL_EXCEPT);
    candidate.multiply(&problem->call);
    if (candidate.is_ours && fetestexcept(flags))
        fail_msg("%s: raised the floating-point flags %#x", problem->name, fetestexcept(flags));
}

static void examine(be_problem_spec spec)
{
    static uint64_t seed;
    spec.seed = ++seed;
    be_problem *problem = be_problem_make(spec);
    be_error error;
    if (candidate.reads_unneeded_inputs && be_scalar_is(spec.type, problem->call.alpha, 0)) {
        be_problem_free(problem);
        spec.alpha = one;
        problem = be_problem_make(spec);
    }
    multiply_without_raising(problem, FE_ALL_EXCEPT & ~FE_INEXACT);
    if (!be_problem_check(problem, &error))
        fail_msg("%s", error.message);
    be_problem_free(problem);
}

static int64_t most_rows(be_type type)
{
    return PAST_TILE_BYTES / be_element_bytes(type) + 1;
}

static void every_shape_of_tile(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int64_t m = 1; m <= most_rows(type); m++) {
            for (int64_t n = 1; n <= PAST_TILE_COLUMNS; n++) {
                for (int i = 0; i < BE_COUNT(op_pairs); i++) {
                    const int64_t k = 1 + (int64_t)(be_random(&random) * 9);
                    examine((be_problem_spec){
                        .type = type, .m = m, .n = n, .k = k, .ops = op_pairs[i]});
                }
            }
        }
    }
}

/* An A that fits in registers has a kernel for each k, with loops of its own for alpha = 1. */
static void every_depth_of_a_short_matrix(void **state)
{
    (void)state;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int64_t m = 1; m <= most_rows(type) / 4; m++) {
            for (int64_t k = 1; k <= PAST_TILE_COLUMNS; k++) {
                for (int i = 0; i < 8; i++)
                    examine((be_problem_spec){.type = type,
                                              .m = m,
                                              .n = 1 + (m + k + i) % 20,
                                              .k = k,
                                              .ops = i % 2 ? "NN" : "CN",
                                              .alpha = i < 4 ? one : NULL,
                                              .beta = i % 4 < 2 ? zero : NULL});
            }
        }
    }
}

static void matrices_flush_against_a_page(void **state)
{
    (void)state;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int64_t m = 1; m <= most_rows(type); m++) {
            for (int i = 0; i < 8; i++)
                examine((be_problem_spec){.type = type,
                                          .m = m,
                                          .n = 1 + (m + i) % 7,
                                          .k = 1 + (m + i / 2) % 6,
                                          .ops = (const char *[]){"NN", "NT", "TN", "CC"}[i / 2],
                                          .alpha = one,
                                          .fence = i % 2 ? BE_FENCE_AFTER : BE_FENCE_BEFORE});
        }
    }
}

static void edges_of_blocks(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {{1, 3, 300},   {2, 5, 128},   {3, 9, 129},   {4, 193, 3},
                                        {7, 2, 257},   {16, 33, 64},  {17, 4, 65},   {9, 192, 5},
                                        {35, 385, 2},  {67, 3, 63},   {70, 5, 127},  {131, 2, 129},
                                        {260, 7, 10},  {5, 194, 70},  {131, 33, 67}, {300, 32, 30},
                                        {64, 32, 130}, {128, 32, 66}, {520, 32, 9},  {1030, 32, 9}};
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int i = 0; i < 3 * BE_COUNT(shapes); i++)
            examine((be_problem_spec){.type = type,
                                      .m = shapes[i / 3][0],
                                      .n = shapes[i / 3][1],
                                      .k = shapes[i / 3][2],
                                      .ops = (const char *[]){"NN", "NC", "CT"}[i % 3],
                                      .alpha = (const double[]){0.75, -0.5 * (i % 2)},
                                      .unpadded = shapes[i / 3][0] % 64 == 0,
                                      .fence = (be_fence)(i / 3 % BE_FENCE_COUNT)});
    }
}

static void nothing_to_multiply(void **state)
{
    (void)state;
    static const double betas[][2] = {{0, 0}, {1, 0}, {-0.0, -0.0}, {0.5, 0}, {0, 2}, {1, -3}};
    static const int64_t shapes[][3] = {{0, 3, 3},  {3, 0, 3}, {40, 0, 3}, {1, 3, 0}, {3, 3, 0},
                                        {40, 3, 0}, {1, 3, 3}, {3, 3, 3},  {40, 3, 3}};
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int i = 0; i < BE_COUNT(shapes); i++) {
            const int64_t *shape = shapes[i];
            const bool is_empty = shape[0] * shape[1] * shape[2] == 0;
            for (int j = 0; j < BE_COUNT(betas); j++)
                examine((be_problem_spec){.type = type,
                                          .m = shape[0],
                                          .n = shape[1],
                                          .k = shape[2],
                                          .alpha = is_empty ? one : zero,
                                          .beta = betas[j]});
        }
    }
}

static void *entry(be_type type, const void *matrix, int64_t leading, int64_t i, int64_t j)
{
    return (char *)matrix + (i + j * leading) * be_element_bytes(type);
}

static void fill(be_type type, const void *matrix, int64_t leading, int64_t rows, int64_t columns,
                 double value)
{
    const be_scalar scalar = be_scalar_make(type, value, 0);
    for (int64_t i = 0; i < rows * columns; i++)
        memcpy(entry(type, matrix, leading, i % rows, i / rows), &scalar,
               (size_t)be_element_bytes(type));
}

/* With A, B and C full of those values, plain arithmetic is exact and raises no flag. */
static void examine_constants(be_type type, int64_t m, const char *ops, double a, double b,
                              double c)
{
    be_problem *problem = be_problem_make((be_problem_spec){
        .type = type, .m = m, .n = 3, .k = 5, .ops = ops, .alpha = one, .beta = one});
    const be_gemm_args *call = &problem->call;
    fill(type, call->a, call->lda, be_stored_rows_a(call), be_stored_columns_a(call), a);
    fill(type, call->b, call->ldb, be_stored_rows_b(call), be_stored_columns_b(call), b);
    fill(type, call->c, call->ldc, m, call->n, c);
    multiply_without_raising(problem, FE_ALL_EXCEPT);
    for (int64_t i = 0; i < m * call->n; i++) {
        if (!be_scalar_is(type, entry(type, call->c, call->ldc, i % m, i / m), 5 * a * b + c))
            fail_msg("%s: wrong for A = %g, B = %g, C = %g", problem->name, a, b, c);
    }
    be_problem_free(problem);
}

static void exact_values_and_infinities(void **state)
{
    (void)state;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (int64_t i = 2; i < 2 * most_rows(type); i++) {
            const char *ops = i % 2 ? "NN" : "CC";
            examine_constants(type, i / 2, ops, 2, -3, 4);
            if (candidate.is_ours || !be_is_complex(type))
                examine_constants(type, i / 2, ops, 2, -3, INFINITY);
            /* A complex product with an infinity has a NaN part, whoever computes it. */
            if (!be_is_complex(type)) {
                examine_constants(type, i / 2, ops, INFINITY, -3, 4);
                examine_constants(type, i / 2, ops, 2, INFINITY, 4);
            }
        }
    }
}

/* A program would print it. */
static void a_sum_of_zeros_is_not_negative(void **state)
{
    (void)state;
    const double zeros[2 * PAST_TILE_COLUMNS] = {0};
    double negatives[PAST_TILE_COLUMNS] = {0};
    double c[2];
    fill(BE_DOUBLE, negatives, 1, PAST_TILE_COLUMNS, 1, -1);
    for (int64_t k = 1; k <= PAST_TILE_COLUMNS; k++) {
        be_gemm_args call = be_gemm_plain(BE_DOUBLE, 2, 1, k);
        call.a = zeros;
        call.b = negatives;
        call.c = c;
        candidate.multiply(&call);
        assert_true(c[0] == 0 && !(candidate.is_ours && signbit(c[0])));
    }
}

/* 1024.5 needs 12 bits, and TF32 keeps 11. */
static void single_precision_keeps_all_its_bits(void **state)
{
    (void)state;
    const int64_t n = candidate.identity_size;
    float *matrices = calloc((size_t)(3 * n * n), sizeof(float));
    assert_non_null(matrices);
    be_gemm_args call = be_gemm_plain(BE_FLOAT, n, n, n);
    call.a = matrices;
    call.b = matrices + n * n;
    call.c = matrices + 2 * n * n;
    for (int64_t i = 0; i < n; i++) {
        matrices[i * n + i] = 1024.5F;
        matrices[n * n + i * n + i] = 1;
    }
    candidate.multiply(&call);
    assert_memory_equal(call.c, call.a, (size_t)(n * n) * sizeof(float));
    free(matrices);
}

int sit_gemm_exam(gemm_candidate given)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_shape_of_tile),
                                       cmocka_unit_test(every_depth_of_a_short_matrix),
                                       cmocka_unit_test(matrices_flush_against_a_page),
                                       cmocka_unit_test(edges_of_blocks),
                                       cmocka_unit_test(nothing_to_multiply),
                                       cmocka_unit_test(exact_values_and_infinities),
                                       cmocka_unit_test(a_sum_of_zeros_is_not_negative),
                                       cmocka_unit_test(single_precision_keeps_all_its_bits)};
    candidate = given;
    return cmocka_run_group_tests_name(candidate.name, tests, NULL, NULL);
}
