#include "base/numbers.h"
#include "machines.h"
#include "support/near.h"

#include <stdlib.h>

static be_advice advise(machine_sheet sheet, be_gemm_args call, int64_t calls, bool resident)
{
    be_profile *profile = make_profile(sheet);
    const be_question question = {be_gemm_call(&call), calls, resident,
                                  be_measured_resources(profile)};
    const be_advice advice = be_advise(profile, &question);
    free(profile);
    return advice;
}

static be_gemm_args square(be_type type, int64_t n)
{
    return be_gemm_plain(type, n, n, n);
}

static void each_cause_is_named(void **state)
{
    (void)state;
    const be_gemm_args thin = be_gemm_plain(BE_DOUBLE, 8192, 8192, 8);
    assert_int_equal(advise(server_sheet, square(BE_FLOAT, 10), 1, false).limit, BE_LIMIT_LATENCY);
    assert_int_equal(advise(server_sheet, square(BE_FLOAT, 10), 9999, true).limit,
                     BE_LIMIT_LATENCY);
    assert_int_equal(advise(server_sheet, thin, 1, false).limit, BE_LIMIT_COPIES);
    assert_int_equal(advise(server_sheet, thin, 9999, true).limit, BE_LIMIT_UNDERFILL);
    assert_int_equal(advise(server_sheet, square(BE_DOUBLE, 30000), 1, false).limit,
                     BE_LIMIT_ARITHMETIC);
    assert_int_equal(advise(desktop_sheet, square(BE_DOUBLE, 4096), 1, false).limit,
                     BE_LIMIT_CUT_FP64);
    assert_int_equal(advise(desktop_sheet, square(BE_DOUBLE, 30000), 1, true).limit,
                     BE_LIMIT_MEMORY);
}

static void the_winner_changes_at_the_break_even_size(void **state)
{
    (void)state;
    for (int resident = 0; resident <= 1; resident++) {
        const int64_t calls = resident ? 1000000 : 1;
        const int64_t n = advise(server_sheet, square(BE_DOUBLE, 7), calls, resident).break_even.n;
        assert_int_equal(
            advise(server_sheet, square(BE_DOUBLE, n + n / 20), calls, resident).fastest,
            BE_ROUTE_GPU);
        assert_int_equal(
            advise(server_sheet, square(BE_DOUBLE, n - n / 20), calls, resident).fastest,
            BE_ROUTE_CPU);
    }
    assert_int_equal(advise(desktop_sheet, square(BE_DOUBLE, 999), 1, false).break_even.n, 0);
}

/* The copies take 13.48 ms, and each product saves 8.595 ms less 0.225. */
static void reuses_repay_the_copies(void **state)
{
    (void)state;
    const be_gemm_args thin = be_gemm_plain(BE_DOUBLE, 8192, 8192, 8);
    const be_advice once = advise(server_sheet, thin, 1, true);
    assert_near(once.reuses, 2, 0);
    assert_near(once.calls_to_start, 62, 0);
    assert_int_equal(once.fastest, BE_ROUTE_CPU);
    assert_int_equal(advise(server_sheet, thin, 2, true).fastest, BE_ROUTE_GPU);
    assert_true(isinf(advise(server_sheet, square(BE_FLOAT, 10), 1, true).reuses));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_cause_is_named),
                                       cmocka_unit_test(the_winner_changes_at_the_break_even_size),
                                       cmocka_unit_test(reuses_repay_the_copies)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
