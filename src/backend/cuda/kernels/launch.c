#include "backend/cuda/kernels/launch.h"

#include <stdlib.h>

enum { SLOTS = 509 };

/* A module under its image, or a function under its name. */
typedef struct {
    const void *key;
    CUmodule module;
    CUfunction function;
    int shared_room;  /* the dynamic shared memory that its static share leaves */
    int shared_bytes; /* the most of that which it has been allowed */
} slot;

struct be_launcher {
    be_gpu_limits limits;
    CUdeviceptr scratch;
    int64_t scratch_bytes;
    slot slots[SLOTS];
};

static be_status make_launcher(be_device *device)
{
    if (device->launcher)
        return BE_OK;
    be_gpu_limits limits = {0};
    CUdevice gpu = 0;
    be_status status = DRIVER(cuCtxGetDevice, &gpu);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetAttribute, &limits.multiprocessors,
                        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetAttribute, &limits.shared_bytes,
                        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, gpu);
    if (status != BE_OK)
        return status;
    device->launcher = calloc(1, sizeof *device->launcher);
    if (!device->launcher)
        return BE_FAIL(&device->fault, BE_ERROR_MEMORY, "out of host memory");
    device->launcher->limits = limits;
    return BE_OK;
}

be_status be_cuda_limits(be_device *device, be_gpu_limits *limits)
{
    const be_status status = make_launcher(device);
    *limits = status == BE_OK ? device->launcher->limits : (be_gpu_limits){0};
    return status;
}

be_status be_cuda_scratch(be_device *device, int64_t bytes, void **memory)
{
    be_status status = make_launcher(device);
    if (status != BE_OK)
        return status;
    struct be_launcher *launcher = device->launcher;
    if (bytes > launcher->scratch_bytes) {
        status = DRIVER(cuStreamSynchronize, device->streams[BE_QUEUE_COMPUTE]);
        if (status == BE_OK && launcher->scratch_bytes > 0)
            status = DRIVER(cuMemFree, launcher->scratch);
        if (status == BE_OK)
            status = DRIVER(cuMemAlloc, &launcher->scratch, (size_t)bytes);
        launcher->scratch_bytes = status == BE_OK ? bytes : 0;
    }
    *memory = (void *)launcher->scratch;
    return status;
}

static slot *slot_for(struct be_launcher *launcher, const void *key)
{
    uintptr_t index = (uintptr_t)key % SLOTS;
    while (launcher->slots[index].key && launcher->slots[index].key != key)
        index = (index + 1) % SLOTS;
    launcher->slots[index].key = key;
    return &launcher->slots[index];
}

/* A GPU too old for the image, or a driver too old for its PTX, is still good for cuBLAS. */
static be_status load(be_device *device, const be_kernel_launch *launch, slot **loaded)
{
    be_status status = make_launcher(device);
    if (status != BE_OK)
        return status;
    slot *kernel = *loaded = slot_for(device->launcher, launch->name);
    if (kernel->function)
        return BE_OK;
    slot *image = slot_for(device->launcher, launch->image);
    CUfunction function = NULL;
    int static_bytes = 0;
    status = image->module ? BE_OK : DRIVER(cuModuleLoadData, &image->module, launch->image);
    if (status == BE_OK)
        status = DRIVER(cuModuleGetFunction, &function, image->module, launch->name);
    if (status == BE_OK)
        status = DRIVER(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                        function);
    if (status != BE_OK)
        return status == BE_ERROR_DEVICE ? BE_ERROR_UNAVAILABLE : status;
    kernel->function = function;
    kernel->shared_room = device->launcher->limits.shared_bytes - static_bytes;
    return BE_OK;
}

static be_status shared_room(be_device *device, be_kernel_launch launch, int *bytes)
{
    slot *kernel = NULL;
    const be_status status = load(device, &launch, &kernel);
    *bytes = status == BE_OK ? kernel->shared_room : 0;
    return status;
}

static be_status queue(be_device *device, be_kernel_launch launch, const void *argument,
                       bool is_cooperative)
{
    slot *kernel = NULL;
    be_status status = load(device, &launch, &kernel);
    if (status != BE_OK)
        return status;
    if (launch.blocks > INT32_MAX || launch.shared_bytes > kernel->shared_room)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "the work is too large for %s",
                       launch.name);
    if (launch.shared_bytes > kernel->shared_bytes) {
        status = DRIVER(cuFuncSetAttribute, kernel->function,
                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes);
        kernel->shared_bytes = status == BE_OK ? launch.shared_bytes : kernel->shared_bytes;
    }
    if (status != BE_OK || launch.blocks == 0)
        return status;
    void *arguments[] = {(void *)argument};
    if (is_cooperative)
        return DRIVER(cuLaunchCooperativeKernel, kernel->function, (unsigned)launch.blocks, 1, 1,
                      (unsigned)launch.threads, 1, 1, (unsigned)launch.shared_bytes,
                      device->streams[BE_QUEUE_COMPUTE], arguments);
    return be_cuda_check(device,
                         be_cuda.cuLaunchKernel(kernel->function, (unsigned)launch.blocks, 1, 1,
                                                (unsigned)launch.threads, 1, 1,
                                                (unsigned)launch.shared_bytes,
                                                device->streams[BE_QUEUE_COMPUTE], arguments, NULL),
                         launch.name);
}

be_status be_cuda_launch(be_device *device, be_kernel_launch launch, const void *argument)
{
    return queue(device, launch, argument, false);
}

be_status be_cuda_launch_cooperative(be_device *device, be_kernel_launch launch,
                                     const void *argument)
{
    return queue(device, launch, argument, true);
}

be_status be_cuda_run_external(be_device *device, const be_external_kernel *kernel,
                               const be_call *call)
{
    if (!kernel->on_cuda)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE, "%s was built without CUDA",
                       kernel->traits.name);
    const be_status status = make_launcher(device);
    if (status != BE_OK)
        return status;
    const be_cuda_queue queue = {
        device,         &device->fault, device->launcher->limits.multiprocessors,
        be_cuda_launch, shared_room,    be_cuda_scratch};
    return kernel->on_cuda(&queue, call);
}
