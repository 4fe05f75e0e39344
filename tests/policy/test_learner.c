/* Plays programs against the learner, with times taken from a profile that it does not have. */
#include "base/numbers.h"
#include "machines.h"
#include "policy/learner.h"
#include "policy/race.h"
#include "support/near.h"

#include <stdlib.h>

static const be_resources resources = {.blas_threads = 16, .staging_threads = 12};

typedef struct {
    be_profile *truth, *belief;
    be_learner learner;
    uint64_t seed;
    bool has_run[BE_ROUTE_COUNT];
    double interference; /* what the two sides cost each other on the hybrid route, as a share */
    be_route best;
    double spent_seconds, ideal_seconds;
} world;

static world *make_world(machine_sheet sheet)
{
    world *made = calloc(1, sizeof *made);
    if (!made)
        abort();
    made->truth = make_profile(sheet);
    made->belief = make_profile(sheet);
    return made;
}

static void free_world(world *place)
{
    free(place->truth);
    free(place->belief);
    free(place);
}

static double true_seconds(const world *place, const be_gemm_args *call, be_route route)
{
    return route == BE_ROUTE_HYBRID
               ? be_predict_split(place->truth, call, &resources).seconds *
                     (1 + place->interference)
               : be_predict_gemm(place->truth, call, &resources).seconds[route];
}

static be_choice choose(be_learner *learner, const be_gemm_args *product,
                        const be_prediction *prediction, unsigned routes)
{
    const be_call call = be_gemm_call(product);
    return be_choose(learner, &call, &resources, prediction, routes);
}

/* With 10% of noise, and a first run on each route that is slower by half. */
static double take_time(world *place, const be_gemm_args *call, be_route route)
{
    const double seconds = true_seconds(place, call, route) *
                           (0.95 + 0.1 * be_random(&place->seed)) *
                           (place->has_run[route] ? 1 : 1.5);
    place->has_run[route] = true;
    place->spent_seconds += seconds;
    return seconds;
}

/* Returns how much slower than the best single device the route is that the learner now thinks
 * best. */
static double play(world *place, const be_gemm_args *call)
{
    const be_prediction belief = be_predict_gemm(place->belief, call, &resources);
    const be_choice choice = choose(&place->learner, call, &belief, BE_ALL_ROUTES);
    be_learn(&place->learner, &choice, choice.route, take_time(place, call, choice.route));
    be_gemm_args probe = *call;
    const double predicted =
        choice.probe_seconds > 0 ? be_shrink_probe(place->belief, &resources, &choice, &probe) : 0;
    if (predicted > 0) {
        const double first = take_time(place, &probe, choice.probe);
        const double second = take_time(place, &probe, choice.probe);
        be_learn_probe(&place->learner, &choice, second / predicted, first + second);
    }
    double truth[BE_ROUTE_COUNT];
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        truth[route] = true_seconds(place, call, route);
    const double chosen = truth[choice.best];
    place->ideal_seconds += truth[be_fastest_route(truth)];
    place->best = choice.best;
    truth[BE_ROUTE_HYBRID] = INFINITY;
    return chosen / truth[be_fastest_route(truth)];
}

static void check_healing(machine_sheet sheet, const be_gemm_args *call, be_route route,
                          double factor)
{
    world *place = make_world(sheet);
    be_forgo(&place->learner, 0.5, 0.5);
    distort(place->belief, route, factor);
    for (int i = 1; i <= 100; i++) {
        const double loss = play(place, call);
        if (i >= 50 && !(loss <= 1.12))
            fail_msg("%s at n = %d, %s wrong by %g: call %d is %.2f times too slow",
                     be_routine_name(BE_GEMM, call->type).text, (int)call->n, be_route_names[route],
                     factor, i, loss);
    }
    free_world(place);
}

static void a_profile_wrong_by_ten_heals_within_fifty_calls(void **state)
{
    (void)state;
    for (int64_t n = 128; n <= 16384; n += n / 4) {
        for (be_route route = 0; route < BE_ROUTE_HYBRID; route++) {
            for (be_type type = BE_FLOAT; type <= BE_DOUBLE; type++) {
                const be_gemm_args call = be_gemm_plain(type, n, n, n);
                check_healing(server_sheet, &call, route, 10);
                check_healing(server_sheet, &call, route, 0.1);
                check_healing(desktop_sheet, &call, route, 10);
                check_healing(desktop_sheet, &call, route, 0.1);
            }
        }
    }
}

static void sizes_that_never_repeat_heal_too(void **state)
{
    (void)state;
    world *place = make_world(desktop_sheet);
    distort(place->belief, BE_ROUTE_GPU, 0.1);
    for (int i = 0; i < 100; i++) {
        int64_t sizes[3];
        for (int j = 0; j < 3; j++)
            sizes[j] = (int64_t)exp2(9 + 4 * be_random(&place->seed));
        const be_gemm_args call = be_gemm_plain(BE_DOUBLE, sizes[0], sizes[1], sizes[2]);
        const double loss = play(place, &call);
        assert_true(i < 50 || loss < 1.12);
    }
    free_world(place);
}

static void looking_at_losing_routes_costs_at_most_two_percent(void **state)
{
    (void)state;
    for (int64_t n = 128; n <= 8192; n += n / 4) {
        world *place = make_world(server_sheet);
        const be_gemm_args call = be_gemm_plain(BE_DOUBLE, n, n, n);
        for (int i = 0; i < 5000; i++)
            play(place, &call);
        assert_near(place->spent_seconds, place->ideal_seconds, 0.02);
        free_world(place);
    }
}

static void a_busy_gpu_is_left_and_taken_up_again(void **state)
{
    (void)state;
    world *place = make_world(server_sheet);
    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 1024, 1024, 1024);
    for (int i = 0; i < 10; i++)
        assert_near(play(place, &call), 1, 0);
    distort(place->truth, BE_ROUTE_GPU, 16);
    for (int i = 0; i < 10; i++)
        assert_true(play(place, &call) == 1 || i < 3);
    distort(place->truth, BE_ROUTE_GPU, 1.0 / 16);
    for (int i = 0; i < 600; i++)
        assert_true(play(place, &call) == 1 || i < 500);
    free_world(place);
}

/* Calls of one kind on which the model has the BLAS at 300 us. Returns the last one's best route.
 */
static be_route repeat_kind(be_learner *learner, be_routine routine, double predicted_gpu,
                            const double seconds[BE_ROUTE_COUNT])
{
    const be_call call = {routine, BE_DOUBLE, .m = 256, .n = 256, .k = 256, .batch = 1};
    const be_prediction predicted = {
        .seconds = {300e-6, INFINITY, predicted_gpu, INFINITY, INFINITY}};
    be_choice choice = {0};
    for (int i = 0; i < 10; i++) {
        choice = be_choose(learner, &call, &resources, &predicted, BE_ALL_ROUTES);
        be_learn(learner, &choice, choice.route, seconds[choice.route]);
    }
    return choice.best;
}

static void a_costly_look_at_the_gpu_does_not_hide_a_faster_blas(void **state)
{
    (void)state;
    static be_learner learner;
    be_forgo(&learner, 0.5, 0.5);
    const double loading_kernels[BE_ROUTE_COUNT] = {[BE_ROUTE_CPU] = 300e-6, [BE_ROUTE_GPU] = 0.08};
    const double near_tie[BE_ROUTE_COUNT] = {[BE_ROUTE_CPU] = 200e-6, [BE_ROUTE_GPU] = 270e-6};
    assert_int_equal(repeat_kind(&learner, BE_SYR2K, 400e-6, loading_kernels), BE_ROUTE_CPU);
    assert_int_equal(repeat_kind(&learner, BE_SYMM, 270e-6, near_tie), BE_ROUTE_CPU);
}

/* The calls of one kind that take the small route, where it takes 45 ms and the BLAS 3.4. The
 * BLAS's first call has its threads to start. */
static int small_calls(double predicted_blas, double predicted_small, double first_seconds)
{
    static be_learner learner;
    learner = (be_learner){0};
    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 64, 4096, 4096);
    const be_prediction predicted = {
        .seconds = {predicted_blas, predicted_small, INFINITY, INFINITY, INFINITY}};
    const double seconds[] = {[BE_ROUTE_CPU] = 3.4e-3, [BE_ROUTE_SMALL] = 45e-3};
    int count = 0;
    for (int i = 0; i < 20000; i++) {
        const be_choice choice = choose(&learner, &call, &predicted, BE_HOST_ROUTES);
        const bool is_small = choice.route == BE_ROUTE_SMALL;
        count += is_small;
        be_learn(&learner, &choice, choice.route,
                 i == 0 && !is_small ? first_seconds : seconds[choice.route]);
        if (choice.probe_seconds > 0)
            be_learn_probe(&learner, &choice,
                           seconds[choice.probe] / choice.predicted[choice.probe], 2e-3);
    }
    return count;
}

static void the_small_route_is_not_tried_where_it_cannot_win(void **state)
{
    (void)state;
    assert_int_equal(small_calls(3.4e-3, 45e-3, 3.4e-3), 0);
    assert_int_equal(small_calls(3.4e-3, 45e-3, 0.1), 0);
    assert_int_equal(small_calls(0.1, 45e-3, 3.4e-3), 0);
    assert_int_equal(small_calls(0.1, 45e-3, 0.1), 0);
    assert_int_equal(small_calls(30e-3, 20e-3, 3.4e-3), 0);
    /* Only a call can show that our own kernels are not as their profile says. */
    assert_int_equal(small_calls(3.4e-3, 1e-3, 3.4e-3), 1);
}

static void a_spot_check_heals_a_profile_before_the_first_call(void **state)
{
    (void)state;
    for (int64_t n = 128; n <= 4096; n *= 2) {
        world *place = make_world(desktop_sheet);
        const be_gemm_args call = be_gemm_plain(BE_DOUBLE, n, n, n);
        distort(place->belief, BE_ROUTE_CPU, 8500);
        const be_prediction belief = be_predict_gemm(place->belief, &call, &resources);
        assert_true(be_claim_spot_check(&place->learner, BE_DOUBLE, &belief));
        assert_false(be_claim_spot_check(&place->learner, BE_DOUBLE, &belief));
        be_learn_spot_check(&place->learner, BE_DOUBLE, 1.0 / 8500);
        const be_call getrf = {BE_GETRF, BE_DOUBLE, .m = n, .n = n, .batch = 1};
        const be_choice solver =
            be_choose(&place->learner, &getrf, &resources, &belief, BE_ALL_ROUTES);
        assert_near(solver.expected[BE_ROUTE_CPU], true_seconds(place, &call, BE_ROUTE_CPU), 1e-6);
        for (int i = 0; i < 5; i++)
            assert_true(play(place, &call) < 1.12);
        free_world(place);
    }
}

static void a_blas_that_is_far_behind_is_not_waited_for(void **state)
{
    (void)state;
    static be_learner learner;
    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 2048, 2048, 2048);
    const be_prediction predicted = {.seconds = {8, 0.4, INFINITY, INFINITY, INFINITY}};
    be_learn_spot_check(&learner, BE_DOUBLE, 0.8);
    assert_int_equal(choose(&learner, &call, &predicted, BE_HOST_ROUTES).route, BE_ROUTE_SMALL);
}

static void a_hybrid_that_a_wrong_profile_hides_is_found(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        world *place = make_world(desktop_sheet);
        const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 4096, 4096, 4096);
        distort(place->belief, i % 2 ? BE_ROUTE_CPU : BE_ROUTE_GPU, i / 2 ? 4 : 0.25);
        for (int calls = 0; calls < 100; calls++)
            assert_true(play(place, &call) < 0.85 || calls < 50);
        free_world(place);
    }
}

static void a_hybrid_that_loses_is_not_kept(void **state)
{
    (void)state;
    for (int64_t n = 2048; n <= 16384; n *= 2) {
        world *place = make_world(desktop_sheet);
        const be_gemm_args call = be_gemm_plain(BE_DOUBLE, n, n, n);
        play(place, &call);
        assert_int_equal(place->best, BE_ROUTE_HYBRID);
        place->interference = 0.7;
        for (int i = 0; i < 400; i++) {
            play(place, &call);
            assert_true(place->best == BE_ROUTE_CPU || i < 8);
        }
        assert_near(place->spent_seconds, place->ideal_seconds, 0.03);
        free_world(place);
    }
}

static void a_split_follows_what_proves_even_but_not_one_bad_call(void **state)
{
    (void)state;
    static be_learner learner;
    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 999, 999, 999);
    const be_prediction predicted = {
        .seconds = {2, 99, 2, 1, INFINITY}, .unattended_seconds = 2, .split = {0.8, 1, 1}};
    for (int i = 0; i < 30; i++) {
        const be_choice choice = choose(&learner, &call, &predicted, BE_ALL_ROUTES);
        assert_true(i > 0 || fabs(choice.split.gpu_share - 0.8) < 1e-9);
        assert_true(i < 10 || fabs(choice.split.gpu_share - 0.3) < (i < 20 ? 0.03 : 0.09));
        be_learn_split(&learner, &choice, i == 20 ? 0.99 : 0.3);
    }
}

static int calls_until_start(double cpu_seconds, double gpu_seconds)
{
    static be_learner learner;
    learner = (be_learner){0};
    const be_gemm_args call = be_gemm_plain(BE_DOUBLE, 999, 999, 999);
    const be_prediction predicted = {
        .seconds = {cpu_seconds, 99 * cpu_seconds, gpu_seconds, INFINITY, INFINITY}};
    for (int calls = 1; calls < 10000; calls++) {
        const be_choice choice = choose(&learner, &call, &predicted, BE_HOST_ROUTES);
        assert_int_not_equal(choice.route, BE_ROUTE_GPU);
        if (be_first_use_is_due(&learner, &choice, 0, 0.5))
            return calls;
    }
    return 0;
}

static void the_gpu_starts_once_that_would_have_paid(void **state)
{
    (void)state;
    assert_int_equal(calls_until_start(2, 0.04), 1);
    assert_int_equal(calls_until_start(0.04, 0.01), 17);
    assert_int_equal(calls_until_start(0.3, 0.9), 84);
    assert_int_equal(calls_until_start(0.3, 9), 0);
}

static be_route run_race(be_route expected, double cpu_cost, double small_cost, int *losing_calls)
{
    be_race race = {0};
    *losing_calls = 0;
    for (int calls = 0; !race.settled; calls++) {
        assert_in_range(calls, 0, 100);
        const be_route route = be_race_route(&race, expected);
        const double cost = route == BE_ROUTE_CPU ? cpu_cost : small_cost;
        *losing_calls += cost > fmin(cpu_cost, small_cost);
        be_race_record(&race, route, calls % 7 == 0 ? 50 * cost : cost, 1);
    }
    return be_race_route(&race, expected);
}

static void a_race_finds_the_faster_side_despite_interruptions(void **state)
{
    (void)state;
    int losing_calls = 0;
    for (be_route expected = BE_ROUTE_CPU; expected <= BE_ROUTE_SMALL; expected++) {
        assert_int_equal(run_race(expected, 1, 1.05, &losing_calls), BE_ROUTE_CPU);
        assert_int_equal(run_race(expected, 1.05, 1, &losing_calls), BE_ROUTE_SMALL);
        assert_int_equal(run_race(expected, 20, 1, &losing_calls), BE_ROUTE_SMALL);
        assert_in_range(losing_calls, 1, 8);
    }
}

static void a_winner_that_falls_behind_must_race_again(void **state)
{
    (void)state;
    be_race race = {0};
    while (!race.settled) {
        const be_route route = be_race_route(&race, BE_ROUTE_CPU);
        be_race_record(&race, route, route == BE_ROUTE_CPU ? 2e-5 : 1e-5, 1e6);
    }
    static const double samples[] = {9e-5, 9e-5, 1e-5, 3e-5, 3e-5, 3e-5};
    for (int i = 0; i < BE_COUNT(samples); i++) {
        assert_true(race.settled);
        be_race_record(&race, BE_ROUTE_SMALL, samples[i], 1e6);
    }
    assert_false(race.settled);
}

static be_race race_with_refusals(int in_eight)
{
    be_race race = {0};
    for (int calls = 0; !race.settled; calls++) {
        assert_in_range(calls, 0, 100);
        const be_route route = be_race_route(&race, BE_ROUTE_SMALL);
        if (route == BE_ROUTE_SMALL && calls % 8 < in_eight)
            be_race_record_refusal(&race);
        else
            be_race_record(&race, route, route == BE_ROUTE_CPU ? 2e-7 : 1e-7, 1);
    }
    return race;
}

static void a_call_that_is_handed_back_costs_both_sides_time(void **state)
{
    (void)state;
    for (int in_eight = 0; in_eight <= 8; in_eight++) {
        const be_race race = race_with_refusals(in_eight);
        assert_int_equal(be_race_route(&race, BE_ROUTE_SMALL),
                         in_eight < 4 ? BE_ROUTE_SMALL : BE_ROUTE_CPU);
    }
    be_race race = race_with_refusals(0);
    for (int i = 0; i < 3; i++) {
        assert_true(race.settled);
        be_race_record_refusal(&race);
    }
    assert_false(race.settled);
}

/* Of twenty calls, those that stay with a driver which the model has 4 times slower than its
 * substitute. */
static int calls_on_own_driver(double own_seconds, double substitute_seconds)
{
    static be_learner learner;
    learner = (be_learner){0};
    const be_call call = {BE_SYEV, BE_DOUBLE, .jobz = 'V', .n = 1000, .batch = 1};
    const be_prediction predicted = {.seconds = {4, INFINITY, INFINITY, INFINITY, 1}};
    int count = 0;
    for (int i = 0; i < 20; i++) {
        const be_choice choice = be_choose(&learner, &call, &resources, &predicted, BE_HOST_ROUTES);
        const bool is_own = choice.route == BE_ROUTE_CPU;
        count += is_own;
        /* As when the substitute fails its check. */
        if (!is_own && substitute_seconds > own_seconds)
            be_learn(&learner, &choice, BE_ROUTE_CPU, own_seconds);
        be_learn(&learner, &choice, choice.route, is_own ? own_seconds : substitute_seconds);
    }
    return count;
}

static void a_wrong_profile_does_not_part_a_driver_from_its_substitute(void **state)
{
    (void)state;
    assert_int_equal(calls_on_own_driver(4, 1), 0);
    assert_int_equal(calls_on_own_driver(40, 10), 0);
    assert_int_equal(calls_on_own_driver(0.4, 0.1), 0);
    assert_in_range(calls_on_own_driver(4, 5), 16, 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_wrong_by_ten_heals_within_fifty_calls),
        cmocka_unit_test(sizes_that_never_repeat_heal_too),
        cmocka_unit_test(looking_at_losing_routes_costs_at_most_two_percent),
        cmocka_unit_test(a_busy_gpu_is_left_and_taken_up_again),
        cmocka_unit_test(a_costly_look_at_the_gpu_does_not_hide_a_faster_blas),
        cmocka_unit_test(the_small_route_is_not_tried_where_it_cannot_win),
        cmocka_unit_test(a_spot_check_heals_a_profile_before_the_first_call),
        cmocka_unit_test(a_blas_that_is_far_behind_is_not_waited_for),
        cmocka_unit_test(a_hybrid_that_a_wrong_profile_hides_is_found),
        cmocka_unit_test(a_hybrid_that_loses_is_not_kept),
        cmocka_unit_test(a_split_follows_what_proves_even_but_not_one_bad_call),
        cmocka_unit_test(the_gpu_starts_once_that_would_have_paid),
        cmocka_unit_test(a_wrong_profile_does_not_part_a_driver_from_its_substitute),
        cmocka_unit_test(a_race_finds_the_faster_side_despite_interruptions),
        cmocka_unit_test(a_call_that_is_handed_back_costs_both_sides_time),
        cmocka_unit_test(a_winner_that_falls_behind_must_race_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
