#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/kernels/probe_arguments.h"
#include "base/numbers.h"

BE_DECLARE_IMAGE(probe);
BE_DECLARE_IMAGE(probe_reflect);

static be_status launch(be_device *device, const char *name, int64_t blocks, int threads,
                        const void *arguments)
{
    return be_cuda_launch(device, (be_kernel_launch){be_image_probe, name, blocks, threads, 0},
                          arguments);
}

be_status be_cuda_probe_random(be_device *device, const be_call *call)
{
    const int threads = 256;
    return launch(device, "probe_random", be_divide_up(call->operands[0].rows, threads), threads,
                  call->operands);
}

/* Few rows leave room for more threads on each. */
static be_status launch_along(be_device *device, const char *name, const be_probe_arguments *given)
{
    return launch(device, name, be_divide_up(given->a.rows, BE_PROBE_ROWS_ALONG),
                  given->a.rows < 2048 ? BE_PROBE_MOST_THREADS_ALONG : 128, given);
}

be_status be_cuda_probe_product(be_device *device, const be_call *call)
{
    const be_probe_arguments given = {call->operands[0], call->operands[1], call->operands[2],
                                      call->alpha[0],    call->options,     call->beta[0] != 0};
    if (given.a.column_step == 1)
        return launch_along(device, BE_IN_TYPE(call->type, "product_along"), &given);
    return launch(device, BE_IN_TYPE(call->type, "product_across"),
                  be_divide_up(given.a.rows, BE_PROBE_ROWS_ACROSS), BE_PROBE_THREADS_ACROSS,
                  &given);
}

be_status be_cuda_probe_squares(be_device *device, const be_call *call)
{
    const be_probe_arguments given = {call->operands[0], call->operands[1], .parts = call->options};
    return launch_along(device, BE_IN_TYPE(call->type, "squares"), &given);
}

be_status be_cuda_probe_reflect(be_device *device, const be_call *call)
{
    const be_block v = call->operands[1];
    const int64_t panels = be_reflection_panels(v.columns);
    const int64_t square = 2 * (int64_t)BE_REFLECTION_PANEL * BE_REFLECTION_PANEL;
    be_reflection_arguments given = {call->operands[0], v, call->operands[2].elements,
                                     call->operands[3].elements,
                                     .splits = be_reflection_splits(v.rows, v.columns)};
    given.triangles = given.grams + panels * given.splits * square;
    given.dots = given.triangles + panels * square;
    given.arrivals = (unsigned *)(given.grams + be_reflection_scratch(v.rows, v.columns) - 1);
    be_gpu_limits limits;
    be_status status = be_cuda_limits(device, &limits);
    const int64_t blocks = be_min(be_divide_up(v.rows, BE_REFLECTION_PANEL),
                                  be_min(BE_MOST_REFLECTION_BLOCKS, limits.multiprocessors));
    const void *image = be_image_probe_reflect;
    const be_kernel_launch grams = {image, BE_IN_TYPE(call->type, "gram"), panels * given.splits,
                                    BE_GRAM_THREADS, 0};
    const be_kernel_launch triangles = {image, BE_IN_TYPE(call->type, "triangle"), panels,
                                        BE_TRIANGLE_THREADS, 0};
    const be_kernel_launch steps = {image, BE_IN_TYPE(call->type, "reflect"), blocks,
                                    BE_REFLECTION_THREADS, 0};
    if (status == BE_OK)
        status = be_cuda_launch(device, grams, &given);
    if (status == BE_OK)
        status = be_cuda_launch(device, triangles, &given);
    return status == BE_OK ? be_cuda_launch_cooperative(device, steps, &given) : status;
}
