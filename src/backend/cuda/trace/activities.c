/* Each release of CUPTI has its own version of each record, but from CUDA 11 to 13 the versions
 * only grow at the end. So we read through the oldest one, whichever library is loaded. */
#include "backend/cuda/trace/activities.h"

#include "base/numbers.h"
#include "timing/clock.h"

#include <stdio.h>

enum { WARP_THREADS = 32 };

/* Newer than the oldest headers that we build with. */
enum { OVERHEAD_MODULE_LOADING = 4 << 16, OVERHEAD_FUNCTION_LOADING = 5 << 16 };

static uint8_t gpus[BE_TRACE_GPUS];
static int64_t clock_offset_nanoseconds;

be_status be_activities_enable(be_error *error)
{
    /* CUPTI_ACTIVITY_KIND_KERNEL would make the kernels run one at a time. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
        CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_OVERHEAD};
    uint64_t cupti_now = 0;
    CUptiResult result = be_cupti.cuptiGetTimestamp(&cupti_now);
    clock_offset_nanoseconds = be_now_nanoseconds() - (int64_t)cupti_now;
    for (int i = 0; result == CUPTI_SUCCESS && i < BE_COUNT(kinds); i++)
        result = be_cupti.cuptiActivityEnable(kinds[i]);
    return be_cupti_check(result, "start recording", error);
}

static be_record timed(be_record_kind kind, uint64_t start, uint64_t end)
{
    const uint64_t offset = (uint64_t)clock_offset_nanoseconds;
    return (be_record){.kind = (uint8_t)kind,
                       .start_nanoseconds = start ? (int64_t)(start + offset) : 0,
                       .end_nanoseconds = end ? (int64_t)(end + offset) : 0};
}

static uint8_t gpu_of(uint32_t device)
{
    return device < BE_TRACE_GPUS ? gpus[device] : 0;
}

static void file_device(be_journal *journal, const CUpti_ActivityDevice2 *device)
{
    be_experiments gpu = {.multiprocessors = (int32_t)device->numMultiprocessors,
                          .threads = (int32_t)device->maxWarpsPerMultiprocessor * WARP_THREADS,
                          .blocks = (int32_t)device->maxBlocksPerMultiprocessor,
                          .registers = (int32_t)device->maxRegistersPerMultiprocessor,
                          .shared_bytes = (int32_t)device->maxSharedMemoryPerMultiprocessor};
    snprintf(gpu.name, sizeof gpu.name, "%s", device->name ? device->name : "GPU");
    if (device->id < BE_TRACE_GPUS)
        gpus[device->id] = be_journal_add_gpu(journal, device->uuid.bytes, &gpu);
}

static be_record from_kernel(be_journal *journal, const CUpti_ActivityKernel4 *kernel)
{
    const int64_t shared_bytes = (int64_t)kernel->staticSharedMemory + kernel->dynamicSharedMemory;
    be_record record = timed(BE_RECORD_KERNEL, kernel->start, kernel->end);
    record.gpu = gpu_of(kernel->deviceId);
    record.blocks = (int64_t)kernel->gridX * kernel->gridY * kernel->gridZ;
    record.kernel.name = be_journal_add_name(journal, kernel->name ? kernel->name : "");
    record.kernel.block_threads = (uint16_t)(kernel->blockX * kernel->blockY * kernel->blockZ);
    record.kernel.thread_registers = (uint8_t)be_min(kernel->registersPerThread, UINT8_MAX);
    record.kernel.block_shared_kib = (uint8_t)be_min(be_divide_up(shared_bytes, BE_KIB), UINT8_MAX);
    return record;
}

static be_memory_kind memory_of(unsigned kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
        return BE_MEMORY_PAGEABLE;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
        return BE_MEMORY_PINNED;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
        return BE_MEMORY_MANAGED;
    default:
        return BE_MEMORY_DEVICE;
    }
}

static be_copy_direction direction_of(unsigned kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return BE_COPY_HOST_TO_DEVICE;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return BE_COPY_DEVICE_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return BE_COPY_HOST_TO_HOST;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return BE_COPY_PEER_TO_PEER;
    default:
        return BE_COPY_DEVICE_TO_DEVICE;
    }
}

/* The record of a copy between two GPUs begins in the same way. */
static be_record from_copy(const CUpti_ActivityMemcpy *copy)
{
    be_record record = timed(BE_RECORD_COPY, copy->start, copy->end);
    record.gpu = gpu_of(copy->deviceId);
    record.bytes = (int64_t)copy->bytes;
    record.copy.direction = (uint8_t)direction_of(copy->copyKind);
    record.copy.memory = (uint8_t)be_min(memory_of(copy->srcKind), memory_of(copy->dstKind));
    return record;
}

static be_record from_memset(const CUpti_ActivityMemset *set)
{
    be_record record = timed(BE_RECORD_COPY, set->start, set->end);
    record.gpu = gpu_of(set->deviceId);
    record.bytes = (int64_t)set->bytes;
    record.copy.direction = BE_COPY_MEMSET;
    record.copy.memory = (uint8_t)memory_of(set->memoryKind);
    return record;
}

static be_record from_overhead(const CUpti_ActivityOverhead *overhead)
{
    const int kind = (int)overhead->overheadKind;
    const bool loads = kind == CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER ||
                       kind == OVERHEAD_MODULE_LOADING || kind == OVERHEAD_FUNCTION_LOADING;
    return timed(loads ? BE_RECORD_START_UP : BE_RECORD_NONE, overhead->start, overhead->end);
}

void be_activities_file(be_journal *journal, const CUpti_Activity *activity)
{
    const void *whole = activity;
    be_record record = {0};
    switch (activity->kind) {
    case CUPTI_ACTIVITY_KIND_DEVICE:
        file_device(journal, whole);
        break;
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        record = from_kernel(journal, whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        record = from_copy(whole);
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        record = from_memset(whole);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        record = from_overhead(whole);
        break;
    default:
        break;
    }
    if (record.kind != BE_RECORD_NONE)
        be_journal_add(journal, &record);
}
