#include "device/loader_lock.h"

#include "base/threads.h"
#include "timing/clock.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

_Thread_local bool be_loads_own_library;

static _Atomic int64_t loads_begun, loads_ended;
static _Atomic pid_t asking_process; /* so a forked child does not wait for its parent's thread */
static _Atomic int64_t asked_at_nanoseconds;

void be_note_constructors(void)
{
    loads_begun += !be_loads_own_library;
}

bool be_constructors_may_run(void)
{
    return loads_ended < loads_begun;
}

static void *ask_for_lock(void *unused)
{
    const int64_t loads = loads_begun;
    Dl_info object;
    asked_at_nanoseconds = be_now_nanoseconds();
    dladdr((const void *)&loads_begun, &object);
    asked_at_nanoseconds = 0;
    loads_ended = loads;
    asking_process = 0;
    return unused;
}

static bool keep_asking(double patience_seconds)
{
    pid_t asking = asking_process;
    if (asking != getpid() && atomic_compare_exchange_strong(&asking_process, &asking, getpid())) {
        asked_at_nanoseconds = 0;
        if (!be_spawn(ask_for_lock, NULL, "breakeven-probe")) {
            asking_process = 0;
            return false;
        }
    }
    const int64_t asked = asked_at_nanoseconds;
    return asked == 0 || (double)(be_now_nanoseconds() - asked) * 1e-9 < patience_seconds;
}

bool be_constructors_have_ended(double patience_seconds)
{
    const int64_t loads = loads_begun;
    if (loads_ended >= loads)
        return true;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    while (loads_ended < loads && keep_asking(patience_seconds))
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return loads_ended >= loads;
}
