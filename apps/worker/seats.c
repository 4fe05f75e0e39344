#include "seats.h"

#include "backend/plugin.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/shared_memory.h"
#include "device/gpu.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* MADV_COLLAPSE, of Linux 6.1. */
enum { MAKE_HUGE_PAGES = 25 };

static const be_backend *backend;
static be_welcome facts;
static be_seat *free_seats;
static atomic_bool is_awaited;
static bool is_selected, is_started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;

static void announce(bool *stage)
{
    pthread_mutex_lock(&lock);
    *stage = true;
    pthread_cond_broadcast(&has_news);
    pthread_mutex_unlock(&lock);
}

/* With huge pages a process maps it in 32 faults, and not in 16,384. */
static be_status make_staging(be_seat *seat, be_error *error)
{
    if (!be_host_can_spare(BE_STAGING_BYTES))
        return BE_FAIL(error, BE_ERROR_MEMORY, "too little host memory is left to start the GPU");
    seat->staging_file = be_make_memory("breakeven-staging", BE_STAGING_BYTES, error);
    if (seat->staging_file < 0)
        return BE_ERROR_SYSTEM;
    seat->staging = be_map_memory(seat->staging_file, BE_STAGING_BYTES);
    if (!seat->staging)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot map the GPU's staging: %s", strerror(errno));
    for (int64_t offset = 0; offset < BE_STAGING_BYTES; offset += 2 * BE_MIB)
        seat->staging[offset] = 0;
    madvise(seat->staging, BE_STAGING_BYTES, MAKE_HUGE_PAGES);
    return BE_OK;
}

/* A GPU too full for the warm-up is found out at the first call. */
static be_status open_seat(be_seat *seat, be_error *error)
{
    be_status status = backend->open(&seat->device, &(be_device_info){0}, error);
    if (status != BE_OK)
        return status;
    status = backend->enter(seat->device);
    if (status == BE_OK) {
        status = backend->pin(seat->device, seat->staging, BE_STAGING_BYTES);
        if (status == BE_OK && backend->warm_up(seat->device, 0) == BE_ERROR_DEVICE)
            status = BE_ERROR_DEVICE;
        backend->leave(seat->device);
    }
    return status == BE_OK ? BE_OK : BE_FAIL(error, status, "%s", backend->fault(seat->device));
}

static be_seat *discard(be_seat *seat)
{
    if (seat->staging)
        munmap(seat->staging, BE_STAGING_BYTES);
    close(seat->staging_file);
    free(seat);
    return NULL;
}

static be_seat *new_seat(be_error *error)
{
    be_seat *seat = malloc(sizeof *seat);
    if (!seat) {
        be_describe(error, "out of host memory");
        return NULL;
    }
    *seat = (be_seat){.backend = backend, .staging_file = -1};
    return make_staging(seat, error) == BE_OK ? seat : discard(seat);
}

/* Yields the seat, or else frees it. */
static be_seat *opened(be_seat *seat, be_error *error)
{
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    if (!seat)
        return NULL;
    pthread_mutex_lock(&opening);
    const be_status status = open_seat(seat, error);
    pthread_mutex_unlock(&opening);
    return status == BE_OK ? seat : discard(seat);
}

static void warm_up(be_seat *seat)
{
    be_status status = backend->enter(seat->device);
    if (status == BE_OK) {
        for (int step = 1; status == BE_OK && !is_awaited; step++)
            status = backend->warm_up(seat->device, step);
        backend->leave(seat->device);
    }
    if (status == BE_ERROR_DEVICE)
        facts.status = BE_FAIL(&facts.error, status, "%s", backend->fault(seat->device));
}

typedef struct {
    be_seat *seat;
    be_error error;
} groundwork;

/* What needs no driver, and so can be done while that starts. */
static void *lay_groundwork(void *argument)
{
    groundwork *work = argument;
    work->seat = new_seat(&work->error);
    facts.solver_status = backend->load_solver(&facts.solver_error);
    return NULL;
}

/* A BLAS has a thread for each core, and they wait for each other by spinning. While we kept one
 * core from them, a call of a millisecond would take a hundred. So the start runs only on cores
 * that are idle, unless others leave none. The fourth field is "RUNNING/ALL" of the machine's
 * threads. */
static void give_way(void)
{
    char line[128];
    be_read_line("/proc/loadavg", line, sizeof line);
    *strchrnul(line, '/') = '\0';
    const char *running = strrchr(line, ' ');
    if (running && strtol(running, NULL, 10) <= sysconf(_SC_NPROCESSORS_ONLN))
        sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
}

void *be_start_gpu(void *unused)
{
    give_way();
    groundwork work = {0};
    pthread_t helper;
    be_status status = be_backend_load(&backend, &facts.error);
    const bool has_helper =
        status == BE_OK && pthread_create(&helper, NULL, lay_groundwork, &work) == 0;
    if (status == BE_OK)
        status = has_helper ? backend->select(&facts.info, &facts.error)
                            : BE_FAIL(&facts.error, BE_ERROR_SYSTEM, "cannot create a thread");
    if (status != BE_OK)
        facts.info.count = 0;
    announce(&is_selected);
    if (has_helper)
        pthread_join(helper, NULL);
    if (status == BE_OK && !facts.info.is_exclusive) {
        if (!(free_seats = opened(work.seat, &work.error)))
            status = BE_FAIL(&facts.error, BE_ERROR_UNAVAILABLE, "%s", work.error.message);
    } else if (work.seat) {
        discard(work.seat);
    }
    facts.status = status;
    if (free_seats)
        warm_up(free_seats);
    /* Only now, as a library's path may be relative. A directory in use cannot be unmounted. */
    (void)!chdir("/");
    announce(&is_started);
    return unused;
}

be_seat *be_take_seat(const be_hello *hello, be_welcome *welcome)
{
    pthread_mutex_lock(&lock);
    while (!is_selected)
        pthread_cond_wait(&has_news, &lock);
    const be_device_info info = facts.info;
    const bool is_other_gpu = info.count > 0 && hello->rank % info.count != info.index;
    if (!is_other_gpu && (!hello->only_holds || hello->insists))
        is_awaited = true;
    while (!is_started && !is_other_gpu)
        pthread_cond_wait(&has_news, &lock);
    *welcome = is_other_gpu ? (be_welcome){.info = info, .is_other_gpu = true} : facts;
    if (!is_other_gpu && welcome->status == BE_OK && info.is_exclusive && !hello->insists)
        welcome->status = BE_FAIL(&welcome->error, BE_ERROR_UNAVAILABLE,
                                  "the %s is in exclusive mode, and is left to the program's own "
                                  "CUDA; '--device gpu' would take it",
                                  info.name);
    const bool is_due = !is_other_gpu && welcome->status == BE_OK && !hello->only_holds;
    be_seat *seat = is_due ? free_seats : NULL;
    if (seat)
        free_seats = seat->next;
    pthread_mutex_unlock(&lock);
    if (is_due && !seat && !(seat = opened(new_seat(&welcome->error), &welcome->error)))
        welcome->status = BE_ERROR_UNAVAILABLE;
    welcome->staging_bytes = seat ? BE_STAGING_BYTES : 0;
    return seat;
}

void be_leave_seat(be_seat *seat)
{
    pthread_mutex_lock(&lock);
    seat->next = free_seats;
    free_seats = seat;
    pthread_mutex_unlock(&lock);
}
