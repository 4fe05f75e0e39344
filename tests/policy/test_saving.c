/* What counts as saved, and what only as predicted. The times are invented. */
#include "base/numbers.h"
#include "policy/learner.h"
#include "policy/race.h"
#include "support/near.h"

typedef struct {
    be_call_times times;
    double slice_seconds; /* for a tenth of the call; or 0 */
    be_saving saved;
} step;

static void assert_saving(be_saving saving, be_saving wanted)
{
    assert_true(fabs(saving.measured - wanted.measured) < 1e-5);
    assert_true(fabs(saving.predicted - wanted.predicted) < 1e-5);
}

/* The profile has the BLAS at 100 s. */
static void play(const step *steps, int count)
{
    static be_learner learner;
    learner = (be_learner){0};
    const be_call call = {BE_GEMM, BE_DOUBLE, .m = 4096, .n = 4096, .k = 4096, .batch = 1};
    const be_prediction predicted = {.seconds = {100, INFINITY, 0.1, INFINITY, INFINITY}};
    for (const step *next = steps; next < steps + count; next++) {
        const be_choice choice = be_choose(&learner, &call, &(be_resources){.blas_threads = 1},
                                           &predicted, BE_ALL_ROUTES);
        if (next->slice_seconds > 0)
            be_learn_slice(&learner, &choice, 0.1, next->slice_seconds);
        assert_saving(be_learn_saving(&learner, &choice, next->times), next->saved);
    }
}

static void a_saving_is_a_prediction_until_the_blas_has_run(void **state)
{
    (void)state;
    static const step steps[] = {{{BE_ROUTE_GPU, .seconds = 0.5}, 0, {0, 99.5}},
                                 {{BE_ROUTE_GPU, .seconds = 0.1}, 0, {0, 99.9}},
                                 {{BE_ROUTE_CPU, 2.25, .blas_seconds = 2}, 0, {-0.25, 0}},
                                 {{BE_ROUTE_GPU, .seconds = 0.1}, 0, {5.3, -199.4}},
                                 {{BE_ROUTE_GPU, .seconds = 3}, 0, {-1, 0}}};
    play(steps, BE_COUNT(steps));
}

static void a_disturbed_blas_flatters_nobody(void **state)
{
    (void)state;
    static const step steps[] = {{{BE_ROUTE_CPU, 9, .blas_seconds = 9}, 0, {0, 0}},
                                 {{BE_ROUTE_CPU, 2, .blas_seconds = 2}, 0, {0, 0}},
                                 {{BE_ROUTE_CPU, 5, 5, .is_disturbed = true}, 0, {-3, 0}},
                                 {{BE_ROUTE_CPU, 6, 6, .is_disturbed = true}, 0, {-4, 0}},
                                 {{BE_ROUTE_GPU, .seconds = 0.5}, 0, {1.5, 0}}};
    play(steps, BE_COUNT(steps));
}

static void the_best_slice_stands_for_a_call_until_two_are_timed(void **state)
{
    (void)state;
    static const step steps[] = {{{BE_ROUTE_GPU, .seconds = 1}, 0.3, {2, 0}},
                                 {{BE_ROUTE_GPU, .seconds = 1}, 0.9, {2, 0}},
                                 {{BE_ROUTE_CPU, 4, .blas_seconds = 4}, 0, {0, 0}},
                                 {{BE_ROUTE_GPU, .seconds = 1}, 0, {2, 0}},
                                 {{BE_ROUTE_CPU, 4, .blas_seconds = 4}, 0, {0, 0}},
                                 {{BE_ROUTE_GPU, .seconds = 1}, 0, {3, 0}}};
    play(steps, BE_COUNT(steps));
}

static void slices_are_few_and_paid_for(void **state)
{
    (void)state;
    static be_learner learner;
    const be_choice choice = {.key = 1, .expected = {[BE_ROUTE_CPU] = 1.1}};
    int due[BE_MOST_SLICES + 1] = {0};
    for (int call = 1, count = 0; call < 100 && count <= BE_MOST_SLICES; call++)
        if (be_slice_is_due(&learner, &choice, 0.1, 0.24, 1))
            due[count++] = call;
    assert_memory_equal(due, ((int[]){5, 10, 15, 0}), sizeof due);
}

/* Each call saves 9 s, and 5% of that is more than the 0.2 s that it takes. */
static void slices_take_little_of_a_run_that_gains_much(void **state)
{
    (void)state;
    static be_learner learner;
    const double slice_seconds = 0.03;
    double spent = 0;
    for (int call = 1; call <= 100; call++) {
        const be_choice choice = {.key = (uint64_t)call, .work = 1, .expected = {9.2}};
        if (be_slice_is_due(&learner, &choice, 0.2, slice_seconds, 0.2 * call)) {
            be_learn_slice(&learner, &choice, 0.001, slice_seconds);
            spent += slice_seconds;
        }
        assert_true(spent > 0 && spent <= 0.02 * 0.2 * call + slice_seconds);
    }
    assert_true(spent > 0.35);
}

static void assert_short_slice(const int64_t sizes[3], double flops_per_second)
{
    const be_gemm_args product = be_gemm_plain(BE_DOUBLE, sizes[0], sizes[1], sizes[2]);
    const double seconds = be_gemm_flops(&product) / flops_per_second;
    const be_slice slice = be_slice_of(&product, seconds);
    assert_true(slice.m <= product.m && slice.n <= product.n && slice.k <= product.k);
    const double flop_seconds = 2 * (double)(slice.m * slice.n * slice.k) / flops_per_second;
    assert_true(flop_seconds > 0.007 && flop_seconds < 0.02);
    /* The allowance for packing is at most 64 in 256 on one side, and 64 in 1024 on the other. */
    const double allowance = slice.share * seconds / flop_seconds;
    assert_true(allowance > 0.999 && allowance < 1.33);
}

static void a_slice_is_short_whatever_the_shape(void **state)
{
    (void)state;
    static const int64_t shapes[][3] = {
        {2048, 2048, 2048},   {8192, 8192, 8192},  {16384, 16384, 16384}, {30000, 30000, 30000},
        {256, 200, 10000000}, {4000000, 300, 300}, {20000, 30000, 64}};
    for (int i = 0; i < BE_COUNT(shapes); i++) {
        assert_short_slice(shapes[i], 1e12);
        assert_short_slice(shapes[i], 5e10);
    }
}

static void a_tiny_call_saves_what_was_last_found_of_it(void **state)
{
    (void)state;
    be_race race = {0};
    assert_saving(be_race_saving(&race, BE_ROUTE_SMALL, 10, 2, 4), (be_saving){0, 6});
    be_race_record(&race, BE_ROUTE_SMALL, 1, 10);
    be_race_record(&race, BE_ROUTE_CPU, 3, 10);
    assert_saving(be_race_saving(&race, BE_ROUTE_SMALL, 10, 99, 4), (be_saving){2, 0});
    assert_saving(be_race_saving(&race, BE_ROUTE_CPU, 10, 99, 4), (be_saving){0, 0});
    const be_saving tiny = be_race_saving(&race, BE_ROUTE_SMALL, 1e-6, 99, 4);
    assert_true(tiny.measured == 0 && tiny.predicted > 0);
    be_race_record_rehearsal(&race, -1);
    be_race_record_rehearsal(&race, -2);
    assert_saving(be_race_saving(&race, BE_ROUTE_CPU, 10, 99, 4), (be_saving){-1.5, 0});
}

/* Of the calls that 10,000 samples stand for, as many as were rehearsed on each side. */
static double rehearsed_share(double blas_seconds, double small_seconds)
{
    be_race race = {0};
    double calls = 0;
    for (int samples = 0; samples < 10000; samples++) {
        const be_route route = be_race_route(&race, BE_ROUTE_CPU);
        const int due = be_race_rehearsal_calls(&race, 64);
        assert_true(race.settled || due == 0);
        be_race_record(&race, route, route == BE_ROUTE_CPU ? blas_seconds : small_seconds, 64);
        if (due > 0)
            be_race_record_rehearsal(&race, 0);
        calls += due;
    }
    return calls / (10000 * 1024);
}

static void only_tiny_calls_are_rehearsed_and_seldom(void **state)
{
    (void)state;
    assert_near(rehearsed_share(40e-9, 10e-9), 5e-4, 0.05);
    assert_true(rehearsed_share(4e-6, 2e-6) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_saving_is_a_prediction_until_the_blas_has_run),
        cmocka_unit_test(a_disturbed_blas_flatters_nobody),
        cmocka_unit_test(the_best_slice_stands_for_a_call_until_two_are_timed),
        cmocka_unit_test(slices_are_few_and_paid_for),
        cmocka_unit_test(slices_take_little_of_a_run_that_gains_much),
        cmocka_unit_test(a_slice_is_short_whatever_the_shape),
        cmocka_unit_test(a_tiny_call_saves_what_was_last_found_of_it),
        cmocka_unit_test(only_tiny_calls_are_rehearsed_and_seldom)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
