#include "base/numbers.h"
#include "dqmc/kernels/cuda/measure_arguments.h"
#include "dqmc/kernels/kernels.h"

#include <string.h>

BE_APPLY(BE_DECLARE_IMAGE, BE_TYPED(measure_sums));

enum { WARP = 32 };

static be_measure_arguments arguments_of(const be_call *call, size_t blocks)
{
    be_measure_arguments arguments = {.batch = call->batch, .alpha = call->alpha[0]};
    memcpy(arguments.blocks, call->operands, blocks * sizeof *call->operands);
    return arguments;
}

/* With room for that many parts of each member. */
static be_status find_parts(const be_cuda_queue *queue, be_measure_arguments *arguments,
                            int64_t count)
{
    void *memory = NULL;
    const be_status status = queue->scratch(
        queue->device, arguments->batch * count * (int64_t)sizeof(be_number), &memory);
    arguments->parts = memory;
    return status;
}

static be_status launch(const be_cuda_queue *queue, const char *name,
                        be_measure_arguments *arguments, int64_t tasks, int lanes)
{
    arguments->tasks = tasks;
    arguments->lanes = lanes;
    const int64_t blocks = be_divide_up(arguments->batch * tasks * lanes, BE_MEASURE_THREADS);
    return queue->launch(
        queue->device,
        (be_kernel_launch){BE_TYPED(be_image_measure_sums), name, blocks, BE_MEASURE_THREADS, 0},
        arguments);
}

be_status BE_TYPED(be_cuda_measure_equal)(const be_cuda_queue *queue, const be_call *call)
{
    const be_pair_parameters *parameters = call->parameters;
    const int64_t classes = call->operands[BE_EQUAL_STARTS].rows - 1;
    be_measure_arguments arguments = arguments_of(call, be_blocks_of_measure_equal);
    be_status status = find_parts(queue, &arguments, BE_SHARES * classes);
    if (status == BE_OK)
        status =
            launch(queue, BE_TYPED_TEXT("measure_classes"), &arguments, classes, parameters->lanes);
    return status == BE_OK
               ? be_as_fault(launch(queue, BE_TYPED_TEXT("measure_scalars"), &arguments, 1, WARP))
               : status;
}

be_status BE_TYPED(be_cuda_measure_lagged)(const be_cuda_queue *queue, const be_call *call)
{
    const be_pair_parameters *parameters = call->parameters;
    be_measure_arguments arguments = arguments_of(call, be_blocks_of_measure_lagged);
    arguments.slice = parameters->slice;
    return launch(queue, BE_TYPED_TEXT("measure_lagged"), &arguments,
                  call->operands[BE_BLOCK_SUMS].rows / BE_PAIR_SUMS, parameters->lanes);
}

be_status BE_TYPED(be_cuda_measure_waves)(const be_cuda_queue *queue, const be_call *call)
{
    const int64_t terms = call->operands[BE_BLOCK_SUMS].rows;
    const int64_t columns = terms * call->operands[BE_BLOCK_GREENS].columns;
    be_measure_arguments arguments = arguments_of(call, be_blocks_of_measure_waves);
    be_status status = find_parts(queue, &arguments, columns);
    if (status == BE_OK)
        status = launch(queue, BE_TYPED_TEXT("measure_wave_columns"), &arguments, columns, WARP);
    return status == BE_OK
               ? launch(queue, BE_TYPED_TEXT("measure_wave_totals"), &arguments, terms, WARP)
               : status;
}

be_status BE_TYPED(be_cuda_measure_traces)(const be_cuda_queue *queue, const be_call *call)
{
    be_measure_arguments arguments = arguments_of(call, be_blocks_of_measure_traces);
    return launch(queue, BE_TYPED_TEXT("measure_traces"), &arguments,
                  call->operands[BE_BLOCK_SUMS].rows, WARP);
}
