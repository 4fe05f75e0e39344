#include "policy/plan.h"

#include "base/numbers.h"

#include <math.h>

enum { SMALLEST_BLOCK = 16, BLOCK_GRAIN = 16, PANEL_GRAIN = 128, DEVICE_ALIGNMENT = 256 };

int64_t be_padded_rows(be_type type, int64_t rows)
{
    const int64_t per_line = 64 / be_element_bytes(type);
    return rows < 8 * per_line ? rows : be_round_up(rows, per_line);
}

static int64_t matrix_bytes(be_type type, int64_t rows, int64_t columns)
{
    return be_round_up(be_padded_rows(type, rows) * columns * be_element_bytes(type),
                       DEVICE_ALIGNMENT);
}

/* The size of the fewest equal parts that are no larger than `most`, a multiple of the grain. */
static int64_t even_part(int64_t total, int64_t most)
{
    return be_min(total, be_round_up(be_divide_up(total, be_divide_up(total, most)), BLOCK_GRAIN));
}

static bool fits(const be_gemm_args *call, int64_t side, int64_t memory_bytes, be_plan *plan)
{
    /* Traffic falls as a block of C grows, and does not depend on the depth. So a product that
     * has to be cut gives its memory to C. */
    be_gemm_args block = *call;
    const bool whole = side >= call->m && side >= call->n;
    block.m = plan->m = even_part(call->m, side);
    block.n = plan->n = even_part(call->n, side);
    block.k = plan->k = even_part(call->k, whole ? side : be_round_up(side / 2, BLOCK_GRAIN));
    plan->a_bytes = matrix_bytes(call->type, be_stored_rows_a(&block), be_stored_columns_a(&block));
    plan->b_bytes = matrix_bytes(call->type, be_stored_rows_b(&block), be_stored_columns_b(&block));
    plan->c_bytes = matrix_bytes(call->type, block.m, block.n);
    return plan->a_bytes + plan->b_bytes + plan->c_bytes <= memory_bytes;
}

/* A narrow panel shortens the wait for the first strip and after the last. It is limited by the
 * fixed cost of a step, and by the runs in which the host reads rows of A. */
static int64_t panel_width(be_type type, const be_plan *plan)
{
    const int64_t least_step_bytes = 2 * BE_MIB;
    const int64_t least_run_bytes = BE_KIB;
    const int64_t size = be_element_bytes(type);
    const int64_t by_count = be_divide_up(be_max(plan->m, plan->n), BE_MOST_PANELS);
    const int64_t by_bytes = least_step_bytes / (size * be_max(plan->k, be_min(plan->m, plan->n)));
    return be_round_up(be_max(be_max(by_count, by_bytes), least_run_bytes / size), PANEL_GRAIN);
}

bool be_plan_product(const be_gemm_args *call, int64_t memory_bytes, be_plan *plan)
{
    plan->has_a = plan->has_b = false;
    int64_t side = BE_LONGEST_COLUMN_BYTES / be_element_bytes(call->type);
    while (!fits(call, side, memory_bytes, plan)) {
        side = side * 15 / 16 / BLOCK_GRAIN * BLOCK_GRAIN;
        if (side < SMALLEST_BLOCK)
            return false;
    }
    plan->panel = panel_width(call->type, plan);
    return true;
}

/* Here a step is all that the host pays for. With p panels, all but 1/p of the shorter activities
 * hide behind the longest. Everything is counted in the bytes that the link moves meanwhile. */
void be_plan_for_pinned(be_type type, be_plan *plan)
{
    const double step_bytes = (double)BE_MIB;
    const double flops_per_byte = 256;
    const double size = (double)be_element_bytes(type);
    const double up = size * (double)(plan->m + plan->n) * (double)plan->k;
    const double down = size * (double)plan->m * (double)plan->n;
    const be_gemm_args block = be_gemm_plain(type, plan->m, plan->n, plan->k);
    const double hidden =
        fmin(up, down) + fmin(fmax(up, down), be_gemm_flops(&block) / flops_per_byte);
    const int64_t panels = be_clamp(llround(sqrt(hidden / step_bytes)), 1, BE_MOST_PANELS);
    plan->panel = be_round_up(be_divide_up(be_max(plan->m, plan->n), panels), PANEL_GRAIN);
}

void be_plan_for_resident(const be_gemm_args *call, unsigned resident, be_plan *plan)
{
    plan->has_a = resident & 1 && be_is_one_block(call, plan);
    plan->has_b = resident & 2 && be_is_one_block(call, plan);
    plan->a_bytes = plan->has_a ? 0 : plan->a_bytes;
    plan->b_bytes = plan->has_b ? 0 : plan->b_bytes;
}

int be_plan_steps(const be_plan *plan, int64_t m, int64_t n, be_step steps[BE_MOST_STEPS])
{
    /* With both there, C still comes down in strips. */
    const int64_t height = plan->has_a ? m : plan->panel;
    const int64_t width = plan->has_b && !plan->has_a ? n : plan->panel;
    int count = 0;
    for (int64_t rows = 0, columns = 0; rows < m || columns < n; count++) {
        if (rows < m && (rows <= columns || columns == n)) {
            steps[count] = (be_step){true, {rows, be_min(height, m - rows)}, {0, columns}};
            rows += steps[count].rows.count;
        } else {
            steps[count] = (be_step){false, {0, rows}, {columns, be_min(width, n - columns)}};
            columns += steps[count].columns.count;
        }
    }
    return count;
}
