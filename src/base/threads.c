#include "base/threads.h"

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

bool be_spawn(void *(*body)(void *), void *argument, const char *name)
{
    const sigset_t mask = be_block_signals();
    pthread_t thread;
    const bool started = pthread_create(&thread, NULL, body, argument) == 0;
    be_restore_signals(&mask);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

int be_usable_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return (int)sysconf(_SC_NPROCESSORS_ONLN); /* more cores than a cpu_set_t holds */
    return CPU_COUNT(&allowed);
}

struct timespec be_deadline(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t nanoseconds = now.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
