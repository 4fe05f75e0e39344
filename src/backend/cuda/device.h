/* The CUDA plug-in's device, for the plug-in's own files. */
#ifndef BE_BACKEND_CUDA_DEVICE_H
#define BE_BACKEND_CUDA_DEVICE_H

#include "backend/backend.h"
#include "backend/cuda/libraries.h"

struct be_device {
    CUcontext context;
    CUstream streams[BE_QUEUE_COUNT];
    CUevent markers[BE_MARKER_COUNT];
    cublasHandle_t cublas;
    CUstreamCaptureMode capture_mode;
    cublasMath_t native_math;
    void *workspace; /* NULL until FP64 is emulated */
    size_t workspace_bytes;
    be_error fault;
    struct be_launcher *launcher; /* NULL until a kernel of ours runs */
    struct be_solver *solver;     /* NULL until cuSOLVER is needed */
};

/* Each notes a failure of `step` in device->fault. */
be_status be_cuda_check(be_device *device, CUresult result, const char *step);
be_status be_cuda_check_cublas(be_device *device, cublasStatus_t result, const char *step);

/* The table's entries of these names. */
be_status be_cuda_select(be_device_info *info, be_error *error);
be_status be_cuda_allocate(be_device *device, int64_t bytes, void **memory);
be_status be_cuda_warm_up(be_device *device, int step);

/* Sets device->context to the one that all devices share, which the first call creates. */
be_status be_cuda_join_context(be_device *device, be_device_info *info);
/* For a device that could not be opened after all. The last to quit destroys a context of ours. */
void be_cuda_quit_context(void);

/* The variable with which the environment tells cuBLAS to leave a type's precision, or NULL. */
const char *be_cuda_precision_override(void);
/* Gives a new cuBLAS handle its stream and its precision. */
be_status be_cuda_begin_native(be_device *device);
be_status be_cuda_set_precision(be_device *device, be_precision precision);

#define DRIVER(function, ...) be_cuda_check(device, be_cuda.function(__VA_ARGS__), #function)
#define CUBLAS(function, ...) be_cuda_check_cublas(device, be_cuda.function(__VA_ARGS__), #function)

#endif
