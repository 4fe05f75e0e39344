#include "support/test.h"

#include "base/numbers.h"
#include "bench/host.h"
#include "bench/loops.h"
#include "bench/product.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

static be_bench bench = {.quick = true, .cores = 3};

static void loops_are_right_at_every_length(void **state)
{
    (void)state;
    enum { MOST = 420, STEPS = 7 };
    for (be_simd simd = BE_SIMD_PLAIN; simd <= be_best_simd(); simd++) {
        for (int64_t count = 1; count < MOST; count++) {
            double x[MOST];
            double y[MOST];
            double z[MOST] = {0};
            uint32_t before[MOST];
            uint32_t after[MOST] = {0};
            be_fill_random(BE_DOUBLE, x, MOST, 1);
            be_fill_random(BE_DOUBLE, y, MOST, 2);
            memcpy(before, x, sizeof before);
            be_loops_for(simd)->add(BE_DOUBLE, z, x, y, count);
            be_loops_for(simd)->iterate(
                &(be_iteration){.count = count, .operations = STEPS, .factor = 69069, .addend = 5},
                after, before);
            for (int64_t i = 0; i < MOST; i++) {
                for (int step = 0; step < STEPS; step++)
                    before[i] = 69069 * before[i] + 5;
                assert_int_equal(after[i], i < count ? before[i] : 0);
                assert_true(z[i] == (i < count ? x[i] + y[i] : 0));
            }
        }
    }
}

static atomic_int visits[100];

static void visit(const void *grain, be_range part)
{
    for (int64_t i = part.first; i < part.first + part.count; i++)
        visits[i] += part.first % *(const int64_t *)grain == 0 ? 1 : 100;
}

static void a_parallel_loop_visits_each_index_once(void **state)
{
    (void)state;
    for (int64_t threads = 1; threads <= 5; threads++) {
        for (int64_t grain = 1; grain <= 64; grain *= 8) {
            for (int64_t count = 0; count < BE_COUNT(visits); count += 9) {
                be_parallel_for(threads, count, grain, visit, &grain);
                for (int i = 0; i < BE_COUNT(visits); i++)
                    assert_int_equal(atomic_exchange(&visits[i], 0), i < count);
            }
        }
    }
}

static int runs;

static bool count_run(const be_task *task, void *const *arrays)
{
    (void)task;
    (void)arrays;
    return ++runs;
}

static double given_error(const be_task *task)
{
    return *(const double *)task->state;
}

static void only_a_right_result_is_timed(void **state)
{
    (void)state;
    const double errors[] = {0.5, 1.5, INFINITY, NAN};
    for (int i = 0; i < BE_COUNT(errors); i++) {
        be_task task = {.bench = &bench,
                        .run = count_run,
                        .error = given_error,
                        .tolerance = 1,
                        .state = &errors[i],
                        .bytes = {8, 0, 8}};
        be_row row = {0};
        runs = 0;
        be_task_allocate(&task, BE_DOUBLE);
        be_task_measure(&task, BE_HOST_ONLY, &row);
        be_task_release(&task);
        assert_int_equal(be_row_has_time(&row), i == 0);
        assert_int_equal(row.failed, i != 0);
        assert_int_equal(runs > 1, i == 0);
    }
}

/* The product is right, and then one element at a time is not. */
static void the_check_of_a_product_sees_every_element(void **state)
{
    (void)state;
    enum { N = 70 };
    assert_int_equal(be_blas_open(NULL, &bench.blas, NULL), BE_OK);
    be_product product = {0};
    be_row row = be_product_row(BE_DOUBLE, N, 0);
    be_product_on_cpu(&product, &bench, bench.blas.gemm, &row);
    assert_int_equal(row.status, BE_ROW_MEASURED);
    assert_true(row.error > 1e-17 && row.error < 1e-15);
    double *c = product.call.c;
    for (int i = 0; i < N * N; i += 23) {
        const double right = c[i];
        c[i] += 1e-11;
        assert_true(product.task.error(&product.task) > product.task.tolerance);
        c[i] = right;
    }
    be_product_release(&product);
}

static void a_long_product_is_extrapolated_from_a_block(void **state)
{
    (void)state;
    assert_int_equal(be_blas_open(NULL, &bench.blas, NULL), BE_OK);
    be_product product = {0};
    be_row row = be_product_row(BE_FLOAT, 600, 0);
    bench.blas_flops_per_second[BE_FLOAT] = 1e6;
    be_product_on_cpu(&product, &bench, bench.blas.gemm, &row);
    be_product_release(&product);
    assert_int_equal(row.status, BE_ROW_EXTRAPOLATED);
    assert_string_equal(row.note.message, "from 65536 of 360000 elements of C");

    row = (be_row){.seconds = 2};
    be_row_extrapolate(&row, 10, 1000, "calls");
    assert_true(row.seconds == 200);
}

static void a_win_counts_once_it_lasts(void **state)
{
    (void)state;
    /* Against 1 at each size; 0 is a skipped row. */
    static const struct {
        double seconds[4];
        int64_t first_win;
    } cases[] = {{{3, 2, 0.5, 0.1}, 3},
                 {{0.5, 2, 0.5, 0.5}, 3},
                 {{0.5, 0.5, 0.5, 2}, 0},
                 {{0.5, 0.5, 0.5, 0}, 1},
                 {{2, 1, 0, 0}, 0}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        bench.row_count = 0;
        for (int64_t n = 1; n <= 4; n++) {
            const double seconds = cases[i].seconds[n - 1];
            bench.rows[bench.row_count++] = (be_row){.variant = "cpu", .n = n, .seconds = 1};
            bench.rows[bench.row_count++] =
                (be_row){.variant = "gpu",
                         .n = n,
                         .seconds = seconds,
                         .status = seconds > 0 ? BE_ROW_MEASURED : BE_ROW_SKIPPED};
        }
        const be_row *win = be_bench_first_win(&bench, (be_row){.variant = "gpu"}, "cpu");
        assert_int_equal(win ? win->n : 0, cases[i].first_win);
    }
}

static void noisy_timings_are_said_to_be(void **state)
{
    (void)state;
    for (bench.row_count = 0; bench.row_count < 10; bench.row_count++)
        bench.rows[bench.row_count] =
            (be_row){.samples = 5, .spread = bench.row_count < 2 ? 0.5 : 0.1};
    assert_string_equal(be_bench_noise(&bench, 10, 1).message, "");
    assert_non_null(strstr(be_bench_noise(&bench, 10, 4).message, "waited for a core for 40%"));
    bench.rows[2].spread = 0.3;
    assert_non_null(
        strstr(be_bench_noise(&bench, 10, 0).message, "too noisy for a conclusion: 3 of 10"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_are_right_at_every_length),
        cmocka_unit_test(a_parallel_loop_visits_each_index_once),
        cmocka_unit_test(only_a_right_result_is_timed),
        cmocka_unit_test(the_check_of_a_product_sees_every_element),
        cmocka_unit_test(a_long_product_is_extrapolated_from_a_block),
        cmocka_unit_test(noisy_timings_are_said_to_be),
        cmocka_unit_test(a_win_counts_once_it_lasts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
