/* LU, Cholesky and triangular solves of a whole batch. Each halves its matrices until a leaf kernel
 * can take them, which leaves most of the work to cuBLAS's batched product. */
#include "backend/cuda/kernels/arguments.h"
#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/routines/rows.h"
#include "base/numbers.h"

BE_DECLARE_IMAGE(triangles);

/* Steps do nothing once one has failed. */
typedef struct {
    be_device *device;
    const be_call *call;
    be_status status;
    bool has_begun;
} sequence;

static void note(sequence *work, be_status status)
{
    work->status = work->has_begun ? be_as_fault(status) : status;
    work->has_begun = true;
}

static be_block part(const sequence *work, be_block block, int64_t first_row, int64_t first_column,
                     int64_t rows, int64_t columns)
{
    return be_part(block, be_element_bytes(work->call->type), first_row, first_column, rows,
                   columns);
}

static be_block some_pivots(be_block pivots, int64_t first, int64_t count)
{
    return be_part(pivots, sizeof(int32_t), first, 0, count, 1);
}

static void leaf(sequence *work, const char *name, int64_t threads, be_member_arguments given)
{
    const be_kernel_launch how = {be_image_triangles, name, given.parts * work->call->batch,
                                  (int)be_round_up(threads, 32), 0};
    if (work->status == BE_OK)
        note(work, be_cuda_launch(work->device, how, &given));
}

#define NAME(stem)                                                                                 \
    (work->call->type == BE_COMPLEX_DOUBLE ? stem "_complex"                                       \
                                           : BE_IN_PRECISION(work->call->type, stem))

static int64_t leaf_width(const sequence *work)
{
    return BE_LEAF_FOR(be_element_bytes(work->call->type));
}

static void nested(sequence *work, be_call call)
{
    call.type = work->call->type;
    call.batch = work->call->batch;
    if (work->status == BE_OK)
        note(work, be_cuda_run(work->device, &call));
}

static void subtract_product(sequence *work, be_block c, be_block a, be_block b)
{
    nested(work, be_product_call(work->call->type, work->call->batch, c, -1, a, b, 1, 0));
}

/* About half, in whole leaves. */
static int64_t first_half(int64_t size, int64_t leaf_size)
{
    return be_round_up(be_divide_up(size, 2), leaf_size);
}

/* Rows, and with `columns_too` columns, from the last to the first. */
static be_block reversed(const sequence *work, be_block block, bool columns_too)
{
    block = part(work, block, block.rows - 1, columns_too ? block.columns - 1 : 0, block.rows,
                 block.columns);
    block.row_step *= -1;
    block.column_step *= columns_too ? -1 : 1;
    return block;
}

// NOLINTBEGIN(misc-no-recursion): each level halves a size that is below 2^31.

static void solve(sequence *work, be_block b, be_block t, int options)
{
    const int64_t n = t.rows;
    const bool is_upper = options & BE_UPPER;
    if (n <= leaf_width(work)) {
        leaf(work, NAME("solve"), be_min(b.columns, BE_LEAF_COLUMNS),
             (be_member_arguments){.blocks = {is_upper ? reversed(work, b, false) : b,
                                              is_upper ? reversed(work, t, true) : t},
                                   .parts = (int)be_divide_up(b.columns, BE_LEAF_COLUMNS),
                                   .options = options});
        return;
    }
    const int64_t half = first_half(n, leaf_width(work));
    const be_range halves[2] = {{0, half}, {half, n - half}};
    const be_range early = halves[is_upper];
    const be_range late = halves[!is_upper];
    const be_block b_early = part(work, b, early.first, 0, early.count, b.columns);
    const be_block b_late = part(work, b, late.first, 0, late.count, b.columns);
    solve(work, b_early, part(work, t, early.first, early.first, early.count, early.count),
          options);
    subtract_product(work, b_late, part(work, t, late.first, early.first, late.count, early.count),
                     b_early);
    solve(work, b_late, part(work, t, late.first, late.first, late.count, late.count), options);
}

static void swap_rows(sequence *work, be_block b, be_block pivots, int64_t offset, int options)
{
    const int64_t count = be_min(pivots.rows, b.rows);
    const int64_t rounds = be_divide_up(count, BE_MOST_SWAPS);
    for (int64_t round = 0; round < rounds; round++) {
        const int64_t first = (options & BE_BACKWARDS ? rounds - 1 - round : round) * BE_MOST_SWAPS;
        const int64_t swaps = be_min(BE_MOST_SWAPS, count - first);
        leaf(work, NAME("swap_rows"), 2 * swaps,
             (be_member_arguments){.blocks = {b, some_pivots(pivots, first, swaps)},
                                   .parts = (int)be_divide_up(b.columns, BE_SWAPPED_COLUMNS),
                                   .offset = (int)offset,
                                   .first_row = (int)first,
                                   .options = options});
    }
}

static void factor_lu(sequence *work, be_block a, be_block pivots, int64_t offset)
{
    const char *const panels[] = {NAME("panel_32"), NAME("panel_16"), NAME("panel_8"),
                                  NAME("panel_4")};
    int level = 0;
    while (a.rows > (BE_MOST_THREADS / 2) << level)
        level++;
    const int64_t width = leaf_width(work) >> level;
    if (a.columns <= be_min(width, a.rows)) {
        leaf(work, panels[level], be_divide_up(a.rows, level > 1 ? 1 << (level - 1) : 1),
             (be_member_arguments){.blocks = {a, pivots, work->call->operands[2]},
                                   .parts = 1,
                                   .offset = (int)offset});
        return;
    }
    const int64_t half = a.columns > a.rows ? a.rows : first_half(a.columns, width);
    const int64_t right = a.columns - half;
    const int64_t below = a.rows - half;
    const be_block upper_right = part(work, a, 0, half, half, right);
    factor_lu(work, part(work, a, 0, 0, a.rows, half), pivots, offset);
    swap_rows(work, part(work, a, 0, half, a.rows, right), some_pivots(pivots, 0, half), offset, 0);
    solve(work, upper_right, part(work, a, 0, 0, half, half), BE_UNIT_DIAGONAL);
    if (below == 0)
        return;
    const be_block lower_left = part(work, a, half, 0, below, half);
    const be_block rest = part(work, a, half, half, below, right);
    subtract_product(work, rest, lower_left, upper_right);
    factor_lu(work, rest, some_pivots(pivots, half, right), offset + half);
    swap_rows(work, lower_left, some_pivots(pivots, half, right), offset + half, 0);
}

static void factor_cholesky(sequence *work, be_block a, int64_t offset)
{
    if (a.rows <= BE_LEAF) {
        leaf(work, NAME("cholesky"), BE_LEAF,
             (be_member_arguments){
                 .blocks = {a, work->call->operands[1]}, .parts = 1, .offset = (int)offset});
        return;
    }
    const int64_t half = first_half(a.rows, BE_LEAF);
    const int64_t below = a.rows - half;
    const be_block corner = part(work, a, 0, 0, half, half);
    const be_block lower_left = part(work, a, half, 0, below, half);
    const be_block rest = part(work, a, half, half, below, below);
    factor_cholesky(work, corner, offset);
    solve(work, be_transposed(lower_left), corner, 0);
    subtract_product(work, rest, lower_left, be_transposed(lower_left));
    factor_cholesky(work, rest, offset + half);
    nested(work, (be_call){BE_MAP, .options = BE_FILL,
                           .operands = {part(work, a, 0, half, half, below)}});
}

// NOLINTEND(misc-no-recursion)

be_status be_cuda_trsm_batched(be_device *device, const be_call *call)
{
    sequence work = {.device = device, .call = call};
    solve(&work, call->operands[0], call->operands[1], call->options);
    return work.status;
}

be_status be_cuda_laswp_batched(be_device *device, const be_call *call)
{
    sequence work = {.device = device, .call = call};
    swap_rows(&work, call->operands[0], call->operands[1], 0, call->options);
    return work.status;
}

be_status be_cuda_getrf_batched(be_device *device, const be_call *call)
{
    /* One tall matrix needs more than one multiprocessor for its panels. */
    const int64_t rows = call->operands[0].rows;
    if (rows > BE_TALLEST_PANEL || (rows > BE_MOST_THREADS && call->batch == 1))
        return be_cuda_by_solver(device, call);
    sequence work = {.device = device, .call = call};
    factor_lu(&work, call->operands[0], call->operands[1], 0);
    return work.status;
}

be_status be_cuda_potrf_batched(be_device *device, const be_call *call)
{
    sequence work = {.device = device, .call = call};
    factor_cholesky(&work, call->operands[0], 0);
    return work.status;
}
