#include "backend/cuda/kernels/arguments.h"
#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/routines/rows.h"
#include "base/numbers.h"

BE_DECLARE_IMAGE(householder);

/* Our kernel gives each member one multiprocessor, and cuSOLVER gives the whole GPU to one member
 * after another. Per reflector, cuSOLVER takes about as long as we do over this many elements. */
enum { ELEMENTS_PER_SOLVER_STEP = 4096 };

static be_status householder(be_device *device, const be_call *call, const char *name)
{
    const be_block a = call->operands[0];
    be_gpu_limits limits;
    const be_status status = be_cuda_limits(device, &limits);
    if (status != BE_OK)
        return status;
    const int64_t side_by_side = be_min(call->batch, limits.multiprocessors);
    if (a.rows * a.columns / 3 > ELEMENTS_PER_SOLVER_STEP * side_by_side)
        return be_cuda_by_solver(device, call);
    const be_member_arguments given = {.blocks = {a, call->operands[1]}, .parts = 1};
    const int warps = (int)be_clamp(a.columns / 4, 1, BE_MOST_QR_THREADS / 32);
    return be_cuda_launch(
        device, (be_kernel_launch){be_image_householder, name, call->batch, 32 * warps, 0}, &given);
}

be_status be_cuda_geqrf_batched(be_device *device, const be_call *call)
{
    return householder(device, call, BE_IN_PRECISION(call->type, "qr"));
}

be_status be_cuda_orgqr_batched(be_device *device, const be_call *call)
{
    return householder(device, call, BE_IN_PRECISION(call->type, "form_q"));
}
