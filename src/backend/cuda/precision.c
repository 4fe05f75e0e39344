/* The mode in which cuBLAS multiplies. */
#include "backend/cuda/device.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* From the headers of CUDA 13.0 update 2, which the build need not have. */
enum { EMULATED_MATH = 8, EAGER_STRATEGY = 2, AMPERE = 8 };

const char *be_cuda_precision_override(void)
{
    static const char *const variables[] = {"CUBLAS_EMULATE_DOUBLE_PRECISION",
                                            "CUBLAS_EMULATE_SINGLE_PRECISION",
                                            "NVIDIA_TF32_OVERRIDE"};
    for (int i = 0; i < BE_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value && strcmp(value, "0") != 0)
            return variables[i];
    }
    return NULL;
}

/* Without a workspace of ours, cuBLAS would allocate one in each call. */
static be_status lend_workspace(be_device *device)
{
    if (!device->workspace) {
        size_t free_bytes = 0;
        size_t total_bytes = 0;
        be_status status = DRIVER(cuMemGetInfo, &free_bytes, &total_bytes);
        device->workspace_bytes = (size_t)be_min((int64_t)free_bytes / 4, 2 * BE_GIB);
        if (status == BE_OK)
            status =
                device->workspace_bytes > 0
                    ? be_cuda_allocate(device, (int64_t)device->workspace_bytes, &device->workspace)
                    : BE_ERROR_MEMORY;
        if (status != BE_OK)
            return status == BE_ERROR_MEMORY ? BE_ERROR_UNAVAILABLE : status;
    }
    return CUBLAS(cublasSetWorkspace, device->cublas, device->workspace, device->workspace_bytes);
}

/* Eager, since it is the profile that decides where emulation pays. By default cuBLAS takes as
 * many bits as double's accuracy needs, and handles NaN and infinity; two variables undo that. */
static be_status emulate(be_device *device)
{
    static const char *const spoilers[] = {"CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
                                           "CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK"};
    if (!be_cuda.set_emulation_strategy)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE,
                       "emulated FP64 needs the cuBLAS of CUDA 13.0 update 2 or later");
    for (int i = 0; i < BE_COUNT(spoilers); i++)
        if (getenv(spoilers[i]))
            return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE,
                           "emulated FP64 is not accurate while %s is set", spoilers[i]);
    be_status status = lend_workspace(device);
    if (status == BE_OK)
        status = CUBLAS(set_emulation_strategy, device->cublas, EAGER_STRATEGY);
    return status == BE_OK ? CUBLAS(cublasSetMathMode, device->cublas, (cublasMath_t)EMULATED_MATH)
                           : status;
}

be_status be_cuda_set_precision(be_device *device, be_precision precision)
{
    /* Setting the stream gives cuBLAS its own workspace back. */
    be_status status = CUBLAS(cublasSetStream, device->cublas, device->streams[BE_QUEUE_COMPUTE]);
    if (status == BE_OK)
        status = CUBLAS(cublasSetMathMode, device->cublas, device->native_math);
    if (status != BE_OK || precision == BE_PRECISION_NATIVE)
        return status;
    CUdevice gpu = 0;
    int major = 0;
    status = DRIVER(cuCtxGetDevice, &gpu);
    if (status == BE_OK)
        status =
            DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu);
    if (status != BE_OK)
        return status;
    if (major < AMPERE)
        return BE_FAIL(&device->fault, BE_ERROR_UNAVAILABLE,
                       "TF32 and emulated FP64 need a GPU of compute capability 8.0 or later");
    return precision == BE_PRECISION_EMULATED
               ? emulate(device)
               : CUBLAS(cublasSetMathMode, device->cublas, CUBLAS_TF32_TENSOR_OP_MATH);
}

be_status be_cuda_begin_native(be_device *device)
{
    /* The pedantic mode ignores the environment, but may give up some speed. */
    device->native_math = be_cuda_precision_override() ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
    return be_cuda_set_precision(device, BE_PRECISION_NATIVE);
}
