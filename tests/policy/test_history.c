#include "base/numbers.h"
#include "policy/learner.h"
#include "support/near.h"

enum { DAY = 24 * 3600, TODAY = 20000 * DAY };

static const be_resources resources = {.blas_threads = 16, .staging_threads = 12};
static be_history history;
static be_learner learner;

static int forget(void **state)
{
    (void)state;
    history = (be_history){0};
    learner = (be_learner){0};
    return 0;
}

static be_call square(int64_t n)
{
    const be_gemm_args product = be_gemm_plain(BE_DOUBLE, n, n, n);
    return be_gemm_call(&product);
}

static bool add(int64_t n, double seconds, int64_t date)
{
    const be_call call = square(n);
    be_past_call past = be_past_call_of(&call, resources.blas_threads);
    past.seconds = seconds;
    past.date = date;
    return be_history_add(&history, &past);
}

static double recall(be_call call, int threads)
{
    const be_past_call past = be_past_call_of(&call, threads);
    return be_recall_seconds(&history, &past);
}

static void a_time_is_scaled_from_the_nearest_call(void **state)
{
    (void)state;
    add(1000, 1, TODAY);
    add(1500, 2, TODAY);
    assert_near(recall(square(1000), 16), 1, 1e-12);
    assert_near(recall(square(1100), 16), 1.331, 1e-12);
    assert_near(recall(square(1350), 16), 2 * 0.729, 1e-12);
    assert_true(recall(square(499), 16) == 0 && recall(square(3001), 16) == 0);
}

static void other_threads_types_routines_and_options_recall_nothing(void **state)
{
    (void)state;
    add(1000, 1, TODAY);
    be_call others[] = {square(1000), square(1000), square(1000)};
    others[0].type = BE_FLOAT;
    others[1].routine = BE_SYRK;
    others[2].transb = 'T';
    for (int i = 0; i < BE_COUNT(others); i++)
        assert_true(recall(others[i], 16) == 0);
    assert_true(recall(square(1000), 8) == 0);
}

static void only_news_changes_it(void **state)
{
    (void)state;
    assert_true(add(1000, 1, TODAY));
    assert_false(add(1000, 1.2, TODAY + 60));
    assert_false(add(1100, 1.331, TODAY + 60));
    assert_near(recall(square(1000), 16), 1, 1e-12);
    assert_true(add(1000, 0.5, TODAY + 60));
    assert_near(recall(square(1000), 16), 0.5, 1e-12);
    assert_true(add(1000, 0.5, TODAY + 2 * DAY));
    assert_int_equal(history.count, 1);
}

static void calls_expire_after_a_week_either_way(void **state)
{
    (void)state;
    add(100, 1, TODAY - 8 * DAY);
    add(1000, 1, TODAY - 6 * DAY);
    add(10000, 1, TODAY + 8 * DAY);
    be_history_expire(&history, TODAY);
    assert_int_equal(history.count, 1);
    assert_int_equal(history.calls[0].sizes[0], 1000);
}

static void a_full_history_drops_its_oldest_call(void **state)
{
    (void)state;
    const be_call call = square(1000);
    for (int threads = 1; threads <= BE_HISTORY_LENGTH + 1; threads++) {
        be_past_call past = be_past_call_of(&call, threads);
        past.seconds = 1;
        past.date = TODAY - (threads == 77);
        assert_true(be_history_add(&history, &past));
    }
    for (int threads = 1; threads <= BE_HISTORY_LENGTH + 1; threads++)
        assert_true((recall(call, threads) == 0) == (threads == 77));
}

/* The model has the BLAS at 0.1 s, and the GPU at 0.2, which is right. */
static be_route make_call(int64_t n, double blas_seconds)
{
    const be_call call = square(n);
    const be_prediction predicted = {.seconds = {0.1, INFINITY, 0.2, INFINITY, INFINITY}};
    const be_choice choice = be_choose(&learner, &call, &resources, &predicted, BE_ALL_ROUTES);
    const bool is_blas = choice.route == BE_ROUTE_CPU;
    const double seconds = is_blas ? blas_seconds : 0.2;
    be_learn(&learner, &choice, choice.route, seconds);
    be_learn_saving(&learner, &choice,
                    (be_call_times){choice.route, seconds, .blas_seconds = is_blas ? seconds : 0});
    return choice.route;
}

static void begin_next_run(void)
{
    be_list_blas_times(&learner, TODAY, &history);
    learner = (be_learner){.history = history};
}

static void the_next_run_routes_its_first_call_by_it(void **state)
{
    (void)state;
    assert_int_equal(make_call(1000, 3), BE_ROUTE_CPU);
    begin_next_run();
    assert_int_equal(make_call(1000, 3), BE_ROUTE_GPU);
    begin_next_run();
    assert_near(recall(square(1000), 16), 3, 1e-6);
}

static void a_history_that_is_too_hopeful_heals_in_one_run(void **state)
{
    (void)state;
    add(1000, 0.001, TODAY);
    begin_next_run();
    assert_int_equal(make_call(1000, 3), BE_ROUTE_CPU);
    begin_next_run();
    assert_int_equal(make_call(1000, 3), BE_ROUTE_GPU);
}

static void a_blas_that_is_remembered_as_slow_is_tried_again(void **state)
{
    (void)state;
    add(1000, 0.3, TODAY);
    begin_next_run();
    assert_int_equal(make_call(1000, 0.1), BE_ROUTE_GPU);
    for (int i = 0; i < 60; i++)
        make_call(1000, 0.1);
    begin_next_run();
    assert_int_equal(make_call(1000, 0.1), BE_ROUTE_CPU);
}

static void one_short_call_is_not_remembered(void **state)
{
    (void)state;
    make_call(200, 0.005);
    make_call(1000, 0.005);
    make_call(1000, 0.001);
    begin_next_run();
    assert_int_equal(history.count, 1);
    assert_near(recall(square(1000), 16), 0.001, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_time_is_scaled_from_the_nearest_call, forget),
        cmocka_unit_test_setup(other_threads_types_routines_and_options_recall_nothing, forget),
        cmocka_unit_test_setup(only_news_changes_it, forget),
        cmocka_unit_test_setup(calls_expire_after_a_week_either_way, forget),
        cmocka_unit_test_setup(a_full_history_drops_its_oldest_call, forget),
        cmocka_unit_test_setup(the_next_run_routes_its_first_call_by_it, forget),
        cmocka_unit_test_setup(a_history_that_is_too_hopeful_heals_in_one_run, forget),
        cmocka_unit_test_setup(a_blas_that_is_remembered_as_slow_is_tried_again, forget),
        cmocka_unit_test_setup(one_short_call_is_not_remembered, forget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
