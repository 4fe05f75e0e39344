#include "device/shared_gpu.h"

#include "backend/plugin.h"
#include "base/threads.h"
#include "device/loader_lock.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The C library's support for C++ thread_local destructors, which exit() runs first of all. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* A wait ends after all, because the starter may need a lock that the waiting thread holds. */
static const double longest_start_seconds = 20;

static be_gpu gpu;
static _Atomic be_gpu_state state;
static atomic_bool is_exiting, has_solver, lacks_solver;
static atomic_int solver_loads; /* under way */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t start_ended = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t use_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_starter, is_exiter, is_user;
static _Thread_local int user_cancel_state;
_Thread_local bool be_shuns_gpu;

static be_error trouble;
static void (*trouble_listener)(const char *trouble);

/* Comes before the change of state that it explains, which publishes it. */
static void note_trouble(const char *text)
{
    be_describe(&trouble, "%s", text);
    if (trouble_listener)
        trouble_listener(text);
}

be_error be_shared_gpu_trouble(void)
{
    return state > BE_GPU_READY ? trouble : (be_error){""};
}

void be_shared_gpu_listen(void (*listener)(const char *trouble))
{
    trouble_listener = listener;
}

static void lock_after_start(void)
{
    const struct timespec deadline = be_deadline(longest_start_seconds);
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&state_lock);
    while (state == BE_GPU_STARTING && !is_starter &&
           pthread_cond_timedwait(&start_ended, &state_lock, &deadline) == 0) {
    }
    pthread_setcancelstate(cancel_state, NULL);
}

static void unlock(void)
{
    pthread_mutex_unlock(&state_lock);
}

static void await_start(void *unused)
{
    (void)unused;
    if (state != BE_GPU_STARTING)
        return;
    lock_after_start();
    unlock();
}

static void after_fork_in_child(void)
{
    if (state == BE_GPU_STARTING || state == BE_GPU_READY || state == BE_GPU_FAILED)
        state = BE_GPU_FORKED;
    unlock();
}

/* Registered after each of CUDA's own handlers, so as to run before them. A product under way in
 * another thread, and any in a later handler, goes to the CPU. */
static void before_exit(void)
{
    is_exiter = true;
    is_exiting = true;
    await_start(NULL);
    if (state != BE_GPU_READY)
        return;
    gpu.abandoned = true;
    for (int waits = 0;
         (gpu.is_committed || solver_loads > 0) && waits < 1000 * longest_start_seconds; waits++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    const struct timespec deadline = be_deadline(1);
    const bool is_idle = pthread_mutex_timedlock(&use_lock, &deadline) == 0;
    state = BE_GPU_ABSENT;
    if (is_idle)
        pthread_mutex_unlock(&use_lock);
}

void be_shared_gpu_guard_exit(void)
{
    static _Thread_local bool is_guarded;
    /* Registering takes the loader's lock. */
    if (is_guarded || be_constructors_may_run())
        return;
    __cxa_thread_atexit_impl(await_start, NULL, &__dso_handle);
    is_guarded = true;
}

static void look_for_driver(void)
{
    be_error error;
    if (be_backend_may_work(&error)) {
        /* A child must not inherit the half-taken locks of a start. */
        pthread_atfork(lock_after_start, unlock, after_fork_in_child);
        return;
    }
    note_trouble(error.message);
    state = BE_GPU_ABSENT;
}

be_gpu_state be_shared_gpu_state(void)
{
    pthread_once(&once, look_for_driver);
    return state;
}

static void end_start(be_gpu_state outcome)
{
    pthread_mutex_lock(&state_lock);
    state = is_exiting ? BE_GPU_ABSENT : outcome;
    pthread_cond_broadcast(&start_ended);
    unlock();
}

static void *start(void *unused)
{
    be_error error;
    const be_backend *backend = NULL;
    is_starter = be_loads_own_library = true;
    be_status status = be_backend_load(&backend, &error);
    atexit(before_exit);
    if (status == BE_OK && !is_exiting)
        status = be_gpu_open(&gpu, backend, &error);
    atexit(before_exit);
    if (status != BE_OK)
        note_trouble(error.message);
    is_starter = be_loads_own_library = false;
    end_start(status == BE_OK ? BE_GPU_READY : BE_GPU_ABSENT);
    return unused;
}

static bool begin_start(void)
{
    if (be_shared_gpu_state() != BE_GPU_COLD)
        return false;
    pthread_mutex_lock(&state_lock);
    const bool is_first = state == BE_GPU_COLD;
    if (is_first)
        state = BE_GPU_STARTING;
    unlock();
    if (is_first)
        atexit(before_exit);
    return is_first;
}

static void give_up_start(void)
{
    note_trouble("cannot create a thread to start the GPU");
    end_start(BE_GPU_ABSENT);
}

void be_shared_gpu_start_soon(void)
{
    if (!begin_start())
        return;
    if (!be_spawn(start, NULL, "breakeven-start"))
        give_up_start();
}

void be_shared_gpu_start_now(void)
{
    if (!begin_start()) {
        await_start(NULL);
        return;
    }
    /* The threads that CUDA creates inherit this mask. */
    const sigset_t mask = be_block_signals();
    if (!be_run_on_deep_stack(start, NULL))
        give_up_start();
    be_restore_signals(&mask);
}

bool be_shared_gpu_has_solver(void)
{
    return has_solver;
}

static void *load_solver(void *unused)
{
    be_error error;
    be_loads_own_library = true;
    if (!is_exiting && gpu.backend->load_solver(&error) == BE_OK) {
        atexit(before_exit);
        has_solver = true;
    } else if (!is_exiting && !atomic_exchange(&lacks_solver, true) && trouble_listener) {
        trouble_listener(error.message);
    }
    be_loads_own_library = false;
    return unused;
}

bool be_shared_gpu_load_solver(void)
{
    if (!has_solver && !lacks_solver && state == BE_GPU_READY) {
        solver_loads++;
        be_run_on_deep_stack(load_solver, NULL);
        solver_loads--;
    }
    return has_solver;
}

bool be_shared_gpu_is_mine(void)
{
    return is_user;
}

bool be_shared_gpu_holds_memory(void)
{
    return state == BE_GPU_READY && gpu.arena_bytes > 0;
}

void be_make_way_for_exit(void)
{
    static _Thread_local bool has_waited;
    if (!be_another_thread_exits() || has_waited)
        return;
    has_waited = true;
    nanosleep(&(struct timespec){.tv_sec = 3}, NULL);
}

bool be_another_thread_exits(void)
{
    return is_exiting && !is_exiter;
}

be_gpu *be_shared_gpu_take(double seconds)
{
    /* A BLAS that works on its part of a shared product may call us back. */
    if (state != BE_GPU_READY || is_user || be_shuns_gpu)
        return NULL;
    if (pthread_mutex_trylock(&use_lock) != 0) {
        const double year = 365 * 86400;
        const struct timespec deadline = be_deadline(fmin(fmax(seconds, 0), year));
        if (pthread_mutex_timedlock(&use_lock, &deadline) != 0)
            return NULL;
    }
    is_user = state == BE_GPU_READY && !gpu.abandoned;
    if (is_user) {
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &user_cancel_state);
        return &gpu;
    }
    pthread_mutex_unlock(&use_lock);
    return NULL;
}

void be_shared_gpu_give_back(be_status status)
{
    if (status == BE_ERROR_DEVICE) {
        note_trouble(gpu.backend->fault(gpu.device));
        state = BE_GPU_FAILED;
    }
    is_user = false;
    pthread_mutex_unlock(&use_lock);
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
