#ifndef BE_BACKEND_CUDA_KERNELS_SOLVER_H
#define BE_BACKEND_CUDA_KERNELS_SOLVER_H

#include "backend/cuda/device.h"

/* `lu`, `qr` or `form_q` by cuSOLVER, one member after another. The first call loads it. */
be_status be_cuda_by_solver(be_device *device, const be_kernel_call *call);

#endif
