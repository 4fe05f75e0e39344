/* A CUPTI that tells one short story at exit, in the newest record versions that the headers have.
 * FAKE_CUPTI_VERSION and FAKE_CUPTI_TAKEN make it another release, or one already in use. */
#include <cupti.h>

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
typedef CUpti_ActivityMemcpy6 copy_record;
typedef CUpti_ActivityMemset4 memset_record;
typedef CUpti_ActivityDevice5 device_record;

/* What the tracer assumes of the versions that other releases write. */
#define SAME(oldest, later, member)                                                                \
    _Static_assert(offsetof(CUpti_Activity##oldest, member) ==                                     \
                       offsetof(CUpti_Activity##later, member),                                    \
                   #later " moved " #member)
SAME(Kernel4, Kernel5, name);
SAME(Kernel4, Kernel6, name);
SAME(Kernel4, Kernel7, name);
SAME(Kernel4, Kernel8, name);
SAME(Kernel4, Kernel9, name);
SAME(Memcpy, Memcpy3, deviceId);
SAME(Memcpy, Memcpy4, deviceId);
SAME(Memcpy, Memcpy5, deviceId);
SAME(Memcpy, MemcpyPtoP2, deviceId);
SAME(Memcpy, MemcpyPtoP3, deviceId);
SAME(Memcpy, MemcpyPtoP4, deviceId);
SAME(Memset, Memset2, memoryKind);
SAME(Memset, Memset3, memoryKind);
SAME(Device2, Device3, name);
SAME(Device2, Device4, name);
SAME(Overhead, Overhead2, end);
SAME(Overhead, Overhead3, end);
#else
typedef CUpti_ActivityKernel4 kernel_record;
typedef CUpti_ActivityMemcpy copy_record;
typedef CUpti_ActivityMemset memset_record;
typedef CUpti_ActivityDevice2 device_record;
#endif

typedef union {
    kernel_record kernel;
    copy_record copy;
    memset_record set;
    device_record device;
} any_record;

static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static size_t undelivered = 7;

CUptiResult cuptiGetVersion(uint32_t *version)
{
    const char *text = getenv("FAKE_CUPTI_VERSION");
    *version = text ? (uint32_t)strtoul(text, NULL, 10) : CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED ? "taken" : NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return CUPTI_SUCCESS;
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *data)
{
    return getenv("FAKE_CUPTI_TAKEN") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                      : CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    *dropped = undelivered;
    undelivered = 0;
    return CUPTI_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed)
{
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t bytes, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(any_record) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags)
{
    if (flags != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)
        return CUPTI_SUCCESS;
    uint64_t now = 0;
    cuptiGetTimestamp(&now);
    usleep(10000);
    const any_record story[] = {
        {.device = {.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                    .id = 3,
                    .name = "Fake GPU",
                    .numMultiprocessors = 10,
                    .maxWarpsPerMultiprocessor = 64,
                    .maxBlocksPerMultiprocessor = 32,
                    .maxRegistersPerMultiprocessor = 65536}},
        {.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                    .deviceId = 3,
                    .name = "_Z3addPf",
                    .start = now,
                    .end = now + 1000000,
                    .registersPerThread = 128,
                    .gridX = 2,
                    .gridY = 3,
                    .gridZ = 1,
                    .blockX = 16,
                    .blockY = 4,
                    .blockZ = 2}},
        {.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = "unfinished"}},
        {.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                  .deviceId = 3,
                  .bytes = 4000,
                  .start = now + 1000000,
                  .end = now + 5000000,
                  .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                  .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                  .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED}},
        {.set = {.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                 .deviceId = 3,
                 .bytes = 8,
                 .start = now,
                 .end = now,
                 .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED}}};
    uint8_t *buffer = NULL;
    size_t bytes = 0;
    size_t most_records = 0;
    request(&buffer, &bytes, &most_records);
    memcpy(buffer, story, sizeof story);
    complete(NULL, 0, buffer, bytes, sizeof story);
    return CUPTI_SUCCESS;
}
