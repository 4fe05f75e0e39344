/* The kernels on the card. NAME.cu holds device code alone, in extern "C" functions that take one
 * struct, and NAME.c launches them. */
#ifndef BE_BACKEND_CUDA_KERNELS_LAUNCH_H
#define BE_BACKEND_CUDA_KERNELS_LAUNCH_H

#include "backend/cuda/device.h"

/* The table's `gemm` and `run`. */
be_status be_cuda_gemm(be_device *device, const be_gemm_call *call);
be_status be_cuda_run(be_device *device, const be_kernel_call *call);

#define BE_DECLARE_CUDA_KERNEL(name, kinds, parameter_bytes)                                       \
    be_status be_cuda_##name(be_device *device, const be_kernel_call *call);
BE_KERNELS(BE_DECLARE_CUDA_KERNEL)

/* What the build makes of NAME.cu. */
#define BE_DECLARE_IMAGE(name) extern const unsigned long long be_image_##name[]

typedef struct {
    const void *image;
    const char *name; /* a literal, since its address is the key of a cache */
    int64_t blocks;   /* along x */
    int threads;
    int shared_bytes;
} be_launch;

/* The name of a kernel that comes in both precisions. */
#define BE_IN_PRECISION(type, name) ((type) == BE_FLOAT ? name "_float" : name "_double")

/* Queues it on the compute queue, and loads its image first if need be. */
be_status be_cuda_launch(be_device *device, be_launch launch, const void *argument);

typedef struct {
    int multiprocessors;
    int shared_bytes; /* the most for one block */
} be_card_limits;

be_status be_cuda_limits(be_device *device, be_card_limits *limits);

/* Device memory that is the caller's until the next request. Growing it waits for the queue. */
be_status be_cuda_scratch(be_device *device, int64_t bytes, void **memory);

/* For a kernel of several steps: once the first has changed a block, every failure is a fault. */
static inline be_status be_as_fault(be_status status)
{
    return status == BE_OK ? BE_OK : BE_ERROR_DEVICE;
}

#endif
