#include "base/numbers.h"
#include "policy/plan.h"
#include "support/test.h"

#include <math.h>

/* Each strip must extend the finished rectangle, by rows or columns whose panel it sends. */
static void check_steps(const be_plan *plan)
{
    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, plan->m, plan->n, steps);
    int64_t rows = 0;
    int64_t columns = 0;
    assert_in_range(count, 2, BE_MOST_STEPS);
    for (const be_step *step = steps; step < steps + count; step++) {
        const be_range added = step->sends_a ? step->rows : step->columns;
        const be_range across = step->sends_a ? step->columns : step->rows;
        assert_int_equal(added.first, step->sends_a ? rows : columns);
        assert_in_range(added.count, 1, plan->panel);
        assert_int_equal(across.first, 0);
        assert_int_equal(across.count, step->sends_a ? columns : rows);
        *(step->sends_a ? &rows : &columns) += added.count;
    }
    assert_int_equal(rows, plan->m);
    assert_int_equal(columns, plan->n);
}

static void any_product_fits_any_memory_and_is_covered_once(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 20000; trial++) {
        int64_t sizes[3];
        for (int i = 0; i < 3; i++)
            sizes[i] = (int64_t)exp2(32 * be_random(&seed));
        const int64_t memory_bytes = (int64_t)exp2(16 + 21 * be_random(&seed));
        be_gemm_args call = be_gemm_plain((be_type)(trial % 4), sizes[0], sizes[1], sizes[2]);
        call.op_a = (be_op)(trial % 3);
        call.op_b = (be_op)(trial / 3 % 3);
        be_plan plan;
        assert_true(be_plan_product(&call, memory_bytes, &plan));
        assert_in_range(plan.a_bytes + plan.b_bytes + plan.c_bytes, 1, memory_bytes);
        const int64_t longest = BE_LONGEST_COLUMN_BYTES / be_element_bytes(call.type);
        assert_in_range(plan.m, 1, be_min(call.m, longest));
        assert_in_range(plan.n, 1, be_min(call.n, longest));
        assert_in_range(plan.k, 1, be_min(call.k, longest));
        check_steps(&plan);
    }
}

static void what_fits_is_not_cut(void **state)
{
    (void)state;
    const be_gemm_args call = be_gemm_plain(BE_FLOAT, 30000, 30000, 30000);
    be_plan plan;
    assert_true(be_plan_product(&call, 11 * BE_GIB, &plan));
    assert_true(plan.m == 30000 && plan.n == 30000 && plan.k == 30000);
    assert_false(be_plan_product(&call, 1000, &plan));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_product_fits_any_memory_and_is_covered_once),
        cmocka_unit_test(what_fits_is_not_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
