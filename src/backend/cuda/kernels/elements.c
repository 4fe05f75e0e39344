#include "backend/cuda/kernels/arguments.h"
#include "backend/cuda/kernels/launch.h"
#include "backend/kernels/map.h"
#include "base/numbers.h"

BE_DECLARE_IMAGE(elements);

/* Whether each column is a whole number of aligned packs. */
static bool comes_in_packs(be_block block, be_type type, int64_t batch)
{
    const int64_t counts = block.rows | (block.columns > 1 ? block.column_step : 0) |
                           (batch > 1 ? block.member_step : 0);
    return block.row_step == 1 && (uintptr_t)block.elements % BE_PACK_BYTES == 0 &&
           counts * be_element_bytes(type) % BE_PACK_BYTES == 0;
}

static int64_t packs_per_column(const be_element_arguments *given, be_type type, bool is_wide)
{
    return given->blocks[0].rows * (is_wide ? be_element_bytes(type) : BE_PACK_BYTES) /
           BE_PACK_BYTES;
}

static be_status launch(be_device *device, const char *name, be_element_arguments *given,
                        int64_t per_column, int64_t columns, int64_t batch)
{
    given->per_column = be_divisor_of(per_column);
    given->columns = be_divisor_of(columns);
    given->threads = per_column * columns * batch;
    const be_kernel_launch how = {be_image_elements, name,
                                  be_divide_up(given->threads, BE_ELEMENT_THREADS),
                                  BE_ELEMENT_THREADS, 0};
    return be_cuda_launch(device, how, given);
}

static be_element_arguments arguments_of(const be_call *call, int count)
{
    be_element_arguments given = {
        .alpha = call->alpha[0], .beta = call->beta[0], .formula = call->options};
    for (int i = 0; i < count; i++)
        given.blocks[i] = call->operands[i];
    return given;
}

be_status be_cuda_map(be_device *device, const be_call *call)
{
    const int count = 1 + BE_INPUTS_OF(call->options);
    be_element_arguments given = arguments_of(call, count);
    const int64_t batch = be_lengthen_columns(given.blocks, count, call->batch);
    bool is_wide = comes_in_packs(given.blocks[0], call->type, batch);
    for (const be_block *input = given.blocks + 1; input < given.blocks + count; input++)
        is_wide &= input->row_step == 0 || comes_in_packs(*input, call->type, batch);
    return launch(
        device,
        is_wide ? BE_IN_PRECISION(call->type, "map_wide") : BE_IN_PRECISION(call->type, "map"),
        &given, packs_per_column(&given, call->type, is_wide), given.blocks[0].columns, batch);
}

be_status be_cuda_scale_columns(be_device *device, const be_call *call)
{
    be_element_arguments given = arguments_of(call, 3);
    const bool is_wide = comes_in_packs(given.blocks[0], BE_DOUBLE, call->batch);
    const int64_t packs = packs_per_column(&given, BE_DOUBLE, is_wide);
    return launch(device, is_wide ? "scale_columns_wide_double" : "scale_columns_double", &given,
                  INT64_C(1) << be_log2((uint64_t)be_clamp(packs / 2, 1, 32)),
                  given.blocks[0].columns, call->batch);
}

static be_status move_columns(be_device *device, const be_call *call, int count, int64_t columns,
                              const char *wide, const char *narrow)
{
    be_element_arguments given = arguments_of(call, count);
    const bool is_wide = comes_in_packs(given.blocks[0], BE_DOUBLE, call->batch) &&
                         comes_in_packs(given.blocks[1], BE_DOUBLE, call->batch);
    return launch(device, is_wide ? wide : narrow, &given,
                  packs_per_column(&given, BE_DOUBLE, is_wide), columns, call->batch);
}

be_status be_cuda_permute_columns(be_device *device, const be_call *call)
{
    return move_columns(device, call, 3, call->operands[0].columns, "permute_columns_wide_double",
                        "permute_columns_double");
}

be_status be_cuda_divide_permute(be_device *device, const be_call *call)
{
    return move_columns(device, call, 4, be_divide_up(call->operands[0].columns, 2),
                        "divide_permute_wide_double", "divide_permute_double");
}

be_status be_cuda_sort(be_device *device, const be_call *call)
{
    const int64_t count = call->operands[1].rows;
    if (count > BE_LONGEST_GPU_SORT)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "the GPU sorts at most %d values",
                       BE_LONGEST_GPU_SORT);
    const int threads = (int)be_min(be_round_up(count, 32), BE_ELEMENT_THREADS);
    const be_member_arguments given = {.blocks = {call->operands[0], call->operands[1]},
                                       .parts = (int)be_divide_up(count, threads)};
    return be_cuda_launch(
        device,
        (be_kernel_launch){be_image_elements, "sort", given.parts * call->batch, threads, 0},
        &given);
}
