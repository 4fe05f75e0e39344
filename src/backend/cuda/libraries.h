/* The driver and cuBLAS, loaded by hand. Linking them would tie the plug-in to one cuBLAS, beside
 * whichever the program has, and would fail without a message where there is no driver. */
#ifndef BE_BACKEND_CUDA_LIBRARIES_H
#define BE_BACKEND_CUDA_LIBRARIES_H

#include "base/error.h"
#include "routines/call.h"

#include <cublas_v2.h>
#include <cuda.h>

/* The headers map each name to the version of it that they declare, such as cuMemAlloc_v2. */
#define BE_DRIVER_FUNCTIONS(X)                                                                     \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorString)                                                                            \
    X(cuDeviceGetCount)                                                                            \
    X(cuMemsetD8Async)                                                                             \
    X(cuMemsetD2D32Async)                                                                          \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuMemcpyDtoDAsync)                                                                           \
    X(cuMemcpy3DAsync)                                                                             \
    X(cuMemHostRegister)                                                                           \
    X(cuCtxDestroy)                                                                                \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuStreamCreate)                                                                              \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamWaitEvent)                                                                           \
    X(cuEventCreate)                                                                               \
    X(cuEventRecord)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuPointerGetAttributes)                                                                      \
    X(cuMemGetInfo)                                                                                \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpy2DAsync)                                                                             \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuFuncSetAttribute)                                                                          \
    X(cuFuncGetAttribute)                                                                          \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuCtxGetDevice)                                                                              \
    X(cuLaunchCooperativeKernel)                                                                   \
    X(cuLaunchKernel)

#define BE_CUBLAS_FUNCTIONS(X)                                                                     \
    X(cublasGetProperty)                                                                           \
    X(cublasCreate)                                                                                \
    X(cublasDestroy)                                                                               \
    X(cublasSetStream)                                                                             \
    X(cublasSetWorkspace)                                                                          \
    X(cublasSetMathMode)

#define BE_DECLARE_FUNCTION(name) __typeof__(name) *(name);

typedef struct {
    BE_DRIVER_FUNCTIONS(BE_DECLARE_FUNCTION)
    BE_CUBLAS_FUNCTIONS(BE_DECLARE_FUNCTION)
    /* cuCtxCreate_v2, which every driver has. Its successors differ from release to release. */
    CUresult (*create_context)(CUcontext *context, unsigned flags, CUdevice device);
    /* The first cuEventElapsedTime, likewise. */
    CUresult (*elapsed_time)(float *milliseconds, CUevent start, CUevent end);
    /* NULL if this cuBLAS cannot emulate FP64. */
    cublasStatus_t (*set_emulation_strategy)(cublasHandle_t handle, int strategy);
    /* By type. The first has every routine of BLAS in routines.def. */
    void *blas[BE_NETLIB_COUNT][BE_TYPE_COUNT];
    void *geam[BE_TYPE_COUNT], *gemm_batched[BE_TYPE_COUNT];
} be_cuda_functions;

extern be_cuda_functions be_cuda;

/* Opens libSTEM.so: the program's own comes first, then the release that we were built with, then
 * any other from `oldest` on. NULL if there is none. */
void *be_cuda_open_library(const char *stem, int built_with, int oldest);

/* A routine whose name has the type's capital between `prefix` and `stem`, or NULL. */
void *be_cuda_find(void *library, const char *prefix, be_type type, const char *stem,
                   const char *suffix);

/* Fills be_cuda. */
be_status be_cuda_load(be_error *error);

#endif
