#include "model/placement.h"
#include "support/test.h"

#include <math.h>

/* Two operands, which cost 7 and 3 to move to `target`. */
static int operations_until_move(be_place target, double here_seconds, double there_seconds)
{
    double rents[2][2] = {{0}};
    be_tenant operands[2] = {{.rent_seconds = rents[0]}, {.rent_seconds = rents[1]}};
    operands[0].move_seconds[target] = 7;
    operands[1].move_seconds[target] = 3;
    double work[2] = {here_seconds, here_seconds};
    work[target] = there_seconds;
    for (int count = 1; count < 1000; count++)
        if (be_place_operation(work, operands, 2) == target)
            return rents[0][target] == 0 && rents[1][target] == 0 ? count : -1;
    return 0;
}

static void data_moves_once_the_rent_would_have_paid_for_it(void **state)
{
    (void)state;
    for (be_place target = BE_ON_HOST; target <= BE_ON_CARD; target++) {
        assert_int_equal(operations_until_move(target, 20, 1), 1);
        assert_int_equal(operations_until_move(target, 4, 1), 4);
        assert_int_equal(operations_until_move(target, 1, 1.01), 0);
        assert_int_equal(operations_until_move(target, 1, INFINITY), 0);
    }
}

static void copies_that_staying_needs_count_against_it(void **state)
{
    (void)state;
    double rents[2][2] = {{0}};
    const be_tenant operands[2] = {{{0, 5}, rents[0]}, {{4.5, 0}, rents[1]}};
    assert_int_equal(be_place_operation((const double[]){2, 1}, operands, 2), BE_ON_CARD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_moves_once_the_rent_would_have_paid_for_it),
        cmocka_unit_test(copies_that_staying_needs_count_against_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
