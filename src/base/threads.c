#include "base/threads.h"

#include "base/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <unistd.h>

sigset_t be_block_signals(void)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

void be_restore_signals(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

/* The program may have made the default stack small. */
static bool create(pthread_t *thread, void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, 8 * BE_MIB);
    const sigset_t mask = be_block_signals();
    const bool started = pthread_create(thread, &attributes, body, argument) == 0;
    be_restore_signals(&mask);
    pthread_attr_destroy(&attributes);
    return started;
}

bool be_spawn(void *(*body)(void *), void *argument, const char *name)
{
    pthread_t thread;
    if (!create(&thread, body, argument))
        return false;
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return true;
}

/* A coroutine's stack lies outside the thread's, and counts as shallow. */
static bool has_deep_stack(void)
{
    static _Thread_local void *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (size == 0 && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    const uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return left >= BE_MIB && left <= size;
}

bool be_run_on_deep_stack(void *(*body)(void *), void *argument)
{
    if (has_deep_stack()) {
        body(argument);
        return true;
    }
    pthread_t thread;
    if (!create(&thread, body, argument))
        return false;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}

int be_usable_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (int)sysconf(_SC_NPROCESSORS_ONLN); /* more cores than a cpu_set_t holds */
    return CPU_COUNT(&allowed);
}

void be_leave_core(int core, int step, bool (*claim)(void *context, int core), void *context)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int i = 1; i < CPU_SETSIZE; i++) {
        const int other = (core + CPU_SETSIZE + i * step) % CPU_SETSIZE;
        if (CPU_ISSET((size_t)other, &allowed) && (!claim || claim(context, other))) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET((size_t)other, &one);
            sched_setaffinity(0, sizeof one, &one);
            sched_setaffinity(0, sizeof allowed, &allowed);
            return;
        }
    }
}

struct timespec be_deadline(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t nanoseconds = now.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
