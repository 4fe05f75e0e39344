/* Chooses the GPU, and says why if it cannot be used. */
#include "backend/cuda/device.h"

#include "base/ranks.h"

#include <pthread.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    int users;
    CUcontext context;
    be_device_info info;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static be_status start_driver(be_device *device)
{
    const CUresult result = be_cuda.cuInit(0);
    const be_status status = be_cuda_check(device, result, "cuInit");
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if ((result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_INVALID_DEVICE) && visible)
        be_describe(&device->fault, "CUDA_VISIBLE_DEVICES is '%s', which leaves no GPU", visible);
    else if (result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)
        be_append(&device->fault, "; after an upgrade of the driver, restart the machine");
    return status;
}

/* cuBLAS runs on any driver of its own major release or a later one. Each major release has dropped
 * the oldest GPUs. */
static be_status check_ages(be_device *device, CUdevice gpu, const char *name)
{
    int driver = 0;
    int cublas = 0;
    int major = 0;
    int minor = 0;
    if (DRIVER(cuDriverGetVersion, &driver) != BE_OK ||
        CUBLAS(cublasGetProperty, MAJOR_VERSION, &cublas) != BE_OK ||
        DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu) !=
            BE_OK ||
        DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu) !=
            BE_OK)
        return BE_ERROR_DEVICE;
    const int oldest = cublas >= 13 ? 75 : cublas == 12 ? 50 : 35;
    if (10 * major + minor < oldest)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE,
                       "the %s has compute capability %d.%d, and cuBLAS %d needs %d.%d; install an "
                       "older CUDA toolkit, and build again",
                       name, major, minor, cublas, oldest / 10, oldest % 10);
    if (driver / 1000 < cublas)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE,
                       "the driver of the %s runs CUDA %d.%d, and cuBLAS is from CUDA %d; upgrade "
                       "the driver",
                       name, driver / 1000, driver % 1000 / 10, cublas);
    return BE_OK;
}

static be_status find_gpu(be_device *device, be_device_info *info, CUdevice *gpu, int *mode)
{
    size_t memory_bytes = 0;
    *info = (be_device_info){0};
    be_status status = start_driver(device);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetCount, &info->count);
    /* A machine's ranks take the GPUs that they can see in turn. */
    info->index = info->count > 0 ? be_local_rank().rank % info->count : 0;
    if (status == BE_OK)
        status = DRIVER(cuDeviceGet, gpu, info->index);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetName, info->name, sizeof info->name, *gpu);
    if (status == BE_OK)
        status = DRIVER(cuDeviceTotalMem, &memory_bytes, *gpu);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetAttribute, mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, *gpu);
    info->memory_bytes = (int64_t)memory_bytes;
    info->is_exclusive = *mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    return status == BE_OK ? check_ages(device, *gpu, info->name) : status;
}

be_status be_cuda_select(be_device_info *info, be_error *error)
{
    be_device device = {0};
    CUdevice gpu = 0;
    int mode = CU_COMPUTEMODE_DEFAULT;
    return find_gpu(&device, info, &gpu, &mode) == BE_OK
               ? BE_OK
               : BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", device.fault.message);
}

/* A context of our own keeps the program's cudaDeviceReset, device flags and synchronisations from
 * us, and our faults from the program. But in exclusive mode a GPU has room for only one. */
static be_status create_context(be_device *device, be_device_info *info)
{
    CUdevice gpu = 0;
    int mode = CU_COMPUTEMODE_DEFAULT;
    be_status status = find_gpu(device, info, &gpu, &mode);
    if (status != BE_OK)
        return status;
    status = info->is_exclusive ? DRIVER(cuDevicePrimaryCtxRetain, &device->context, gpu)
                                : DRIVER(create_context, &device->context, CU_CTX_SCHED_AUTO, gpu);
    /* Creating a context has pushed it. */
    if (status == BE_OK)
        return info->is_exclusive ? BE_OK : DRIVER(cuCtxPopCurrent, &device->context);
    if (status == BE_ERROR_MEMORY)
        be_append(&device->fault, "; the %s is full, and nvidia-smi lists who holds it",
                  info->name);
    else if (mode == CU_COMPUTEMODE_PROHIBITED)
        be_append(&device->fault, "; the compute mode of the %s prohibits all use", info->name);
    else if (info->is_exclusive)
        be_append(&device->fault, "; the compute mode of the %s allows one process at a time",
                  info->name);
    return status;
}

be_status be_cuda_join_context(be_device *device, be_device_info *info)
{
    pthread_mutex_lock(&shared.lock);
    const be_status status = shared.users > 0 ? BE_OK : create_context(device, &shared.info);
    if (status == BE_OK && shared.users++ == 0)
        shared.context = device->context;
    device->context = shared.context;
    *info = shared.info;
    pthread_mutex_unlock(&shared.lock);
    return status;
}

void be_cuda_quit_context(void)
{
    pthread_mutex_lock(&shared.lock);
    if (--shared.users == 0 && !shared.info.is_exclusive)
        be_cuda.cuCtxDestroy(shared.context);
    pthread_mutex_unlock(&shared.lock);
}
