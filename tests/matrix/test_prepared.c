/* The prepared product, against plain loops. All values are small integers, so sums are exact. */
#include "base/numbers.h"
#include "base/scalar.h"
#include "must.h"
#include "support/sim.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static be_context *context;
static uint64_t seed = 1;

static int64_t draw(int64_t count)
{
    return (int64_t)(be_random(&seed) * (double)count);
}

/* A matrix in memory of the test's, with NaN in its gaps. */
typedef struct {
    be_matrix_shape shape;
    size_t bytes;
    char *elements;
    be_matrix *matrix;
} array;

static void *address(const array *x, int64_t member, int64_t i, int64_t j)
{
    const be_matrix_shape shape = x->shape;
    const int64_t index =
        shape.layout == BE_ROW_MAJOR ? i * shape.leading + j : i + j * shape.leading;
    return x->elements +
           (member % shape.batch * shape.stride + index) * be_element_bytes(shape.type);
}

static double complex get(const array *x, be_op op, int64_t member, int64_t i, int64_t j)
{
    be_scalar value = {.doubles = {0, 0}};
    memcpy(&value, op == BE_OP_NONE ? address(x, member, i, j) : address(x, member, j, i),
           (size_t)be_element_bytes(x->shape.type));
    const double complex number = be_is_double(x->shape.type)
                                      ? value.doubles[0] + value.doubles[1] * I
                                      : value.floats[0] + value.floats[1] * I;
    return op == BE_OP_ADJOINT ? conj(number) : number;
}

static void set(const array *x, int64_t member, int64_t i, int64_t j, double complex number)
{
    /* Adding 0 makes every zero +0. */
    const be_scalar value = be_scalar_make(x->shape.type, creal(number) + 0, cimag(number) + 0);
    memcpy(address(x, member, i, j), &value, (size_t)be_element_bytes(x->shape.type));
}

/* Unless it `is_read`, it is NaN throughout. */
static array make_array(be_matrix_shape shape, int64_t gap, bool is_read)
{
    const bool by_rows = shape.layout == BE_ROW_MAJOR;
    shape.leading = be_max(1, by_rows ? shape.columns : shape.rows) + gap;
    shape.stride = shape.leading * (by_rows ? shape.rows : shape.columns) + gap;
    array x = {shape,
               (size_t)(be_max(1, shape.stride * shape.batch) * be_element_bytes(shape.type)), NULL,
               NULL};
    x.elements = memset(test_malloc(x.bytes), 0xff, x.bytes);
    for (int64_t member = 0; is_read && member < shape.batch; member++)
        for (int64_t i = 0; i < shape.rows * shape.columns; i++)
            set(&x, member, i % shape.rows, i / shape.rows,
                (double)(draw(9) - 4) + (double)(draw(9) - 4) * I);
    MUST(be_matrix_wrap(context, shape, x.elements, &x.matrix));
    return x;
}

static void free_array(array x)
{
    MUST(be_matrix_destroy(x.matrix));
    test_free(x.elements);
}

typedef struct {
    double alpha[2], beta[2];
    be_op ops[2];
    int64_t k;
    be_matrix_shape shapes[3];
    int64_t gaps[3];
} product;

static be_matrix_shape shape_under(be_op op, be_type type, be_layout layout, int64_t rows,
                                   int64_t columns, int64_t batch)
{
    return (be_matrix_shape){.type = type,
                             .layout = layout,
                             .rows = op == BE_OP_NONE ? rows : columns,
                             .columns = op == BE_OP_NONE ? columns : rows,
                             .batch = batch};
}

enum { KINDS = BE_TYPE_COUNT * 8 * 9 };

/* `kind` gives the type, the three layouts and the two ops. */
static product draw_product(int kind, int64_t least, int64_t most)
{
    static const double factors[] = {0, 1, 1, -2, 3};
    const be_type type = (be_type)(kind / 72);
    const int64_t m = least + draw(most - least + 1);
    const int64_t n = least + draw(most - least + 1);
    const int64_t batch = draw(2) ? 1 : 2 + draw(2);
    product p = {.alpha = {factors[draw(5)], be_is_complex(type) ? (double)draw(2) : 0},
                 .beta = {factors[draw(5)], be_is_complex(type) ? (double)draw(2) : 0},
                 .ops = {(be_op)(kind / 8 % 3), (be_op)(kind / 24 % 3)},
                 .k = least + draw(most - least + 1),
                 .gaps = {draw(3), draw(3), draw(3)}};
    p.shapes[0] = shape_under(p.ops[0], type, (be_layout)(kind & 1), m, p.k, draw(3) ? batch : 1);
    p.shapes[1] =
        shape_under(p.ops[1], type, (be_layout)(kind >> 1 & 1), p.k, n, draw(3) ? batch : 1);
    p.shapes[2] = shape_under(BE_OP_NONE, type, (be_layout)(kind >> 2 & 1), m, n, batch);
    return p;
}

static void make_arrays(const product *p, array x[3])
{
    for (int i = 0; i < 3; i++) {
        const double *factor = i < 2 ? p->alpha : p->beta;
        x[i] = make_array(p->shapes[i], p->gaps[i], factor[0] != 0 || factor[1] != 0);
    }
}

static void multiply_plainly(const product *p, const array *a, const array *b, const array *c)
{
    const double complex alpha = p->alpha[0] + p->alpha[1] * I;
    const double complex beta = p->beta[0] + p->beta[1] * I;
    for (int64_t member = 0; member < c->shape.batch; member++) {
        for (int64_t at = 0; at < c->shape.rows * c->shape.columns; at++) {
            const int64_t i = at % c->shape.rows;
            const int64_t j = at / c->shape.rows;
            double complex sum = beta == 0 ? 0 : beta * get(c, BE_OP_NONE, member, i, j);
            for (int64_t l = 0; alpha != 0 && l < p->k; l++)
                sum += alpha * get(a, p->ops[0], member, i, l) * get(b, p->ops[1], member, l, j);
            set(c, member, i, j, sum);
        }
    }
}

static void run_on_fresh_data(const product *p, const be_prepared_gemm *prepared, bool on_arrays)
{
    array x[3];
    make_arrays(p, x);
    array expected = x[2];
    expected.elements = memcpy(test_malloc(x[2].bytes), x[2].elements, x[2].bytes);
    multiply_plainly(p, &x[0], &x[1], &expected);
    MUST(on_arrays
             ? be_prepared_gemm_run_arrays(prepared, x[0].elements, x[1].elements, x[2].elements)
             : be_prepared_gemm_run(prepared, x[0].matrix, x[1].matrix, x[2].matrix));
    MUST(be_matrix_read(x[2].matrix, NULL));
    const be_matrix_shape c = x[2].shape;
    for (int64_t member = 0; member < c.batch; member++)
        for (int64_t i = 0; i < c.rows * c.columns; i++)
            set(&x[2], member, i % c.rows, i / c.rows,
                get(&x[2], BE_OP_NONE, member, i % c.rows, i / c.rows));
    assert_memory_equal(x[2].elements, expected.elements, x[2].bytes);
    test_free(expected.elements);
    for (int i = 0; i < 3; i++)
        free_array(x[i]);
}

/* The examples are gone before the product runs. */
static void examine(product p)
{
    array x[3];
    make_arrays(&p, x);
    be_prepared_gemm *prepared = NULL;
    MUST(be_gemm_prepare_complex(p.alpha, p.ops[0], x[0].matrix, p.ops[1], x[1].matrix, p.beta,
                                 x[2].matrix, &prepared));
    for (int i = 0; i < 3; i++)
        free_array(x[i]);
    run_on_fresh_data(&p, prepared, true);
    run_on_fresh_data(&p, prepared, false);
    p.gaps[draw(3)]++;
    run_on_fresh_data(&p, prepared, false);
    be_prepared_gemm_destroy(prepared);
}

static void every_type_layout_and_op(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind++) {
        examine(draw_product(kind, 0, 3));
        examine(draw_product(kind, 1, 9));
        examine(draw_product(kind, 4, 20));
    }
}

static void products_too_large_for_a_plan(void **state)
{
    (void)state;
    for (int kind = 0; kind < KINDS; kind += 29)
        examine(draw_product(kind, 65, 67));
}

static void gaps_too_wide_for_the_short_way(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++) {
        product p = draw_product(i, 2, 3);
        p.gaps[i % 3] = (1 << 16) - 1;
        examine(p);
    }
}

/* The rest work on 4x4 multiples of the identity, and C = A B + C. */
enum { A, B, C, N = 4 };
static be_matrix *squares[3];
static be_prepared_gemm *update;

static void set_diagonal(be_matrix *matrix, double value)
{
    void *elements = NULL;
    MUST(be_matrix_write(matrix, &elements));
    for (int64_t i = 0; i < N; i++)
        ((double *)elements)[i * (be_matrix_shape_of(matrix).leading + 1)] = value;
}

static bool holds(be_matrix *matrix, double diagonal)
{
    const void *elements = NULL;
    MUST(be_matrix_read(matrix, &elements));
    return *(const double *)elements == diagonal;
}

static int set_up(void **state)
{
    (void)state;
    MUST(be_context_create(&context));
    for (int i = 0; i < 3; i++) {
        squares[i] = make_matrix(context, BE_DOUBLE, N, N, 1);
        set_diagonal(squares[i], i + 2);
    }
    MUST(
        be_gemm_prepare(1, BE_OP_NONE, squares[A], BE_OP_NONE, squares[B], 1, squares[C], &update));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    be_prepared_gemm_destroy(update);
    for (int i = 0; i < 3; i++)
        MUST(be_matrix_destroy(squares[i]));
    be_context_destroy(context);
    return 0;
}

static be_status run(be_matrix *a, be_matrix *b, be_matrix *c)
{
    return be_prepared_gemm_run(update, a, b, c);
}

static void a_pin_draws_it_to_the_gpu(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        MUST(be_matrix_pin(squares[i], BE_ON_CARD));
        MUST(run(squares[A], squares[B], squares[C]));
        assert_int_equal(be_matrix_place(squares[C]), BE_ON_CARD);
        assert_true(holds(squares[C], 10 + 6 * i));
        MUST(be_matrix_pin(squares[i], BE_ANYWHERE));
    }
}

static void no_stale_copy_is_read(void **state)
{
    (void)state;
    be_matrix *three = make_matrix(context, BE_DOUBLE, N, N, 1);
    be_matrix *one = make_matrix(context, BE_DOUBLE, N, N, 1);
    set_diagonal(three, 3);
    set_diagonal(one, 1);
    for (int stale = 0; stale < 3; stale++) {
        for (int i = 0; i < 3; i++)
            set_diagonal(squares[i], 1);
        MUST(be_matrix_pin(squares[stale], BE_ON_CARD));
        MUST(be_gemm(1, BE_OP_NONE, three, BE_OP_NONE, one, 0, squares[stale]));
        MUST(be_matrix_pin(squares[stale], BE_ANYWHERE));
        assert_int_equal(be_matrix_place(squares[stale]), BE_ON_CARD);
        MUST(run(squares[A], squares[B], squares[C]));
        assert_true(holds(squares[C], 4));
    }
    MUST(be_matrix_destroy(three));
    MUST(be_matrix_destroy(one));
}

static void the_result_outdates_the_copy_on_the_gpu(void **state)
{
    (void)state;
    MUST(be_matrix_pin(squares[C], BE_ON_CARD));
    MUST(be_matrix_pin(squares[C], BE_ANYWHERE));
    assert_int_equal(be_matrix_place(squares[C]), BE_ANYWHERE);
    MUST(run(squares[A], squares[B], squares[C]));
    assert_int_equal(be_matrix_place(squares[C]), BE_ON_HOST);
    assert_true(holds(squares[C], 10));
}

static void a_profile_counts_it(void **state)
{
    (void)state;
    be_regions *regions = NULL;
    const be_region *first = NULL;
    MUST(be_regions_create(&regions));
    MUST(be_context_profile(context, regions));
    for (int i = 0; i < 3; i++)
        MUST(run(squares[A], squares[B], squares[C]));
    MUST(be_context_profile(context, NULL));
    MUST(be_regions_read(regions, &first));
    assert_true(first && strstr(first->name, "gemm") && first->count == 3);
    assert_true(holds(squares[C], 22));
    be_regions_destroy(regions);
}

static void refused(be_status status, const char *cause)
{
    assert_int_equal(status, BE_ERROR_INPUT);
    if (!strstr(be_error_message(), cause))
        fail_msg("'%s' lacks '%s'", be_error_message(), cause);
}

static void views_of_one_matrix_run_unless_they_overlap(void **state)
{
    (void)state;
    be_matrix *whole = make_matrix(context, BE_DOUBLE, N, 8, 1);
    be_matrix *views[3];
    for (int64_t i = 0; i < 3; i++)
        MUST(be_matrix_view(whole, 0, 2 * i, N, N, &views[i]));
    set_diagonal(views[0], 5);
    MUST(run(squares[A], views[0], views[2]));
    assert_true(holds(views[2], 10));
    MUST(run(views[2], views[2], views[0]));
    assert_true(holds(views[0], 105));
    refused(run(views[0], squares[B], views[1]), "be_prepared_gemm_run: C overlaps A");
    refused(run(squares[A], views[2], views[1]), "C overlaps B");
    for (int i = 0; i < 3; i++)
        MUST(be_matrix_destroy(views[i]));
    MUST(be_matrix_destroy(whole));
}

static void a_mismatch_is_named_and_changes_nothing(void **state)
{
    (void)state;
    static const struct {
        be_matrix_shape shape;
        const char *words;
    } cases[] = {{{BE_DOUBLE, BE_COLUMN_MAJOR, 3, N, 1, N, 0}, "is 1 of 3x4 double, column-major"},
                 {{BE_DOUBLE, BE_COLUMN_MAJOR, N, 516, 1, 0, 0}, "is 1 of 4x516"},
                 {{BE_DOUBLE, BE_COLUMN_MAJOR, N, N, 2, 0, 0}, "is 2 of 4x4"},
                 {{BE_FLOAT, BE_COLUMN_MAJOR, N, N, 1, 0, 0}, "4x4 float"},
                 {{BE_INT32, BE_COLUMN_MAJOR, N, N, 1, 0, 0}, "4x4 int32"},
                 {{BE_DOUBLE, BE_ROW_MAJOR, N, N, 1, 0, 0}, "row-major"}};
    be_context *other = NULL;
    MUST(be_context_create(&other));
    be_matrix *foreign = make_matrix(other, BE_DOUBLE, N, N, 1);
    for (int i = 0; i < 3; i++) {
        be_matrix *given[3] = {squares[A], squares[B], squares[C]};
        for (int j = 0; j < BE_COUNT(cases); j++) {
            MUST(be_matrix_create(context, cases[j].shape, &given[i]));
            refused(run(given[A], given[B], given[C]), cases[j].words);
            refused(BE_ERROR_INPUT, (const char *[]){": A is", ": B is", ": C is"}[i]);
            refused(BE_ERROR_INPUT, "prepared for 1 of 4x4 double, column-major");
            MUST(be_matrix_destroy(given[i]));
        }
        given[i] = foreign;
        refused(run(given[A], given[B], given[C]), "different contexts");
        given[i] = NULL;
        refused(run(given[A], given[B], given[C]), "is NULL");
    }
    assert_true(holds(squares[C], 4));
    MUST(be_matrix_destroy(foreign));
    be_context_destroy(other);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    double x[N * N] = {0};
    refused(be_prepared_gemm_run(NULL, squares[A], squares[B], squares[C]), "`prepared` is NULL");
    refused(be_prepared_gemm_run_arrays(NULL, x, x, x), "_arrays: `prepared` is NULL");
    refused(be_prepared_gemm_run_arrays(update, NULL, x, x), "`a` is NULL");
    refused(be_prepared_gemm_run_arrays(update, x, NULL, x), "`b` is NULL");
    refused(be_prepared_gemm_run_arrays(update, x, x, NULL), "`c` is NULL");

    be_matrix *wide = make_matrix(context, BE_DOUBLE, N, 5, 1);
    be_prepared_gemm *made = update;
    refused(be_gemm_prepare(1, BE_OP_NONE, wide, BE_OP_NONE, squares[B], 0, squares[C], &made),
            "be_gemm_prepare: A is 4x5 but B is 4x4");
    assert_null(made);
    const double twist[2] = {0, 1};
    refused(be_gemm_prepare_complex(twist, BE_OP_NONE, squares[A], BE_OP_NONE, squares[B], twist,
                                    squares[C], &made),
            "imaginary");
    be_prepared_gemm_destroy(made);
    MUST(be_matrix_destroy(wide));
}

int main(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    setenv("XDG_CACHE_HOME", "/nonexistent", 1);
    be_sim_load();
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(every_type_layout_and_op),
                                       TEST(products_too_large_for_a_plan),
                                       TEST(gaps_too_wide_for_the_short_way),
                                       TEST(a_pin_draws_it_to_the_gpu),
                                       TEST(no_stale_copy_is_read),
                                       TEST(the_result_outdates_the_copy_on_the_gpu),
                                       TEST(a_profile_counts_it),
                                       TEST(views_of_one_matrix_run_unless_they_overlap),
                                       TEST(a_mismatch_is_named_and_changes_nothing),
                                       TEST(bad_arguments_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
