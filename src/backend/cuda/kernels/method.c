#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/kernels/method_arguments.h"
#include "base/numbers.h"

BE_DECLARE_IMAGE(method);

static be_status launch(be_device *device, const char *name, int64_t blocks, const void *arguments)
{
    return be_cuda_launch(
        device, (be_kernel_launch){be_image_method, name, blocks, BE_METHOD_THREADS, 0}, arguments);
}

be_status be_cuda_rearrange(be_device *device, const be_call *call)
{
    const be_block *operands = call->operands;
    const be_rearrange_arguments given = {
        operands[0],          operands[1],          operands[2].elements,
        operands[3].elements, operands[4].elements, operands[5].elements,
        call->alpha[0],       call->beta[0],        call->options};
    return launch(device, BE_IN_TYPE(call->type, "rearrange"),
                  be_divide_up(given.r.rows, BE_REARRANGED_SIDE) *
                      be_divide_up(given.r.columns, BE_REARRANGED_SIDE),
                  &given);
}

be_status be_cuda_normalise(be_device *device, const be_call *call)
{
    const be_normalise_arguments given = {call->operands[0], call->operands[1].elements};
    return launch(device, BE_IN_TYPE(call->type, "normalise"), given.v.columns, &given);
}
