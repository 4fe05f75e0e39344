/* The kernels on the GPU. NAME.c launches those of NAME.cu. */
#ifndef BE_BACKEND_CUDA_KERNELS_LAUNCH_H
#define BE_BACKEND_CUDA_KERNELS_LAUNCH_H

#include "backend/cuda/device.h"

/* The table's `run_external`. */
be_status be_cuda_run_external(be_device *device, const be_external_kernel *kernel,
                               const be_call *call);

#define KERNEL(NAME, name, ...) be_status be_cuda_##name(be_device *device, const be_call *call);
#include "routines/routines.def"

/* The name of a kernel that comes in both precisions. */
#define BE_IN_PRECISION(type, name) ((type) == BE_FLOAT ? name "_float" : name "_double")

/* And of one that comes in all four types. */
#define BE_IN_TYPE(type, name)                                                                     \
    ((const char *const[]){name "_s", name "_d", name "_c", name "_z"}[type])

/* These two are as in be_cuda_queue. */
be_status be_cuda_launch(be_device *device, be_kernel_launch launch, const void *argument);
/* For thread blocks that wait for each other, and so must all run at once. One for each
 * multiprocessor can. */
be_status be_cuda_launch_cooperative(be_device *device, be_kernel_launch launch,
                                     const void *argument);
be_status be_cuda_scratch(be_device *device, int64_t bytes, void **memory);

typedef struct {
    int multiprocessors;
    int shared_bytes; /* the most for one block */
} be_gpu_limits;

be_status be_cuda_limits(be_device *device, be_gpu_limits *limits);

#endif
