/* The factorisations and solves, by their residuals. Each product is tried on a random vector, so
 * that checking costs no more than reading. */
#include "base/numbers.h"
#include "exam.h"

#include <math.h>
#include <string.h>

enum { ROUNDS = 24, LONGEST = 4200 };

typedef struct {
    double of[LONGEST];
} vector;

/* Around the edges of the GPU's leaves and panels. */
static int draw_size(void)
{
    static const int sizes[] = {1, 2, 5, 31, 32, 33, 64, 65, 100, 170};
    return sizes[draw(BE_COUNT(sizes))];
}

static const int tall_sizes[][2] = {{512, 256}, {513, 70},  {1024, 40}, {1025, 36}, {2048, 21},
                                    {2049, 19}, {4096, 13}, {4100, 40}, {600, 600}, {40, 1100}};

static vector draw_vector(int length)
{
    vector x = {{0}};
    for (int i = 0; i < length; i++)
        x.of[i] = draw_real();
    return x;
}

typedef enum { WHOLE, LOWER, UPPER, UNIT_LOWER, UNIT_UPPER } part;

/* That part of a member, or its transpose, times x. */
static vector times(const specimen *a, int member, part which, bool is_transposed, const vector *x)
{
    vector y = {{0}};
    for (int j = 0; j < a->columns; j++)
        for (int i = 0; i < a->rows; i++) {
            if (which != WHOLE && (which == LOWER || which == UNIT_LOWER ? i < j : i > j))
                continue;
            const double value = i == j && which >= UNIT_LOWER ? 1 : *at(a, member, i, j);
            y.of[is_transposed ? j : i] += value * x->of[is_transposed ? i : j];
        }
    return y;
}

static void expect_same(const vector *one, const vector *other, int length, double tolerance,
                        const char *what)
{
    for (int i = 0; i < length; i++)
        expect_near(one->of[i], other->of[i], tolerance, what);
}

static double tolerance_for(const specimen *a)
{
    const int least = a->rows < a->columns ? a->rows : a->columns;
    return 8 * (least + sqrt(a->rows + a->columns)) * epsilon_of(a->type);
}

static void check_lu(be_type type, int m, int n, int batch)
{
    const int steps = m < n ? m : n;
    specimen a = make_specimen(type, m, n, batch);
    specimen pivots = make_array(BE_INT32, steps, batch);
    MUST(be_lu(a.matrix, pivots.matrix, NULL));
    specimen factors = result_of(&a);
    specimen swaps = result_of(&pivots);
    for (int member = 0; member < batch; member++) {
        const vector x = draw_vector(n);
        const vector upper = times(&factors, member, UPPER, false, &x);
        const vector product = times(&factors, member, UNIT_LOWER, false, &upper);
        vector wanted = times(&a, member, WHOLE, false, &x);
        for (int i = 0; i < steps; i++) {
            const int other = (int)*along(&swaps, member, i) - 1;
            assert_in_range(other, i, m - 1);
            const double kept = wanted.of[i];
            wanted.of[i] = wanted.of[other];
            wanted.of[other] = kept;
        }
        expect_same(&product, &wanted, m, tolerance_for(&a), "L U x");
    }
    EACH_ELEMENT (factors)
        assert_true(i <= j || fabs(*at(&factors, member, i, j)) <= 1 + epsilon_of(type));
    DISCARD(&a, &pivots, &factors, &swaps);
}

static void check_qr(be_type type, int m, int n, int batch)
{
    const int steps = m < n ? m : n;
    specimen a = make_specimen(type, m, n, batch);
    specimen tau = make_array(type, steps, batch);
    MUST(be_qr(a.matrix, tau.matrix));
    specimen r = result_of(&a);
    /* Q may have more columns than there are reflectors. */
    specimen room = make_specimen(type, m, steps + (steps < m), batch);
    EACH_ELEMENT (room)
        *at(&room, member, i, j) = j < steps ? *at(&r, member, i, j) : NAN;
    push(&room);
    MUST(be_form_q(room.matrix, tau.matrix));
    specimen q = result_of(&room);
    for (int member = 0; member < batch; member++) {
        const vector x = draw_vector(n);
        const vector upper = times(&r, member, UPPER, false, &x);
        const vector product = times(&q, member, WHOLE, false, &upper);
        const vector wanted = times(&a, member, WHOLE, false, &x);
        expect_same(&product, &wanted, m, tolerance_for(&a), "Q R x");
        const vector y = draw_vector(q.columns);
        const vector transposed = times(&q, member, WHOLE, false, &y);
        const vector back = times(&q, member, WHOLE, true, &transposed);
        expect_same(&back, &y, q.columns, tolerance_for(&a), "Q' Q y");
    }
    DISCARD(&a, &tau, &r, &room, &q);
}

static void lu_and_qr_multiply_back(void **state)
{
    (void)state;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const int m = draw_size();
        (round % 2 ? check_qr : check_lu)((be_type)draw(2), m, draw(2) ? m : draw_size(),
                                          1 + draw(4));
    }
    for (int i = 0; i < BE_COUNT(tall_sizes) * (1 + exam_is_cuda); i++) {
        const int *size = tall_sizes[i % BE_COUNT(tall_sizes)];
        const be_type type = i < BE_COUNT(tall_sizes) ? BE_DOUBLE : BE_FLOAT;
        check_lu(type, size[0], size[1], 1 + exam_is_cuda);
        check_qr(type, size[0], size[1], 1 + exam_is_cuda);
    }
}

/* Well conditioned, with NaN wherever `which` must not be read. */
static void make_triangle(specimen *t, part which)
{
    EACH_ELEMENT (*t) {
        double *value = at(t, member, i, j);
        const bool is_inside = which == LOWER || which == UNIT_LOWER ? i > j : i < j;
        *value = is_inside ? *value / t->rows : i == j && which < UNIT_LOWER ? 1 + *value : NAN;
    }
    push(t);
}

static void triangular_solves_multiply_back(void **state)
{
    (void)state;
    for (int round = 0; round < 3 * 16; round++) {
        const be_type type = (be_type)draw(2);
        const bool from_right = round & 1;
        const bool is_transposed = round & 2;
        const part which = (part)(LOWER + round / 4 % 4);
        const int batch = 1 + draw(3);
        specimen b = make_specimen(type, draw_size(), draw_size(), batch);
        const int n = from_right ? b.columns : b.rows;
        specimen t = make_specimen(type, n, n, draw(3) ? batch : 1);
        make_triangle(&t, which);
        MUST(be_triangular_solve((be_hand)from_right, (be_triangle)((which - LOWER) % 2),
                                 (be_op)is_transposed, (be_diagonal)(which >= UNIT_LOWER), t.matrix,
                                 b.matrix));
        specimen x = result_of(&b);
        for (int member = 0; member < batch; member++) {
            const vector v = draw_vector(from_right ? b.rows : b.columns);
            const vector mixed = times(&x, member, WHOLE, from_right, &v);
            const vector product = times(&t, member, which, is_transposed != from_right, &mixed);
            const vector wanted = times(&b, member, WHOLE, from_right, &v);
            expect_same(&product, &wanted, n, tolerance_for(&b), "T X v");
        }
        DISCARD(&b, &t, &x);
    }
}

static void lu_solves_multiply_back(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const be_type type = (be_type)draw(2);
        const bool is_transposed = round % 2;
        const int n = round < 2 && exam_is_cuda ? 1100 : draw_size();
        const int batch = 1 + draw(3);
        specimen a = make_specimen(type, n, n, draw(3) ? batch : 1);
        specimen b = make_specimen(type, n, draw_size(), batch);
        specimen pivots = make_array(BE_INT32, n, a.batch);
        /* Well conditioned, and in need of pivoting. */
        EACH_ELEMENT (a)
            *at(&a, member, i, j) = *at(&a, member, i, j) / n + (i == (j + member + 1) % n);
        push(&a);
        MUST(be_lu(a.matrix, pivots.matrix, NULL));
        MUST(be_lu_solve((be_op)is_transposed, a.matrix, pivots.matrix, b.matrix));
        specimen x = result_of(&b);
        for (int member = 0; member < batch; member++) {
            const vector v = draw_vector(b.columns);
            const vector mixed = times(&x, member, WHOLE, false, &v);
            const vector product = times(&a, member, WHOLE, is_transposed, &mixed);
            const vector wanted = times(&b, member, WHOLE, false, &v);
            expect_same(&product, &wanted, n, tolerance_for(&b), "A X v");
        }
        DISCARD(&a, &b, &pivots, &x);
    }
}

static void cholesky_multiplies_back(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const bool is_upper = round % 2;
        const int n = draw_size();
        specimen a = make_specimen((be_type)draw(2), n, n, 1 + draw(3));
        make_triangle(&a, is_upper ? UPPER : LOWER);
        MUST(be_cholesky((be_triangle)is_upper, a.matrix, NULL));
        specimen factor = result_of(&a);
        EACH_ELEMENT (a) {
            if (is_upper ? i <= j : i >= j)
                continue;
            expect_near(*at(&factor, member, i, j), 0, 0, "the other triangle");
            *at(&a, member, i, j) = *at(&a, member, j, i);
        }
        for (int member = 0; member < a.batch; member++) {
            const vector x = draw_vector(n);
            const vector half = times(&factor, member, WHOLE, !is_upper, &x);
            const vector product = times(&factor, member, WHOLE, is_upper, &half);
            const vector wanted = times(&a, member, WHOLE, false, &x);
            expect_same(&product, &wanted, n, tolerance_for(&a), "L L' x");
        }
        DISCARD(&a, &factor);
    }
}

static void a_member_that_cannot_be_factored_is_named(void **state)
{
    (void)state;
    enum { N = 70, BATCH = 5 };
    const int bad_steps[BATCH] = {0, 41, 0, 3, 70};
    for (int round = 0; round < 6; round++) {
        const bool is_lu = round < 2;
        const double bad = is_lu ? 0 : round < 4 ? -1 : NAN;
        const bool waits = round % 2;
        specimen a = make_specimen(BE_DOUBLE, N, N, BATCH);
        specimen pivots = make_array(BE_INT32, N, BATCH);
        specimen info = make_specimen(BE_INT32, 1, 1, BATCH);
        EACH_ELEMENT (a)
            *at(&a, member, i, j) =
                i != j                                                            ? 0
                : bad_steps[member] && (i + 1 == bad_steps[member] || i == N - 1) ? bad
                                                                                  : 4;
        push(&a);
        be_matrix *codes = waits ? NULL : info.matrix;
        const be_status status = is_lu ? be_lu(a.matrix, pivots.matrix, codes)
                                       : be_cholesky(BE_LOWER_TRIANGLE, a.matrix, codes);
        assert_int_equal(status, waits ? BE_ERROR_SINGULAR : BE_OK);
        assert_true(!waits || (strstr(be_error_message(), "member 1 is") &&
                               strstr(be_error_message(), "step 41; 3 of 5")));
        specimen factors = result_of(&a);
        specimen found = waits ? (specimen){0} : result_of(&info);
        for (int member = 0; member < BATCH; member++) {
            assert_true(waits || found.values[member] == bad_steps[member]);
            assert_true(bad_steps[member] ||
                        *at(&factors, member, N - 1, N - 1) == (is_lu ? 4 : 2));
        }
        DISCARD(&a, &pivots, &info, &factors, &found);
    }
}

static void qr_takes_columns_whose_squares_overflow(void **state)
{
    (void)state;
    specimen a = make_specimen(BE_DOUBLE, 2, 1, 2);
    specimen tau = make_array(BE_DOUBLE, 1, 2);
    memcpy(a.values, (const double[]){3e200, 4e200, 3e-200, 4e-200}, 4 * sizeof(double));
    push(&a);
    MUST(be_qr(a.matrix, tau.matrix));
    specimen r = result_of(&a);
    expect_near(r.values[0], -5e200, 1e186, "R");
    expect_near(r.values[2], -5e-200, 1e-214, "R");
    DISCARD(&a, &tau, &r);
}

int main(void)
{
    const int status = exam_start(CANDIDATE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(lu_and_qr_multiply_back),
                                       cmocka_unit_test(triangular_solves_multiply_back),
                                       cmocka_unit_test(lu_solves_multiply_back),
                                       cmocka_unit_test(cholesky_multiplies_back),
                                       cmocka_unit_test(a_member_that_cannot_be_factored_is_named),
                                       cmocka_unit_test(qr_takes_columns_whose_squares_overflow)};
    return status ? status : cmocka_run_group_tests(tests, NULL, NULL);
}
