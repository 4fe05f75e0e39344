/* The simulator's own kernels. For each NAME in the lists, the CPU has be_cpu_NAME, and the plug-in
 * libbreakeven_dqmc_cuda.so has be_cuda_NAME. With _complex after them, they take complex doubles
 * where a block is of kind t. A call's `routine` is not read. */
#ifndef BE_DQMC_KERNELS_KERNELS_H
#define BE_DQMC_KERNELS_KERNELS_H

#include "backend/kernels/external.h"
#include "dqmc/kernels/measure.h"
#include "dqmc/kernels/sweep.h"

#define BE_DQMC_KERNELS(X) BE_SWEEP_KERNELS(X) BE_MEASURE_KERNELS(X)

#define BE_NUMBER_DQMC_KERNEL(name, kinds, parameter_bytes) be_kernel_##name,
typedef enum { BE_DQMC_KERNELS(BE_NUMBER_DQMC_KERNEL) BE_DQMC_KERNEL_COUNT } be_dqmc_kernel;

#define BE_DECLARE_DQMC_KERNEL(name, kinds, parameter_bytes)                                       \
    be_host_kernel be_cpu_##name, be_cpu_##name##_complex;                                         \
    be_cuda_kernel be_cuda_##name, be_cuda_##name##_complex;                                       \
    enum { be_blocks_of_##name = sizeof(kinds) - 1 };
BE_DQMC_KERNELS(BE_DECLARE_DQMC_KERNEL)
BE_DQMC_KERNELS(BE_CHECK_KERNEL)

enum { BE_DQMC_CUDA_VERSION = 4 };

/* The plug-in exports one of these, `be_dqmc_cuda_table`. */
typedef struct {
    int version;
    be_cuda_kernel *kernels[BE_DQMC_KERNEL_COUNT][2]; /* real, and complex */
} be_dqmc_cuda;

#endif
