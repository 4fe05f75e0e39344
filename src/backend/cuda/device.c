/* The back-end table on CUDA. */
#include "backend/cuda/device.h"

#include "backend/cuda/cusolver.h"
#include "backend/cuda/kernels/launch.h"
#include "backend/cuda/routines/rows.h"
#include "base/numbers.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

be_status be_cuda_check(be_device *device, CUresult result, const char *step)
{
    if (result == CUDA_SUCCESS)
        return BE_OK;
    const char *text = NULL;
    be_cuda.cuGetErrorString(result, &text);
    return BE_FAIL(&device->fault,
                   result == CUDA_ERROR_OUT_OF_MEMORY ? BE_ERROR_MEMORY : BE_ERROR_DEVICE,
                   "%s failed: %s (CUDA error %d)", step, text ? text : "unknown", (int)result);
}

be_status be_cuda_check_cublas(be_device *device, cublasStatus_t result, const char *step)
{
    if (result == CUBLAS_STATUS_SUCCESS)
        return BE_OK;
    return BE_FAIL(&device->fault,
                   result == CUBLAS_STATUS_ALLOC_FAILED ? BE_ERROR_MEMORY : BE_ERROR_DEVICE,
                   "%s failed with cuBLAS status %d", step, (int)result);
}

/* While the program captures a graph, an allocation or a query in any thread would spoil the
 * capture, unless that thread is in the relaxed mode. */
static be_status enter(be_device *device)
{
    const be_status status = DRIVER(cuCtxPushCurrent, device->context);
    device->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (status == BE_OK)
        be_cuda.cuThreadExchangeStreamCaptureMode(&device->capture_mode);
    return status;
}

static void leave(be_device *device)
{
    CUcontext ours = NULL;
    be_cuda.cuThreadExchangeStreamCaptureMode(&device->capture_mode);
    be_cuda.cuCtxPopCurrent(&ours);
}

static be_status furnish(be_device *device)
{
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_QUEUE_COUNT; i++)
        status = DRIVER(cuStreamCreate, &device->streams[i], CU_STREAM_NON_BLOCKING);
    for (int i = 0; status == BE_OK && i < BE_MARKER_COUNT; i++)
        status = DRIVER(cuEventCreate, &device->markers[i],
                        i < BE_START_MARKER ? CU_EVENT_DISABLE_TIMING : CU_EVENT_DEFAULT);
    if (status == BE_OK && CUBLAS(cublasCreate, &device->cublas) != BE_OK)
        return BE_FAIL(&device->fault, BE_ERROR_DEVICE,
                       "%s; the GPU may be full, or newer than cuBLAS", device->fault.message);
    return status == BE_OK ? be_cuda_begin_native(device) : status;
}

static be_status start(be_device *device, be_device_info *info)
{
    be_status status = be_cuda_join_context(device, info);
    if (status == BE_OK)
        status = enter(device);
    if (status != BE_OK)
        return status;
    status = furnish(device);
    if (status != BE_OK && device->cublas)
        be_cuda.cublasDestroy(device->cublas);
    leave(device);
    if (status != BE_OK)
        be_cuda_quit_context();
    return status;
}

static be_status open_device(be_device **opened, be_device_info *info, be_error *error)
{
    be_device *device = calloc(1, sizeof *device);
    if (!device)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    if (start(device, info) != BE_OK) {
        be_describe(error, "%s", device->fault.message);
        free(device);
        return BE_ERROR_UNAVAILABLE;
    }
    *opened = device;
    return BE_OK;
}

static const char *fault(be_device *device)
{
    return device->fault.message;
}

be_status be_cuda_allocate(be_device *device, int64_t bytes, void **memory)
{
    _Static_assert(sizeof(CUdeviceptr) == sizeof *memory, "device addresses travel as pointers");
    union {
        CUdeviceptr address;
        void *pointer;
    } block = {0};
    const be_status status = DRIVER(cuMemAlloc, &block.address, (size_t)bytes);
    *memory = status == BE_OK ? block.pointer : NULL;
    return status;
}

static be_status release(be_device *device, void *memory)
{
    return DRIVER(cuMemFree, (CUdeviceptr)memory);
}

static be_status allocate_pinned(be_device *device, int64_t bytes, void **memory)
{
    *memory = NULL;
    return DRIVER(cuMemHostAlloc, memory, (size_t)bytes, 0);
}

static be_status release_pinned(be_device *device, void *memory)
{
    return DRIVER(cuMemFreeHost, memory);
}

static be_status pin(be_device *device, void *memory, int64_t bytes)
{
    return DRIVER(cuMemHostRegister, memory, (size_t)bytes, 0);
}

static bool is_contiguous(const be_copy *copy)
{
    return copy->columns == 1 ||
           (copy->source_pitch == copy->column_bytes && copy->target_pitch == copy->column_bytes);
}

static CUDA_MEMCPY2D rectangle_of(const be_copy *copy)
{
    return (CUDA_MEMCPY2D){.srcPitch = (size_t)copy->source_pitch,
                           .dstPitch = (size_t)copy->target_pitch,
                           .WidthInBytes = (size_t)copy->column_bytes,
                           .Height = (size_t)copy->columns};
}

static be_status upload(be_device *device, const be_copy *copy)
{
    CUstream stream = device->streams[BE_QUEUE_UPLOAD];
    if (is_contiguous(copy))
        return DRIVER(cuMemcpyHtoDAsync, (CUdeviceptr)copy->target, copy->source,
                      (size_t)(copy->column_bytes * copy->columns), stream);
    CUDA_MEMCPY2D rectangle = rectangle_of(copy);
    rectangle.srcMemoryType = CU_MEMORYTYPE_HOST;
    rectangle.srcHost = copy->source;
    rectangle.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    rectangle.dstDevice = (CUdeviceptr)copy->target;
    return DRIVER(cuMemcpy2DAsync, &rectangle, stream);
}

static be_status download(be_device *device, const be_copy *copy)
{
    CUstream stream = device->streams[BE_QUEUE_DOWNLOAD];
    if (is_contiguous(copy))
        return DRIVER(cuMemcpyDtoHAsync, copy->target, (CUdeviceptr)copy->source,
                      (size_t)(copy->column_bytes * copy->columns), stream);
    CUDA_MEMCPY2D rectangle = rectangle_of(copy);
    rectangle.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    rectangle.srcDevice = (CUdeviceptr)copy->source;
    rectangle.dstMemoryType = CU_MEMORYTYPE_HOST;
    rectangle.dstHost = copy->target;
    return DRIVER(cuMemcpy2DAsync, &rectangle, stream);
}

/* Within a GPU, the two-dimensional copy may refuse a pitch that CUDA has not chosen. */
static be_status copy_within(be_device *device, const be_copy *copy)
{
    CUstream stream = device->streams[BE_QUEUE_COMPUTE];
    if (is_contiguous(copy))
        return DRIVER(cuMemcpyDtoDAsync, (CUdeviceptr)copy->target, (CUdeviceptr)copy->source,
                      (size_t)(copy->column_bytes * copy->columns), stream);
    const CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                               .srcDevice = (CUdeviceptr)copy->source,
                               .srcPitch = (size_t)copy->source_pitch,
                               .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                               .dstDevice = (CUdeviceptr)copy->target,
                               .dstPitch = (size_t)copy->target_pitch,
                               .WidthInBytes = (size_t)copy->column_bytes,
                               .Height = (size_t)copy->columns,
                               .Depth = 1};
    return DRIVER(cuMemcpy3DAsync, &box, stream);
}

static be_status mark(be_device *device, be_queue queue, int marker)
{
    return DRIVER(cuEventRecord, device->markers[marker], device->streams[queue]);
}

static be_status await(be_device *device, be_queue queue, int marker)
{
    return DRIVER(cuStreamWaitEvent, device->streams[queue], device->markers[marker], 0);
}

static be_status reached(be_device *device, int marker, bool *is_reached)
{
    const CUresult result = be_cuda.cuEventQuery(device->markers[marker]);
    *is_reached = result == CUDA_SUCCESS;
    return result == CUDA_ERROR_NOT_READY ? BE_OK : be_cuda_check(device, result, "cuEventQuery");
}

/* A long wait leaves the core to others. */
static void pause_polling(be_device *device, double seconds)
{
    (void)device;
    if (seconds > 0.01)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    else if (seconds > 0.002)
        sched_yield();
}

static be_status finish(be_device *device)
{
    /* Every queue, even after one has failed: another may still be writing to the host. */
    be_status status = BE_OK;
    for (int i = 0; i < BE_QUEUE_COUNT; i++) {
        if (DRIVER(cuStreamSynchronize, device->streams[i]) != BE_OK)
            status = BE_ERROR_DEVICE;
    }
    return status;
}

static void *compute_stream(be_device *device)
{
    return device->streams[BE_QUEUE_COMPUTE];
}

static be_status elapsed(be_device *device, double *seconds)
{
    float milliseconds = 0;
    const be_status status = DRIVER(elapsed_time, &milliseconds, device->markers[BE_START_MARKER],
                                    device->markers[BE_END_MARKER]);
    *seconds = 1e-3 * milliseconds;
    return status;
}

/* The driver answers with zeros for memory that it does not know. A copy must not run from one
 * registration into the next. */
static bool is_pinned(be_device *device, const void *memory, int64_t bytes)
{
    (void)device;
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    unsigned is_managed = 0;
    CUdeviceptr start = 0;
    size_t size = 0;
    void *answers[] = {&type, &is_managed, &start, &size};
    const CUdeviceptr address = (CUdeviceptr)memory;
    return be_cuda.cuPointerGetAttributes(BE_COUNT(names), names, answers, address) ==
               CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST && !is_managed && address >= start &&
           address + (size_t)bytes <= start + size;
}

static be_status trim(be_device *device)
{
    void *workspace = device->workspace;
    device->workspace = NULL;
    return workspace ? release(device, workspace) : BE_OK;
}

BE_EXPORT const be_backend be_backend_table = {
    .version = BE_BACKEND_VERSION,
    .load = be_cuda_load,
    .open = open_device,
    .fault = fault,
    .enter = enter,
    .leave = leave,
    .allocate = be_cuda_allocate,
    .release = release,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .upload = upload,
    .download = download,
    .mark = mark,
    .await = await,
    .reached = reached,
    .finish = finish,
    .supports = be_cuda_supports,
    .workspace = be_cuda_workspace,
    .run = be_cuda_run,
    .run_external = be_cuda_run_external,
    .compute_stream = compute_stream,
    .elapsed = elapsed,
    .is_pinned = is_pinned,
    .set_precision = be_cuda_set_precision,
    .load_solver = be_cuda_load_solver,
    .trim = trim,
    .select = be_cuda_select,
    .pin = pin,
    .copy = copy_within,
    .pause = pause_polling,
    .warm_up = be_cuda_warm_up,
};
