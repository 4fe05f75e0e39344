/* The element-wise operations and the steps of stratification, against plain loops. */
#include "backend/cpu/kernels/simd.h"
#include "base/numbers.h"
#include "exam.h"

#include <float.h>
#include <math.h>

enum { ROUNDS = 60 };

static int draw_size(void)
{
    static const int sizes[] = {1, 2, 3, 4, 8, 16, 17, 64, 70, 300};
    return sizes[draw(BE_COUNT(sizes) - (draw(4) > 0))];
}

static int draw_members(int batch)
{
    return draw(3) ? batch : 1;
}

enum { FILL, COPY, TRANSPOSE, ADD, MULTIPLY, TANH, SIGMOID, COLUMN_BIAS, ROW_BIAS, ACTION_COUNT };

static be_status apply(int action, double alpha, be_matrix *x, be_matrix *y, double beta,
                       be_matrix *z)
{
    switch (action) {
    case FILL:
        return be_fill(alpha, z);
    case COPY:
    case TRANSPOSE:
        return be_matrix_copy(action == COPY ? BE_OP_NONE : BE_OP_TRANSPOSE, x, z);
    case ADD:
        return be_add(alpha, x, beta, z);
    case MULTIPLY:
        return be_multiply_elements(alpha, x, y, beta, z);
    case TANH:
        return be_tanh(x, z);
    case SIGMOID:
        return be_sigmoid(x, z);
    default:
        return be_add_bias(x, z);
    }
}

static void element_wise_operations_agree_with_plain_loops(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS * ACTION_COUNT / 2; round++) {
        const int action = round % ACTION_COUNT;
        const be_type type = (be_type)draw(2);
        const int m = draw_size();
        const int n = draw_size();
        const int batch = 1 + draw(3);
        const double alpha = 0.75 * (draw(4) - 1);
        const double beta = 0.5 * (draw(4) - 1);
        specimen z = make_specimen(type, m, n, batch);
        specimen y = make_specimen(type, m, n, draw_members(batch));
        specimen other = make_specimen(type,
                                       action == TRANSPOSE  ? n
                                       : action == ROW_BIAS ? 1
                                                            : m,
                                       action == TRANSPOSE     ? m
                                       : action == COLUMN_BIAS ? 1
                                                               : n,
                                       draw_members(batch));
        const specimen *x = action >= ADD && action <= SIGMOID && draw(3) == 0 ? &z : &other;
        MUST(apply(action, alpha, x->matrix, y.matrix, beta, z.matrix));
        specimen result = result_of(&z);
        EACH_ELEMENT (z) {
            const double first = action == TRANSPOSE ? *at(x, member, j, i)
                                                     : *at(x, member, i % x->rows, j % x->columns);
            const double old = *at(&z, member, i, j);
            const double wanted[ACTION_COUNT] = {alpha,
                                                 first,
                                                 first,
                                                 alpha * first + beta * old,
                                                 alpha * first * *at(&y, member, i, j) + beta * old,
                                                 action == TANH ? tanh(first) : 0,
                                                 action == SIGMOID ? 1 / (1 + exp(-first)) : 0,
                                                 old + first,
                                                 old + first};
            expect_near(*at(&result, member, i, j), wanted[action],
                        action < ADD ? 0 : 2 * epsilon_of(type), "an element");
        }
        DISCARD(&z, &y, &other, &result);
    }
}

static void a_factor_of_zero_leaves_its_matrices_unread(void **state)
{
    (void)state;
    for (int round = 0; round < 4; round++) {
        const bool keeps_old = round % 2;
        specimen x = make_specimen(BE_DOUBLE, 5, 3, 1);
        specimen z = make_specimen(BE_DOUBLE, 5, 3, 1);
        MUST(be_fill(keeps_old ? NAN : 1, x.matrix));
        MUST(be_fill(keeps_old ? 1 : NAN, z.matrix));
        MUST(apply(round < 2 ? ADD : MULTIPLY, keeps_old ? 0 : 3, x.matrix, x.matrix,
                   keeps_old ? 3 : 0, z.matrix));
        specimen result = result_of(&z);
        EACH_ELEMENT (z)
            expect_near(*at(&result, member, i, j), 3, 0, "an element");
        DISCARD(&x, &z, &result);
    }
}

static void tanh_and_sigmoid_hold_over_the_whole_range(void **state)
{
    (void)state;
    const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, 1e30, -1e30, -87.2, -700, -750};
    for (int round = 0; round < 4; round++) {
        const be_type type = (be_type)(round % 2);
        const bool is_tanh = round < 2;
        specimen x = make_specimen(type, 4001, 1, 1);
        for (int i = 0; i < x.rows; i++)
            x.values[i] = i < BE_COUNT(specials) ? specials[i]
                          : i % 2                ? 100 * draw_real() / 3
                                                 : ldexp(draw_real() / 3, 8 - draw(60));
        push(&x);
        MUST(apply(is_tanh ? TANH : SIGMOID, 0, x.matrix, NULL, 0, x.matrix));
        specimen result = result_of(&x);
        for (int i = 0; i < x.rows; i++) {
            const double wanted =
                (double)(is_tanh ? tanhl(x.values[i]) : 1 / (1 + expl(-x.values[i])));
            const double least = 2 * (type == BE_FLOAT ? FLT_MIN : DBL_MIN);
            if (isnan(wanted))
                assert_true(isnan(result.values[i]));
            else
                expect_near(result.values[i], wanted, 4 * epsilon_of(type) * fabs(wanted) + least,
                            is_tanh ? "tanh" : "sigmoid");
            assert_true(isnan(wanted) || !signbit(wanted) == !signbit(result.values[i]));
        }
        DISCARD(&x, &result);
    }
}

static void scalings_agree_with_plain_loops(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const int action = round % 3;
        const int m = draw_size();
        const int n = action == 2 ? m : draw_size();
        const int batch = 1 + draw(3);
        specimen a = make_specimen(BE_DOUBLE, m, n, batch);
        specimen d = make_vector(BE_DOUBLE, action == 0 ? n : m, draw_members(batch));
        specimen norms = make_vector(BE_DOUBLE, n, batch);
        specimen diagonal = make_vector(BE_DOUBLE, m < n ? m : n, batch);
        MUST(be_take_diagonal(a.matrix, diagonal.matrix));
        MUST(action == 0   ? be_scale_columns(d.matrix, a.matrix, norms.matrix)
             : action == 1 ? be_scale_rows(d.matrix, a.matrix)
                           : be_scale_similar(d.matrix, a.matrix));
        specimen scaled = result_of(&a);
        specimen taken = result_of(&diagonal);
        specimen sums = action == 0 ? result_of(&norms) : (specimen){0};
        double sum = 0;
        EACH_ELEMENT (a) {
            const double old = *at(&a, member, i, j);
            const double wanted = old * *along(&d, member, action == 0 ? j : i) /
                                  (action == 2 ? *along(&d, member, j) : 1);
            expect_near(*at(&scaled, member, i, j), wanted, 0, "a scaled element");
            if (i == j)
                expect_near(*along(&taken, member, i), old, 0, "the diagonal");
            sum = wanted * wanted + (i ? sum : 0);
            if (action == 0 && i == m - 1)
                expect_near(*along(&sums, member, j), sum, m * DBL_EPSILON * sum, "a norm");
        }
        DISCARD(&a, &d, &norms, &diagonal, &scaled, &taken, &sums);
    }
}

static bool comes_before(const specimen *values, int member, int one, int other)
{
    const double x = *along(values, member, one);
    const double y = *along(values, member, other);
    return isnan(x) || isnan(y) ? isnan(x) && (!isnan(y) || one > other)
                                : x > y || (x == y && one > other);
}

static void sorting_and_permuting_agree_with_plain_loops(void **state)
{
    (void)state;
    const double awkward[] = {0, -0.0, 0.25, -0.25, INFINITY, -INFINITY, NAN, -NAN};
    for (int round = 0; round < ROUNDS; round++) {
        const int m = draw_size();
        const int n = draw_size();
        const int batch = 1 + draw(3);
        specimen values = make_vector(BE_DOUBLE, n, batch);
        specimen order = make_vector(BE_INT32, n, batch);
        specimen a = make_specimen(BE_DOUBLE, m, n, draw_members(batch));
        specimen d = make_vector(BE_DOUBLE, m, draw_members(batch));
        specimen b = make_specimen(BE_DOUBLE, m, n, batch);
        specimen t = make_specimen(BE_DOUBLE, m, n, batch);
        for (int i = 0; i < n * batch; i++)
            values.values[i] = draw(2) ? values.values[i] : awkward[draw(BE_COUNT(awkward))];
        push(&values);
        MUST(be_sort_descending(values.matrix, order.matrix));
        MUST(be_permute_columns(a.matrix, order.matrix, b.matrix));
        MUST(be_divide_permute(d.matrix, a.matrix, order.matrix, t.matrix));
        specimen sorted = result_of(&order);
        specimen permuted = result_of(&b);
        specimen divided = result_of(&t);
        EACH_ELEMENT (b) {
            const int index = (int)*along(&sorted, member, j);
            assert_in_range(index, 0, n - 1);
            assert_true(j == 0 ||
                        comes_before(&values, member, (int)*along(&sorted, member, j - 1), index));
            expect_near(*at(&permuted, member, i, j), *at(&a, member, i, index), 0, "B");
            expect_near(*at(&divided, member, i, index),
                        i <= j ? *at(&a, member, i, j) / *along(&d, member, i) : 0, 0, "T");
        }
        DISCARD(&values, &order, &a, &d, &b, &t, &sorted, &permuted, &divided);
    }
}

static void an_order_that_names_no_column_touches_no_other_memory(void **state)
{
    (void)state;
    specimen a = make_specimen(BE_DOUBLE, 4, 3, 1);
    specimen b = make_specimen(BE_DOUBLE, 4, 3, 1);
    specimen t = make_specimen(BE_DOUBLE, 4, 3, 1);
    specimen d = make_vector(BE_DOUBLE, 4, 1);
    specimen order = make_vector(BE_INT32, 3, 1);
    order.values[0] = -1;
    order.values[1] = 3;
    order.values[2] = INT32_MAX;
    push(&order);
    MUST(be_permute_columns(a.matrix, order.matrix, b.matrix));
    MUST(be_divide_permute(d.matrix, a.matrix, order.matrix, t.matrix));
    specimen permuted = result_of(&b);
    specimen divided = result_of(&t);
    EACH_ELEMENT (b)
        assert_true(isnan(*at(&permuted, member, i, j)));
    DISCARD(&a, &b, &t, &d, &order, &permuted, &divided);
}

int main(void)
{
#ifdef SIMD
    if (SIMD > be_kernel_simd) {
        print_message("SKIPPED: this processor lacks the instruction set\n");
        return BE_TEST_SKIPPED;
    }
    be_kernel_simd = SIMD;
#endif
    const int status = exam_start(CANDIDATE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(element_wise_operations_agree_with_plain_loops),
        cmocka_unit_test(a_factor_of_zero_leaves_its_matrices_unread),
        cmocka_unit_test(tanh_and_sigmoid_hold_over_the_whole_range),
        cmocka_unit_test(scalings_agree_with_plain_loops),
        cmocka_unit_test(sorting_and_permuting_agree_with_plain_loops),
        cmocka_unit_test(an_order_that_names_no_column_touches_no_other_memory)};
    return status ? status : cmocka_run_group_tests(tests, NULL, NULL);
}
