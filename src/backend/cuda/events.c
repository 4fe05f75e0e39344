#include "backend/cuda/events.h"

#include <cuda.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>

/* By symbol, not by the header's latest name: every driver since CUDA 11 has these. */
#define FUNCTIONS(X)                                                                               \
    X(cuInit, "cuInit")                                                                            \
    X(cuGetErrorString, "cuGetErrorString")                                                        \
    X(cuDeviceGet, "cuDeviceGet")                                                                  \
    X(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain")                                        \
    X(cuCtxGetCurrent, "cuCtxGetCurrent")                                                          \
    X(cuCtxPushCurrent, "cuCtxPushCurrent_v2")                                                     \
    X(cuCtxPopCurrent, "cuCtxPopCurrent_v2")                                                       \
    X(cuThreadExchangeStreamCaptureMode, "cuThreadExchangeStreamCaptureMode")                      \
    X(cuStreamGetCtx, "cuStreamGetCtx")                                                            \
    X(cuStreamIsCapturing, "cuStreamIsCapturing")                                                  \
    X(cuEventCreate, "cuEventCreate")                                                              \
    X(cuEventRecord, "cuEventRecord")                                                              \
    X(cuEventQuery, "cuEventQuery")                                                                \
    X(cuEventSynchronize, "cuEventSynchronize")                                                    \
    X(cuEventElapsedTime, "cuEventElapsedTime")                                                    \
    X(cuEventDestroy, "cuEventDestroy_v2")

static struct {
#define DECLARE(name, symbol) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
} driver;

static pthread_once_t loading = PTHREAD_ONCE_INIT;
static be_error load_failure;

static be_status check(CUresult result, be_error *error)
{
    if (result == CUDA_SUCCESS)
        return BE_OK;
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    be_describe(error, "%s (CUDA error %d)", text ? text : "unknown", (int)result);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return BE_ERROR_MEMORY;
    const bool misuse = result == CUDA_ERROR_INVALID_HANDLE || result == CUDA_ERROR_INVALID_CONTEXT;
    return misuse ? BE_ERROR_INPUT : BE_ERROR_DEVICE;
}

static void *need(void *library, const char *symbol)
{
    void *function = dlsym(library, symbol);
    if (!function)
        be_describe(&load_failure, "the NVIDIA driver lacks %s; upgrade it", symbol);
    return function;
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        be_describe(&load_failure, "cannot load the NVIDIA driver: %s", dlerror());
        return;
    }
#define LOAD(name, symbol) *(void **)&driver.name = need(library, symbol);
    FUNCTIONS(LOAD)
    if (!load_failure.message[0] && check(driver.cuInit(0), &load_failure) != BE_OK)
        be_describe(&load_failure, "cannot start CUDA: %s", load_failure.message);
}

/* Makes `context` current for a few calls. While the program captures a graph on some other
 * stream, a query would spoil the capture, unless this thread is in the relaxed mode. */
static CUresult enter(void *context, CUstreamCaptureMode *mode)
{
    *mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const CUresult result = driver.cuCtxPushCurrent(context);
    if (result == CUDA_SUCCESS)
        driver.cuThreadExchangeStreamCaptureMode(mode);
    return result;
}

static void leave(CUstreamCaptureMode mode)
{
    CUcontext left = NULL;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    driver.cuCtxPopCurrent(&left);
}

/* An event in a capture would become a node of the graph, and never get a time. */
static be_status refuse_capture(CUstream stream, be_error *error)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = driver.cuStreamIsCapturing(stream, &capture);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE || result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return BE_FAIL(
            error, BE_ERROR_INPUT,
            "the stream is being captured into a graph; time the graph's launch instead");
    return check(result, error);
}

/* The runtime makes the first GPU's primary context current only at a thread's first call. */
static be_status default_context(CUcontext *context, be_error *error)
{
    CUdevice gpu = 0;
    CUresult result = driver.cuCtxGetCurrent(context);
    if (result == CUDA_SUCCESS && !*context)
        result = driver.cuDeviceGet(&gpu, 0);
    if (result == CUDA_SUCCESS && !*context)
        result = driver.cuDevicePrimaryCtxRetain(context, gpu);
    return check(result, error);
}

be_status be_cuda_locate_stream(void *stream, void **context, be_error *error)
{
    pthread_once(&loading, load);
    if (load_failure.message[0])
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "%s", load_failure.message);
    CUcontext found = NULL;
    const bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    const be_status status = is_default ? default_context(&found, error)
                                        : check(driver.cuStreamGetCtx(stream, &found), error);
    *context = found;
    return status;
}

be_status be_cuda_create_event(void *context, void **event, be_error *error)
{
    CUstreamCaptureMode mode;
    CUevent created = NULL;
    CUresult result = enter(context, &mode);
    if (result == CUDA_SUCCESS) {
        result = driver.cuEventCreate(&created, CU_EVENT_DEFAULT);
        leave(mode);
    }
    *event = result == CUDA_SUCCESS ? created : NULL;
    return check(result, error);
}

be_status be_cuda_record_event(void *context, void *event, void *stream, be_error *error)
{
    CUstreamCaptureMode mode;
    be_status status = check(enter(context, &mode), error);
    if (status != BE_OK)
        return status;
    status = refuse_capture(stream, error);
    if (status == BE_OK)
        status = check(driver.cuEventRecord(event, stream), error);
    leave(mode);
    return status;
}

be_status be_cuda_elapsed(void *context, void *start, void *stop, bool wait, double *seconds,
                          be_error *error)
{
    CUstreamCaptureMode mode;
    float milliseconds = NAN;
    CUresult result = enter(context, &mode);
    if (result == CUDA_SUCCESS) {
        result = wait ? driver.cuEventSynchronize(stop) : driver.cuEventQuery(stop);
        /* With per-thread streams, another thread may have recorded the start. */
        if (result == CUDA_SUCCESS && wait)
            result = driver.cuEventSynchronize(start);
        if (result == CUDA_SUCCESS)
            result = driver.cuEventElapsedTime(&milliseconds, start, stop);
        leave(mode);
    }
    *seconds = result == CUDA_SUCCESS ? milliseconds * 1e-3 : NAN;
    return result == CUDA_ERROR_NOT_READY && !wait ? BE_OK : check(result, error);
}

void be_cuda_destroy_event(void *context, void *event)
{
    CUstreamCaptureMode mode;
    if (enter(context, &mode) != CUDA_SUCCESS)
        return;
    driver.cuEventDestroy(event);
    leave(mode);
}
