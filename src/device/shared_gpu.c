#include "device/shared_gpu.h"

#include "backend/plugin.h"
#include "backend/worker/link.h"
#include "base/threads.h"
#include "routines/family.h"
#include "timing/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The C library's support for C++ thread_local destructors, which exit() runs first of all. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* A wait ends after all, because the starter may need a lock that the waiting thread holds. */
static const double longest_start_seconds = 20;

/* All zeros is a cold GPU with free locks. */
typedef struct {
    be_gpu gpu;
    _Atomic be_gpu_state state;
    double start_began;
    bool lacks_solver;
    pthread_mutex_t state_lock, use_lock;
    pthread_cond_t start_ended;
    be_error trouble;
} shared_gpu;

static shared_gpu shared;
static atomic_bool *is_unforked; /* in a page that the kernel clears for a child */
static bool uses_worker, insists_on_gpu;
static void (*trouble_listener)(const char *trouble);
static atomic_bool is_exiting;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static _Thread_local bool is_starter, is_exiter, is_user;
static _Thread_local int user_cancel_state;
_Thread_local bool be_shuns_gpu;

/* Comes before the change of state that it explains, which publishes it. */
static void note_trouble(const char *text)
{
    be_describe(&shared.trouble, "%s", text);
    if (trouble_listener)
        trouble_listener(text);
}

be_error be_shared_gpu_trouble(void)
{
    return shared.state > BE_GPU_READY ? shared.trouble : (be_error){""};
}

void be_shared_gpu_use_worker(bool insists, void (*listener)(const char *trouble))
{
    uses_worker = true;
    insists_on_gpu = insists;
    trouble_listener = listener;
}

static void lock_after(double seconds)
{
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&shared.state_lock);
    const double left = shared.start_began + longest_start_seconds - be_now_seconds();
    const struct timespec deadline = be_deadline(fmax(fmin(seconds, left), 0));
    while (shared.state == BE_GPU_STARTING && !is_starter &&
           pthread_cond_timedwait(&shared.start_ended, &shared.state_lock, &deadline) == 0) {
    }
    pthread_setcancelstate(cancel_state, NULL);
}

static void unlock(void)
{
    pthread_mutex_unlock(&shared.state_lock);
}

be_gpu_state be_shared_gpu_await(double seconds)
{
    if (shared.state == BE_GPU_STARTING && seconds > 0) {
        lock_after(seconds);
        unlock();
    }
    return shared.state;
}

/* Registered after each of CUDA's own handlers, so as to run before them. A product under way in
 * another thread, and any in a later handler, goes to the CPU. */
static void before_exit(void)
{
    is_exiter = true;
    is_exiting = true;
    if (be_shared_gpu_await(INFINITY) != BE_GPU_READY)
        return;
    shared.gpu.abandoned = true;
    const struct timespec deadline = be_deadline(1);
    const bool is_idle = pthread_mutex_timedlock(&shared.use_lock, &deadline) == 0;
    shared.state = BE_GPU_ABSENT;
    if (is_idle)
        pthread_mutex_unlock(&shared.use_lock);
}

static void await_start(void *unused)
{
    (void)unused;
    be_shared_gpu_await(INFINITY);
}

void be_shared_gpu_guard_exit(void)
{
    static _Thread_local bool is_guarded;
    if (!is_guarded)
        __cxa_thread_atexit_impl(await_start, NULL, &__dso_handle);
    is_guarded = true;
}

bool be_another_thread_exits(void)
{
    return is_exiting && !is_exiter;
}

/* A child must not inherit the half-taken locks of CUDA's start. */
static void before_fork(void)
{
    lock_after(INFINITY);
}

static void after_fork_in_child(void)
{
    if (shared.state != BE_GPU_COLD && shared.state != BE_GPU_ABSENT)
        shared.state = BE_GPU_FORKED;
    unlock();
}

/* Another thread may have been changing what that holds, so it is set aside, and not freed. */
static void forget_parents_gpu(void)
{
    __attribute__((used)) static shared_gpu inherited;
    memcpy(&inherited, &shared, sizeof shared);
    memset(&shared, 0, sizeof shared);
    if (is_unforked)
        *is_unforked = true;
}

static void look_for_driver(void)
{
    be_error error;

    if (!be_backend_may_work(&error)) {
        note_trouble(error.message);
        shared.state = BE_GPU_ABSENT;
    } else if (!uses_worker) {
        pthread_atfork(before_fork, unlock, after_fork_in_child);
    } else {
        /* For a child of _Fork or clone, which run no handler. */
        void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page != MAP_FAILED) {
            madvise(page, 1, MADV_WIPEONFORK);
            *(is_unforked = page) = true;
        }
        pthread_atfork(NULL, NULL, forget_parents_gpu);
    }
}

be_gpu_state be_shared_gpu_state(void)
{
    pthread_once(&once, look_for_driver);
    if (is_unforked && !*is_unforked)
        forget_parents_gpu();
    return shared.state;
}

static void end_start(be_status status, const be_error *error)
{
    if (status != BE_OK)
        note_trouble(error->message);
    pthread_mutex_lock(&shared.state_lock);
    shared.state = status == BE_OK && !is_exiting ? BE_GPU_READY : BE_GPU_ABSENT;
    pthread_cond_broadcast(&shared.start_ended);
    unlock();
}

static void *start_in_process(void *unused)
{
    be_error error;
    const be_backend *backend = NULL;
    is_starter = true;
    be_status status = be_backend_load(&backend, &error);
    atexit(before_exit);
    if (status == BE_OK && !is_exiting)
        status = be_gpu_open(&shared.gpu, backend, &error);
    atexit(before_exit);
    is_starter = false;
    end_start(status, &error);
    return unused;
}

static void *start_in_worker(void *address)
{
    be_error error;
    /* With a table of descriptors of its own, the program can neither close what this thread opens,
     * nor pass it on to a child. Standard error stays, for a warning. ThreadSanitizer knows of only
     * one table. */
#ifndef __SANITIZE_THREAD__
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        close_range(STDIN_FILENO, STDOUT_FILENO, 0);
#endif
    const be_backend *link = be_link_to(address);
    const be_status status = be_gpu_open(&shared.gpu, link, &error);
    be_free_address(address);
    shared.lacks_solver = status == BE_OK && link->load_solver(&shared.trouble) != BE_OK;
    end_start(status, &error);
    return NULL;
}

static bool begin_start(void)
{
    if (be_shared_gpu_state() != BE_GPU_COLD)
        return false;
    pthread_mutex_lock(&shared.state_lock);
    const bool is_first = shared.state == BE_GPU_COLD;
    if (is_first) {
        shared.state = BE_GPU_STARTING;
        shared.start_began = be_now_seconds();
    }
    unlock();
    if (is_first && !uses_worker)
        atexit(before_exit);
    return is_first;
}

static void give_up_start(void)
{
    end_start(BE_ERROR_SYSTEM, &(be_error){"cannot create a thread to start the GPU"});
}

void be_shared_gpu_start_soon(void)
{
    if (!begin_start())
        return;
    be_worker_address *address = uses_worker ? be_note_environment(insists_on_gpu) : NULL;
    if (uses_worker ? address && be_spawn(start_in_worker, address, "breakeven-start")
                    : be_spawn(start_in_process, NULL, "breakeven-start"))
        return;
    if (address)
        be_free_address(address);
    give_up_start();
}

void be_shared_gpu_start_now(void)
{
    if (uses_worker) {
        be_shared_gpu_start_soon();
    } else if (begin_start()) {
        /* The caller may hold the loader's lock. The threads that CUDA creates inherit this mask.
         */
        const sigset_t mask = be_block_signals();
        if (!be_run_on_deep_stack(start_in_process, NULL))
            give_up_start();
        be_restore_signals(&mask);
    }
    be_shared_gpu_await(INFINITY);
}

bool be_shared_gpu_can_run(const be_call *call)
{
    if (shared.state != BE_GPU_READY || !shared.lacks_solver || !be_family_of(call)->needs_solver)
        return true;
    static atomic_flag is_told = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&is_told))
        trouble_listener(shared.trouble.message);
    return false;
}

bool be_shared_gpu_is_mine(void)
{
    return is_user;
}

static void close_link(be_gpu_state state)
{
    be_gpu_forget(&shared.gpu);
    be_link_close(shared.gpu.device);
    shared.state = state;
}

static be_gpu *take(double seconds)
{
    /* A BLAS that works on its part of a shared product may call us back. */
    if (shared.state != BE_GPU_READY || is_user || be_shuns_gpu)
        return NULL;
    if (pthread_mutex_trylock(&shared.use_lock) != 0) {
        const double year = 365 * 86400;
        const struct timespec deadline = be_deadline(fmin(fmax(seconds, 0), year));
        if (pthread_mutex_timedlock(&shared.use_lock, &deadline) != 0)
            return NULL;
    }
    if (shared.state == BE_GPU_READY && uses_worker && !be_link_occupy(shared.gpu.device))
        close_link(BE_GPU_COLD);
    is_user = shared.state == BE_GPU_READY && !shared.gpu.abandoned;
    if (is_user) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &user_cancel_state);
        return &shared.gpu;
    }
    pthread_mutex_unlock(&shared.use_lock);
    return NULL;
}

be_gpu *be_shared_gpu_take_if_open(void)
{
    return take(0);
}

be_gpu *be_shared_gpu_take(double seconds)
{
    const bool was_ready = shared.state == BE_GPU_READY;
    be_gpu *taken = take(seconds);
    if (taken || !was_ready || shared.state >= BE_GPU_READY)
        return taken;
    be_shared_gpu_start_soon();
    be_shared_gpu_await(seconds);
    return take(seconds);
}

void be_shared_gpu_give_back(be_status status)
{
    be_gpu *gpu = &shared.gpu;
    if (status == BE_ERROR_DEVICE)
        note_trouble(gpu->backend->fault(gpu->device));
    if (uses_worker && status == BE_ERROR_DEVICE)
        close_link(BE_GPU_FAILED);
    else if (uses_worker)
        be_link_vacate(gpu->device);
    else if (status == BE_ERROR_DEVICE)
        shared.state = BE_GPU_FAILED;
    is_user = false;
    pthread_mutex_unlock(&shared.use_lock);
    pthread_setcancelstate(user_cancel_state, NULL);
}

be_gpu *be_gpu_enter(void)
{
    be_gpu *taken = be_shared_gpu_take(INFINITY);
    if (!taken || taken->backend->enter(taken->device) == BE_OK)
        return taken;
    be_shared_gpu_give_back(BE_ERROR_DEVICE);
    return NULL;
}

be_status be_gpu_leave(be_gpu *taken, be_status status, be_error *error)
{
    if (status == BE_ERROR_DEVICE)
        be_describe(error, "the GPU was lost: %s", taken->backend->fault(taken->device));
    else if (status == BE_ERROR_UNAVAILABLE)
        be_describe(error, "the GPU was given up, as the process is exiting");
    taken->backend->leave(taken->device);
    be_shared_gpu_give_back(status);
    return status;
}

be_error be_gpu_absence(void)
{
    be_error cause = be_shared_gpu_trouble();
    if (be_shared_gpu_state() == BE_GPU_FORKED)
        be_describe(&cause, "this process was forked after the GPU had started");
    else if (!cause.message[0])
        be_describe(&cause, "the process is exiting");
    return cause;
}
