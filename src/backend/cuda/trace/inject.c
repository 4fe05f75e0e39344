/* The driver loads this library during cuInit, in every process that has CUDA_INJECTION64_PATH.
 * Whatever goes wrong here is told to the journal, and the program runs on. */
#include "backend/cuda/trace/activities.h"
#include "backend/cuda/trace/calls.h"

#include "base/threads.h"
#include "timing/clock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A process that dies loses what CUPTI still holds. CUPTI hands over only buffers in which every
 * operation has finished, so they are small, and are asked for often. */
enum { BUFFER_BYTES = 256 << 10, FLUSH_MICROSECONDS = 20000 };

static be_journal *journal;
static pid_t traced_process;
static pthread_mutex_t filing = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;
static bool finished;
static _Atomic int64_t driver_start_nanoseconds; /* 0 once the driver has started */

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    /* No callback marks the end of the cuInit that loaded us. Its last act is to have the GPUs
     * described, for which CUPTI asks for its first buffer. */
    const int64_t start_nanoseconds = atomic_exchange(&driver_start_nanoseconds, 0);
    if (start_nanoseconds)
        be_calls_file(journal, BE_RECORD_START_UP, start_nanoseconds);
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    if (be_cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
        be_journal_drop(journal, (int64_t)dropped);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes)
{
    (void)bytes;
    CUpti_Activity *activity = NULL;
    pthread_mutex_lock(&filing);
    while (be_cupti.cuptiActivityGetNextRecord(buffer, used_bytes, &activity) == CUPTI_SUCCESS)
        be_activities_file(journal, activity);
    pthread_mutex_unlock(&filing);
    count_dropped(context, stream);
    free(buffer);
}

static void *keep_flushing(void *unused)
{
    for (bool going = true; going;) {
        usleep(FLUSH_MICROSECONDS);
        pthread_mutex_lock(&flushing);
        going = !finished;
        if (going)
            be_cupti.cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&flushing);
    }
    return unused;
}

static void finish(void)
{
    /* A forked child inherits this handler, and a copy of records that are not its own. */
    if (getpid() != traced_process)
        return;
    pthread_mutex_lock(&flushing);
    finished = true;
    pthread_mutex_unlock(&flushing);
    be_cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    count_dropped(NULL, 0);
    be_journal_leave(journal);
}

static be_status start(be_error *error)
{
    be_status status = be_cupti_load(error);
    if (status == BE_OK)
        status = be_calls_watch(journal, error);
    if (status == BE_OK)
        status = be_cupti_check(be_cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer),
                                "take buffers", error);
    if (status == BE_OK)
        status = be_activities_enable(error);
    if (status == BE_OK && (!be_spawn(keep_flushing, NULL, "breakeven-trace") || atexit(finish)))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "the program has no room for one more thread");
    return status;
}

BE_EXPORT int InitializeInjection(void);

int InitializeInjection(void)
{
    const int64_t start_nanoseconds = be_now_nanoseconds();
    if (journal)
        return 1;
    journal = be_journal_attach();
    if (!journal)
        return 1;
    traced_process = getpid();
    be_journal_enter(journal);
    driver_start_nanoseconds = start_nanoseconds;
    be_error error;
    if (start(&error) != BE_OK) {
        be_journal_complain(journal, error.message);
        be_journal_leave(journal);
    }
    be_calls_file(journal, BE_RECORD_START_UP, start_nanoseconds);
    return 1;
}
