/* Launches the sweep's kernels. */
#include "base/numbers.h"
#include "dqmc/kernels/cuda/sweep_arguments.h"
#include "dqmc/kernels/kernels.h"

#include <string.h>

BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_bridge));
BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_decide));
BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_eliminate));
BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_propagate));
BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_stack));
BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(sweep_update));

/* Whether each column starts at a multiple of two elements of that size. */
static bool is_paired(be_block block, uintptr_t element_bytes)
{
    return (uintptr_t)block.elements % (2 * element_bytes) == 0 &&
           (block.column_step | block.member_step) % 2 == 0;
}

/* Whether the first `count` blocks are paired, which the kernels of the flips require. */
static bool are_paired(const be_cuda_queue *queue, const be_call *call, int count)
{
    bool are_all = true;
    for (int i = 0; i < count; i++)
        are_all &= is_paired(call->operands[i], sizeof(double));
    if (!are_all)
        be_describe(queue->fault, "the flips need columns that start at multiples of 16 bytes");
    return are_all;
}

/* Successive passes over a batch start at opposite ends, so that each pass begins with the matrices
 * that the one before has left in the cache. */
static bool reverse_direction(void)
{
    static _Thread_local bool goes_back;
    return goes_back = !goes_back;
}

be_status BE_TYPED(be_cuda_sweep_propagate)(const be_cuda_queue *queue, const be_call *call)
{
    static const char *const names[][2] = {
        {BE_TYPED_TEXT("propagate_columns_1"), BE_TYPED_TEXT("propagate_rows_1")},
        {BE_TYPED_TEXT("propagate_columns_2"), BE_TYPED_TEXT("propagate_rows_2")},
        {BE_TYPED_TEXT("propagate_columns_3"), BE_TYPED_TEXT("propagate_rows_3")},
        {BE_TYPED_TEXT("propagate_columns_4"), BE_TYPED_TEXT("propagate_rows_4")},
        {BE_TYPED_TEXT("propagate_columns_6"), BE_TYPED_TEXT("propagate_rows_6")},
        {BE_TYPED_TEXT("propagate_columns_8"), BE_TYPED_TEXT("propagate_rows_8")}};
    const be_block *blocks = call->operands;
    const bool by_rows = blocks[0].row_step != 1;
    const int64_t sites = blocks[0].rows;
    const int64_t vectors = blocks[0].columns;
    be_propagate_arguments given = {.to = {blocks[0], blocks[1]},
                                    .from = {blocks[2], blocks[3]},
                                    .factors = blocks[4],
                                    .growth = blocks[5],
                                    .fields = blocks[6],
                                    .shape = *(const be_kronecker *)call->parameters,
                                    .alpha = call->alpha[0],
                                    .options = call->options,
                                    .goes_back = reverse_direction(),
                                    .spins = blocks[1].rows > 0 ? 2 : 1,
                                    .stride =
                                        by_rows ? (int)be_round_up(sites, 4) + 2 / BE_PARTS : 0};
    const int64_t matrices = call->batch * given.spins;
    be_kernel_launch launch = {BE_TYPED(be_image_sweep_propagate),
                               BE_TYPED_TEXT("propagate_diagonal"), 0, BE_PROPAGATE_THREADS, 0};
    if (given.factors.rows == 0) {
        given.per_matrix = (int)(by_rows ? sites : vectors);
        launch.blocks = matrices * given.per_matrix;
        return queue->launch(queue->device, launch, &given);
    }

    given.is_paired = given.shape.nx % 2 == 0 && is_paired(given.fields, 1);
    for (int i = 0; i < 4 && !by_rows; i++)
        given.is_paired &= is_paired(blocks[i], sizeof(double));
    const int pieces = (int)be_divide_up(be_max(given.shape.nx, given.shape.ny), 8);
    const bool are_shared = pieces <= BE_MOST_SHARED_PIECES;
    launch.name = names[are_shared ? pieces - 1 : (pieces + 3) / 2][by_rows];
    int room = 0;
    const be_status status = queue->shared_room(queue->device, launch, &room);
    if (status != BE_OK)
        return status;
    const int factor_bytes =
        are_shared ? (given.shape.has_spectrum ? 4 : 2) * pieces * pieces * 512 : 0;
    const int vector_bytes = given.stride * (int)sizeof(be_number);

    /* As many vectors to a block as still leave each multiprocessor several blocks. */
    const int64_t share = matrices * vectors / (8 * (int64_t)queue->multiprocessors);
    given.per_block = 1 << be_log2((uint64_t)be_clamp(share, 4, 32));
    given.width = (int)be_min(given.per_block, (sites <= 128   ? 32
                                                : sites <= 400 ? 16
                                                               : 8) /
                                                   BE_PARTS);
    while (given.width > 1 && factor_bytes + given.width * vector_bytes > room)
        given.width /= 2;
    /* A few long rows share their cache lines with the next rows, so those should run at the same
     * time in another block, and not later in this one. */
    if (by_rows && sites > 400)
        given.per_block = given.width;
    given.per_matrix = (int)be_divide_up(vectors, given.per_block);
    launch.blocks = matrices * given.per_matrix;
    launch.shared_bytes = factor_bytes + given.width * vector_bytes;
    return queue->launch(queue->device, launch, &given);
}

static be_flip_arguments flip_arguments(const be_call *call, size_t blocks)
{
    be_flip_arguments given = {
        .draw = *(const be_draw *)call->parameters, .options = call->options, .batch = call->batch};
    memcpy(given.blocks, call->operands, blocks * sizeof(be_block));
    return given;
}

be_status BE_TYPED(be_cuda_sweep_decide)(const be_cuda_queue *queue, const be_call *call)
{
    static const char *const names[][2] = {
        {BE_TYPED_TEXT("decide_1_1"), BE_TYPED_TEXT("decide_2_1")},
        {BE_TYPED_TEXT("decide_1_2"), BE_TYPED_TEXT("decide_2_2")},
        {BE_TYPED_TEXT("decide_1_3"), BE_TYPED_TEXT("decide_2_3")},
        {BE_TYPED_TEXT("decide_1_4"), BE_TYPED_TEXT("decide_2_4")}};
    if (!are_paired(queue, call, 4))
        return BE_ERROR_INPUT;
    be_flip_arguments given = flip_arguments(call, be_blocks_of_sweep_decide);
    given.goes_back = reverse_direction();
    const int bands = (int)be_divide_up(given.blocks[0].rows, 16);
    const int spins = given.blocks[1].rows > 0 ? 2 : 1;
    return queue->launch(queue->device,
                         (be_kernel_launch){BE_TYPED(be_image_sweep_decide),
                                            names[bands - 1][spins - 1], call->batch,
                                            32 * bands * spins, 0},
                         &given);
}

be_status BE_TYPED(be_cuda_sweep_global)(const be_cuda_queue *queue, const be_call *call)
{
    const be_flip_arguments given = flip_arguments(call, be_blocks_of_sweep_global);
    return queue->launch(queue->device,
                         (be_kernel_launch){BE_TYPED(be_image_sweep_decide),
                                            BE_TYPED_TEXT("move_globally"),
                                            be_divide_up(call->batch, 32), 32, 0},
                         &given);
}

be_status BE_TYPED(be_cuda_sweep_bridge)(const be_cuda_queue *queue, const be_call *call)
{
    const be_flip_arguments given = flip_arguments(call, be_blocks_of_sweep_bridge);
    const int64_t groups = be_divide_up(call->operands[0].columns, BE_STACK_COLUMNS) + 1;
    return queue->launch(queue->device,
                         (be_kernel_launch){BE_TYPED(be_image_sweep_bridge),
                                            BE_TYPED_TEXT("bridge"), call->batch * groups, 32, 0},
                         &given);
}

be_status BE_TYPED(be_cuda_sweep_update)(const be_cuda_queue *queue, const be_call *call)
{
    const be_block *blocks = call->operands;
    if (!are_paired(queue, call, 4))
        return BE_ERROR_INPUT;
    const be_update_place *place = call->parameters;
    const int64_t size = blocks[0].rows;
    const int64_t sites = blocks[4].rows;
    const bool is_long = be_divide_up(sites, BE_MOST_DECIDED) == BE_MOST_DELAYED;
    const int64_t tiles = be_divide_up(blocks[0].columns, BE_UPDATE_COLUMNS);
    /* Each band repeats its tile's preparation, so rows are cut only to fill the GPU. */
    const int64_t resident = (is_long ? 1 : 2) * (int64_t)queue->multiprocessors;
    const int64_t bands = be_max(resident / be_max(call->batch * tiles, 1), 1);
    const int64_t band_rows =
        be_round_up(be_divide_up(size, bands), is_long ? BE_LONG_UPDATE_ROWS : BE_UPDATE_ROWS);
    const be_update_arguments given = {.to = blocks[0],
                                       .from = blocks[1],
                                       .panels = blocks[2],
                                       .squares = blocks[3],
                                       .changes = blocks[4],
                                       .first = place->first_site,
                                       .first_column = place->first_column,
                                       .tiles = (int)tiles,
                                       .bands = (int)be_divide_up(size, band_rows),
                                       .band_rows = (int)band_rows,
                                       .goes_back = reverse_direction()};
    const be_kernel_launch launch = {
        BE_TYPED(be_image_sweep_update),
        is_long ? BE_TYPED_TEXT("update_long") : BE_TYPED_TEXT("update"),
        call->batch * tiles * given.bands, BE_SWEEP_THREADS,
        BE_UPDATE_COLUMNS * (int)be_round_up(sites, 8) * (int)sizeof(be_number)};
    return queue->launch(queue->device, launch, &given);
}

static be_stack_arguments stack_arguments(const be_call *call, size_t blocks, int64_t groups)
{
    be_stack_arguments given = {.alpha = call->alpha[0],
                                .beta = call->beta[0],
                                .options = call->options,
                                .groups = (int)groups};
    memcpy(given.blocks, call->operands, blocks * sizeof(be_block));
    return given;
}

be_status BE_TYPED(be_cuda_sweep_trace)(const be_cuda_queue *queue, const be_call *call)
{
    const be_stack_arguments given = stack_arguments(call, be_blocks_of_sweep_trace, 1);
    return queue->launch(queue->device,
                         (be_kernel_launch){BE_TYPED(be_image_sweep_bridge), BE_TYPED_TEXT("trace"),
                                            call->batch, 32, 0},
                         &given);
}

static be_status launch_panels(const be_cuda_queue *queue, const be_call *call, bool is_complement)
{
    static const char *const names[][2] = {
        {BE_TYPED_TEXT("eliminate_1"), BE_TYPED_TEXT("complement_1")},
        {BE_TYPED_TEXT("eliminate_2"), BE_TYPED_TEXT("complement_2")},
        {BE_TYPED_TEXT("eliminate_3"), BE_TYPED_TEXT("complement_3")}};
    const int64_t size = call->operands[0].columns;
    if (size > BE_MOST_ELIMINATED ||
        !is_paired(call->operands[is_complement ? 2 : 0], sizeof(double)))
        return BE_FAIL(queue->fault, BE_ERROR_INPUT,
                       "elimination takes up to %d columns, which start at multiples of 16 bytes",
                       BE_MOST_ELIMINATED);
    const int depth = (int)be_divide_up(2 * size, BE_SWEEP_THREADS);
    const int threads = (int)be_round_up(be_divide_up(2 * size, depth), 32);
    const be_stack_arguments given =
        stack_arguments(call,
                        is_complement ? (size_t)be_blocks_of_sweep_complement
                                      : (size_t)be_blocks_of_sweep_eliminate,
                        is_complement ? be_divide_up(size, 8L * BE_PANEL_PIECES(depth)) : 1);
    const int staged_bytes = threads * depth * BE_PIECE_STRIDE * (int)sizeof(be_number);
    return queue->launch(
        queue->device,
        (be_kernel_launch){BE_TYPED(be_image_sweep_eliminate), names[depth - 1][is_complement],
                           call->batch * given.groups, threads, is_complement ? 0 : staged_bytes},
        &given);
}

be_status BE_TYPED(be_cuda_sweep_eliminate)(const be_cuda_queue *queue, const be_call *call)
{
    return launch_panels(queue, call, false);
}

be_status BE_TYPED(be_cuda_sweep_complement)(const be_cuda_queue *queue, const be_call *call)
{
    return launch_panels(queue, call, true);
}

/* With a thread for each of `rows`, as far as a block goes. */
static be_status launch_stack(const be_cuda_queue *queue, const be_call *call, const char *name,
                              size_t blocks, int64_t groups, int64_t rows, int64_t shared_bytes)
{
    const be_stack_arguments given = stack_arguments(call, blocks, groups);
    const int threads = (int)be_min(BE_SWEEP_THREADS, be_round_up(rows, 32));
    return queue->launch(queue->device,
                         (be_kernel_launch){BE_TYPED(be_image_sweep_stack), name,
                                            call->batch * groups, threads, (int)shared_bytes},
                         &given);
}

be_status BE_TYPED(be_cuda_sweep_pivots)(const be_cuda_queue *queue, const be_call *call)
{
    const be_block lu = call->operands[2];
    return launch_stack(queue, call, BE_TYPED_TEXT("read_pivots"), be_blocks_of_sweep_pivots, 1,
                        lu.columns, (lu.rows + lu.columns) * (int64_t)sizeof(uint16_t));
}

be_status BE_TYPED(be_cuda_sweep_basis)(const be_cuda_queue *queue, const be_call *call)
{
    const be_block r = call->operands[0];
    return launch_stack(queue, call, BE_TYPED_TEXT("form_basis"), be_blocks_of_sweep_basis,
                        be_divide_up(r.columns, BE_STACK_COLUMNS), r.rows, 0);
}

be_status BE_TYPED(be_cuda_sweep_renew)(const be_cuda_queue *queue, const be_call *call)
{
    const be_block g = call->operands[0];
    return launch_stack(queue, call, BE_TYPED_TEXT("renew"), be_blocks_of_sweep_renew,
                        be_divide_up(g.columns, BE_STACK_COLUMNS), g.rows, 0);
}
