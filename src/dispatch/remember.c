#include "dispatch/remember.h"

#include "base/floats.h"
#include "policy/trust.h"
#include "store/store.h"
#include "timing/clock.h"
#include "timing/waiting.h"

#include <stdlib.h>
#include <unistd.h>

/* To store a file takes milliseconds, which a shorter program would feel. */
static const double least_life_seconds = 0.5;

static be_dispatcher *remembering; /* a list, under be_lock_dispatchers */

void be_begin_remembering(be_dispatcher *dispatcher)
{
    be_load_history(dispatcher->blas.identity, &dispatcher->learner.history, NULL);
    dispatcher->creator = getpid();
    dispatcher->created_seconds = be_now_seconds();
    be_lock_dispatchers();
    dispatcher->next = remembering;
    remembering = dispatcher;
    be_unlock_dispatchers();
}

/* A bare preload writes nothing. Nor does any but the creator's main thread: another may have
 * little stack, and a forked child holds its parent's times. Times from a busy machine would keep
 * later runs from a BLAS that is fast. */
static bool may_store(const be_dispatcher *dispatcher)
{
    const double life_seconds = be_now_seconds() - dispatcher->created_seconds;
    return be_this_process()->is_under_run && dispatcher->creator == gettid() &&
           life_seconds >= least_life_seconds &&
           !be_is_disturbed(life_seconds, be_thread_waited_seconds());
}

/* Called with the lock, which it releases. */
static void store(const be_dispatcher *dispatcher)
{
    const be_float_state program_floats = be_floats_hold();
    const be_blas_info blas = dispatcher->blas;
    be_history *seen = may_store(dispatcher) ? calloc(1, sizeof *seen) : NULL;
    if (seen)
        be_list_blas_times(&dispatcher->learner, time(NULL), seen);
    be_unlock_dispatchers();
    if (seen && seen->count > 0)
        be_extend_history(blas.identity, seen, NULL);
    free(seen);
    be_floats_set(program_floats);
}

void be_end_remembering(be_dispatcher *dispatcher)
{
    be_lock_dispatchers();
    be_dispatcher **link = &remembering;
    while (*link && *link != dispatcher)
        link = &(*link)->next;
    if (*link)
        *link = dispatcher->next;
    store(dispatcher);
}

/* A signal handler may call exit() on the thread that holds the lock, so this does not wait. */
void be_remember_all(void)
{
    while (be_try_lock_dispatchers()) {
        const be_dispatcher *dispatcher = remembering;
        if (!dispatcher) {
            be_unlock_dispatchers();
            return;
        }
        remembering = dispatcher->next;
        store(dispatcher);
    }
}
