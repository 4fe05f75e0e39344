#include "dqmc/kernels/kernels.h"

#include <breakeven/export.h>

#define LIST(name, kinds, parameter_bytes) {be_cuda_##name, be_cuda_##name##_complex},
BE_EXPORT const be_dqmc_cuda be_dqmc_cuda_table = {BE_DQMC_CUDA_VERSION, {BE_DQMC_KERNELS(LIST)}};
