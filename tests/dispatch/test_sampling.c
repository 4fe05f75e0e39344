/* What the account makes of a few timed calls among many, and of the calls of several threads. The
 * times are invented. */
#include "base/threads.h"
#include "dispatch/program_call.h"
#include "support/near.h"

#include <string.h>
#include <unistd.h>

/* The first call takes a second, and each later one a microsecond. Their own calls save half. */
static const be_account_row *row_after(be_routine routine, int count)
{
    static be_account account;
    const be_account_place place = {routine, BE_DOUBLE,
                                    be_row_for((const int64_t[]){4, 4, 4}, BE_WENT_CPU)};
    be_claim_counts();
    for (int i = 0; i < count; i++) {
        const double seconds = i == 0 ? 1 : 1e-6;
        if (!be_count_quickly(routine, place.type, place.row))
            be_count_call(place, (be_booking){seconds, .nested_saved.measured = seconds / 2}, true);
    }
    account.wall_seconds = 1e5;
    be_ledger_close(be_this_process()->ledger, NULL, &account);
    const be_account_row *row = account.rows;
    while (strcmp(row->routine.text, be_routine_name(routine, place.type).text) != 0)
        row++;
    assert_int_equal(row->count, count);
    return row;
}

static void a_slow_first_call_stands_for_no_other(void **state)
{
    (void)state;
    assert_near(row_after(BE_GETRF, 1)->seconds, 1, 1e-10);
    assert_near(row_after(BE_GETRS, 101)->seconds, 1.0001, 5e-7);
    assert_near(row_after(BE_GESV, 1000001)->seconds, 2, 9e-4);
}

static void only_a_row_that_is_all_timed_has_a_nested_saving(void **state)
{
    (void)state;
    const be_account_row *row = row_after(BE_POTRF, 5);
    assert_false(row->sampled);
    assert_near(row->nested_saved.measured, 0.500002, 1e-8);
    row = row_after(BE_POSV, 5000);
    assert_true(row->sampled);
    assert_true(row->nested_saved.measured == 0);
}

static void an_interrupted_call_saves_what_the_race_found(void **state)
{
    (void)state;
    const be_race race = {.best = {[BE_ROUTE_CPU] = 3e-9F, [BE_ROUTE_SMALL] = 1e-9F},
                          .runs = {8, 8},
                          .settled = true};
    assert_int_equal(be_race_route(&race, BE_ROUTE_CPU), BE_ROUTE_SMALL);
    assert_near(be_race_saving(&race, BE_ROUTE_SMALL, 100, 1e-3, 10).predicted, 200e-9, 1e-6);
}

/* Each thread makes one call, which saves as much as it takes. Calls of a microsecond end too far
 * apart to overlap, and calls of ten seconds too close together not to. */
static const be_account *account_of_threads(int threads, double seconds)
{
    static be_account account;
    const be_account_place place = {BE_GEMM, BE_DOUBLE,
                                    be_row_for((const int64_t[]){900, 900, 900}, BE_WENT_GPU)};
    be_ledger *ledger = be_ledger_create();
    for (int i = 0; i < threads; i++) {
        usleep(10);
        be_ledger_add_busy(ledger, be_ledger_claim(ledger), seconds);
        be_ledger_enter(ledger, place, (be_booking){seconds, .saved.measured = seconds});
    }
    account.wall_seconds = 100;
    be_ledger_close(ledger, NULL, &account);
    return &account;
}

static void only_threads_that_outnumber_the_cores_at_once_leave_no_saving(void **state)
{
    (void)state;
    const int cores = be_usable_cores();
    const be_account *account = account_of_threads(cores, 10);
    assert_false(account->is_oversubscribed);
    assert_near(account->saved.measured, 10, 1e-6);

    account = account_of_threads(2 * cores, 1e-6);
    assert_false(account->is_oversubscribed);
    assert_true(account->saved.measured > 0);

    account = account_of_threads(2 * cores, 10);
    assert_true(account->is_oversubscribed);
    assert_near(be_blas_wall_seconds(account), 10, 0.2);
    assert_true(account->saved.measured == 0 && account->rows[0].saved.measured == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_first_call_stands_for_no_other),
        cmocka_unit_test(only_a_row_that_is_all_timed_has_a_nested_saving),
        cmocka_unit_test(an_interrupted_call_saves_what_the_race_found),
        cmocka_unit_test(only_threads_that_outnumber_the_cores_at_once_leave_no_saving)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
