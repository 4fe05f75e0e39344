#include "policy/placement.h"
#include "support/test.h"

#include <stdbool.h>

/* Matrices that take 5 to copy either way, and all stand in one place. */
typedef struct {
    be_rent rents[3];
    be_place place;
    int moves;
} program;

static program starting(be_place place)
{
    const be_rent rent = {{5, 5}, 0};
    return (program){{rent, rent, rent}, place, 0};
}

static void operate(program *run, int first, int second, double host_seconds, double gpu_seconds)
{
    be_placed_operand operands[2] = {{&run->rents[first], {5, 5}}, {&run->rents[second], {5, 5}}};
    operands[0].move_seconds[run->place] = operands[1].move_seconds[run->place] = 0;
    const be_place place =
        be_place_operation((const double[]){host_seconds, gpu_seconds}, operands, 2);
    run->moves += place != run->place;
    run->place = place;
}

/* 0 if they never move. */
static int operations_until_move(program run, double here_seconds, double there_seconds)
{
    const bool on_host = run.place == BE_ON_HOST;
    run.moves = 0;
    for (int count = 1; count < 1000; count++) {
        operate(&run, 0, 1, on_host ? here_seconds : there_seconds,
                on_host ? there_seconds : here_seconds);
        if (run.moves)
            return count;
    }
    return 0;
}

static void data_moves_once_the_rent_would_have_paid_for_it(void **state)
{
    (void)state;
    for (be_place place = BE_ON_HOST; place <= BE_ON_CARD; place++) {
        assert_int_equal(operations_until_move(starting(place), 20, 1), 1);
        assert_int_equal(operations_until_move(starting(place), 4, 1), 4);
        assert_int_equal(operations_until_move(starting(place), 1, 1.01), 0);
    }
}

static void copies_that_staying_needs_count_against_it(void **state)
{
    (void)state;
    program run = starting(BE_ON_HOST);
    const be_placed_operand operands[2] = {{&run.rents[0], {0, 5}}, {&run.rents[1], {4.5, 0}}};
    assert_int_equal(be_place_operation((const double[]){2, 1}, operands, 2), BE_ON_CARD);
}

static void a_mixed_loop_settles_where_the_whole_is_faster(void **state)
{
    (void)state;
    for (int gain = 5; gain <= 7; gain += 2) {
        program run = starting(BE_ON_HOST);
        for (int turn = 0; turn < 1000; turn++) {
            operate(&run, 0, 1, 4 + gain, 4);
            operate(&run, 1, 2, 1, 4);
            operate(&run, 1, 2, 1, 4);
        }
        assert_int_equal(run.place, gain > 6 ? BE_ON_CARD : BE_ON_HOST);
        assert_int_equal(run.moves, gain > 6);
    }
}

static void the_programs_own_visits_count_against_the_gpu(void **state)
{
    (void)state;
    for (int gain = 9; gain <= 11; gain += 2) {
        program run = starting(BE_ON_HOST);
        for (int turn = 0; turn < 1000; turn++) {
            be_charge_visit(&run.rents[0], BE_ON_CARD);
            operate(&run, 0, 1, 1 + gain, 1);
            be_charge_visit(&run.rents[1], BE_ON_HOST);
        }
        assert_int_equal(run.moves, gain > 10);
    }
}

static void a_long_past_is_soon_outweighed(void **state)
{
    (void)state;
    program run = starting(BE_ON_HOST);
    for (int turn = 0; turn < 1000; turn++)
        operate(&run, 0, 1, 1000, 1);
    assert_int_equal(operations_until_move(run, 8, 1), 13);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_moves_once_the_rent_would_have_paid_for_it),
        cmocka_unit_test(copies_that_staying_needs_count_against_it),
        cmocka_unit_test(a_mixed_loop_settles_where_the_whole_is_faster),
        cmocka_unit_test(the_programs_own_visits_count_against_the_gpu),
        cmocka_unit_test(a_long_past_is_soon_outweighed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
