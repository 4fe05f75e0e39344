/* Chooses the GPU, and says why if it cannot be used. */
#include "backend/cuda/device.h"

#include "base/ranks.h"

#include <stdlib.h>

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

static be_status create_context(be_device *device, CUdevice gpu, const char *name)
{
    const be_status status = DRIVER(create_context, &device->context, CU_CTX_SCHED_AUTO, gpu);
    if (status == BE_OK)
        return BE_OK;
    int mode = CU_COMPUTEMODE_DEFAULT;
    be_cuda.cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, gpu);
    if (status == BE_ERROR_MEMORY)
        be_append(&device->fault, "; the %s is full, and nvidia-smi lists who holds it", name);
    else if (mode == CU_COMPUTEMODE_PROHIBITED)
        be_append(&device->fault, "; the compute mode of the %s prohibits all use", name);
    else if (mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS)
        be_append(&device->fault, "; the compute mode of the %s allows one process at a time",
                  name);
    return status;
}

be_status be_cuda_create_context(be_device *device, be_device_info *info)
{
    CUdevice gpu = 0;
    size_t memory_bytes = 0;
    int count = 0;
    be_status status = start_driver(device);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetCount, &count);
    /* A machine's ranks take the GPUs that they can see in turn. */
    if (status == BE_OK)
        status = DRIVER(cuDeviceGet, &gpu, count > 0 ? be_local_rank().rank % count : 0);
    if (status == BE_OK)
        status = DRIVER(cuDeviceGetName, info->name, sizeof info->name, gpu);
    if (status == BE_OK)
        status = DRIVER(cuDeviceTotalMem, &memory_bytes, gpu);
    info->memory_bytes = (int64_t)memory_bytes;
    if (status == BE_OK)
        status = check_ages(device, gpu, info->name);
    return status == BE_OK ? create_context(device, gpu, info->name) : status;
}
