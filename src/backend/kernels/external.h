/* Kernels that another part of the product brings, and that a device runs in its compute queue. */
#ifndef BE_BACKEND_KERNELS_EXTERNAL_H
#define BE_BACKEND_KERNELS_EXTERNAL_H

#include "base/error.h"
#include "routines/call.h"

struct be_device;

/* What the build makes of NAME.cu, which holds device code alone, in extern "C" functions that take
 * one struct. */
#define BE_DECLARE_IMAGE(name) extern const unsigned long long be_image_##name[]

typedef struct {
    const void *image;
    const char *name; /* a literal, since its address is the key of a cache */
    int64_t blocks;   /* along x. With 0 nothing is queued, but all is checked. */
    int threads;
    int shared_bytes; /* dynamic */
} be_kernel_launch;

/* What the CUDA plug-in lends to the code that launches a kernel. Failures are told in `fault`. */
typedef struct {
    struct be_device *device;
    be_error *fault;
    int multiprocessors;
    /* Loads the image first if need be. BE_ERROR_UNAVAILABLE if this GPU cannot run it. */
    be_status (*launch)(struct be_device *device, be_kernel_launch launch, const void *argument);
    /* The most dynamic shared memory that a block can have, beside the kernel's static share. */
    be_status (*shared_room)(struct be_device *device, be_kernel_launch launch, int *bytes);
    /* Device memory that is the caller's until the next request. Growing it waits for the queue. */
    be_status (*scratch)(struct be_device *device, int64_t bytes, void **memory);
} be_cuda_queue;

typedef be_status be_host_kernel(const be_call *call, be_error *error);
typedef be_status be_cuda_kernel(const be_cuda_queue *queue, const be_call *call);

enum { BE_MOST_PARAMETER_BYTES = 256 };

typedef struct {
    const char *name, *kinds; /* as in routines.def */
    int parameter_bytes;
} be_kernel_traits;

#define BE_CHECK_KERNEL(name, kinds, parameter_bytes)                                              \
    _Static_assert(sizeof(kinds) - 1 <= BE_MOST_OPERANDS &&                                        \
                       (parameter_bytes) <= BE_MOST_PARAMETER_BYTES,                               \
                   #name " takes too much");

typedef struct {
    be_kernel_traits traits;
    be_host_kernel *on_host;
    be_cuda_kernel *on_cuda; /* NULL in a build without CUDA */
} be_external_kernel;

/* For a kernel of several steps: once the first has changed a block, every failure is a fault. */
static inline be_status be_as_fault(be_status status)
{
    return status == BE_OK ? BE_OK : BE_ERROR_DEVICE;
}

#endif
