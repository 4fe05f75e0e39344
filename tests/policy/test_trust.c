/* What is believed of a calibration, and when it is repeated. */
#include "base/numbers.h"
#include "machines.h"
#include "policy/trust.h"
#include "support/near.h"

#include <stdlib.h>

static void a_curve_cut_short_goes_on_at_a_guessed_rate(void **state)
{
    (void)state;
    static const struct {
        double work, seconds; /* of its only point, if it has one */
        bool is_guessed;
        double rate;
    } cases[] = {{0, 0, true, 1e10},
                 {100, 1e-6, true, 1e10},
                 {3e6, 1e-4, true, 3e10},
                 {2e6, 1e-3, false, 2e9}};
    const be_curve guess = be_curve_line(1e-8, 1e10);
    for (int i = 0; i < BE_COUNT(cases); i++) {
        be_curve curve = {0};
        const bool has_point = be_curve_add(&curve, cases[i].work, cases[i].seconds);
        assert_int_equal(be_complete_curve(&curve, &guess), cases[i].is_guessed);
        assert_near(1e12 / be_curve_seconds(&curve, 1e12), cases[i].rate, 1e-3);
        if (has_point)
            assert_near(be_curve_seconds(&curve, cases[i].work), cases[i].seconds, 1e-12);
    }
}

static void one_slow_run_does_not_set_the_rate_of_all_larger_work(void **state)
{
    (void)state;
    static const struct {
        double last_rate, kept_rate;
    } cases[] = {{2e11, 4e11}, {3.5e11, 3.5e11}, {8e11, 8e11}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        be_curve curve = {0};
        be_curve_add(&curve, 8e9, 8e9 / 4e11);
        be_curve_add(&curve, 2e10, 2e10 / cases[i].last_rate);
        be_drop_slow_end(&curve);
        assert_near(1e12 / be_curve_seconds(&curve, 1e12), cases[i].kept_rate, 1e-9);
    }
}

static void threads_that_had_to_wait_are_not_believed(void **state)
{
    (void)state;
    static const struct {
        double alone_seconds, together_seconds;
        bool is_outlier;
    } cases[] = {{1e-6, 8e-3, true},    {1e-6, 1e-4, true},  {1e-3, 12e-3, true},
                 {0.1, 0.5, true},      {2e-6, 3e-5, false}, {1e-4, 8e-4, false},
                 {1e-3, 1.5e-3, false}, {0.1, 0.01, false}};
    for (int i = 0; i < BE_COUNT(cases); i++) {
        be_profile *profile = make_profile(server_sheet);
        be_blas_profile *blas = &profile->blas;
        blas->all_threads = blas->one_thread;
        be_curve *alone = &blas->one_thread.of[BE_DOUBLE][BE_SQUARE];
        be_curve *together = &blas->all_threads.of[BE_DOUBLE][BE_SQUARE];
        alone->count = together->count = 0;
        be_curve_add(alone, 1e6, cases[i].alone_seconds);
        be_curve_add(together, 1e6, cases[i].together_seconds);
        blas->corrections[BE_DOUBLE][0] = blas->corrections[BE_FLOAT][0] = 2;
        assert_int_equal(be_drop_outliers(blas), cases[i].is_outlier);
        if (cases[i].is_outlier)
            assert_true(be_curve_seconds(together, 1e12) < be_curve_seconds(alone, 1e12) / 4);
        else
            assert_near(be_curve_seconds(together, 1e6), cases[i].together_seconds, 1e-12);
        assert_true(blas->corrections[BE_DOUBLE][0] == (cases[i].is_outlier ? 0 : 2));
        assert_true(blas->corrections[BE_FLOAT][0] == 2);
        assert_false(be_drop_outliers(blas));
        free(profile);
    }
}

static void calibration_is_repeated_only_where_it_can_do_better(void **state)
{
    (void)state;
    enum { HOUR = 3600 };
    /* has_profile, is_provisional, measured and usable cores, load, setbacks, since, same limits */
    static const struct {
        be_calibration_facts facts;
        bool is_due;
    } cases[] = {{{false, false, 0, 8, 99, 0, 0, false}, true},
                 {{true, false, 8, 8, 0, 0, 1e9, true}, false},
                 {{true, false, 0, 8, 0, 0, 1e9, true}, false},
                 /* Bound to some of the cores. */
                 {{true, false, 1, 2, 99, 0, 0, false}, true},
                 {{true, false, 8, 1, 0, 0, 0, false}, false},
                 {{true, false, 15, 16, 0, 0, 0, false}, false},
                 {{true, true, 1, 8, 99, 1, 1, false}, true},
                 {{true, false, 1, 8, 0, 1, 1, true}, false},
                 /* After a failure. */
                 {{false, false, 0, 8, 0, 1, 60, true}, false},
                 {{false, false, 0, 8, 0, 1, 60, false}, true},
                 {{false, false, 0, 8, 0, 1, HOUR, true}, true},
                 {{false, false, 0, 8, 0, 3, 15 * HOUR, true}, false},
                 {{false, false, 0, 8, 0, 1, -9 * HOUR, true}, true},
                 /* After a busy machine. */
                 {{true, true, 8, 8, 0, 1, 60, false}, false},
                 {{true, true, 8, 8, 0, 1, HOUR, true}, true},
                 {{true, true, 8, 8, 3, 1, HOUR, true}, false},
                 {{true, true, 8, 4, 0, 1, HOUR, false}, false},
                 {{true, true, 8, 8, 0, 2, HOUR, true}, false}};
    for (int i = 0; i < BE_COUNT(cases); i++)
        if (be_is_calibration_due(&cases[i].facts) != cases[i].is_due)
            fail_msg("case %d", i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_cut_short_goes_on_at_a_guessed_rate),
        cmocka_unit_test(one_slow_run_does_not_set_the_rate_of_all_larger_work),
        cmocka_unit_test(threads_that_had_to_wait_are_not_believed),
        cmocka_unit_test(calibration_is_repeated_only_where_it_can_do_better)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
