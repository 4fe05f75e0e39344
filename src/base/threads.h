#ifndef BE_BASE_THREADS_H
#define BE_BASE_THREADS_H

#include <signal.h>
#include <stdbool.h>
#include <time.h>

/* Starts a detached thread that never receives the program's signals. `name` has at most 15
 * characters. */
bool be_spawn(void *(*body)(void *), void *argument, const char *name);

/* Runs `body` to its end: on this thread, or on another if this one is short of stack. False if
 * that thread cannot be created. */
bool be_run_on_deep_stack(void *(*body)(void *), void *argument);

/* Blocks every signal in this thread, and returns the mask to put back. */
sigset_t be_block_signals(void);
void be_restore_signals(const sigset_t *mask);

/* The cores that the calling thread may run on. */
int be_usable_cores(void);

/* Moves the calling thread to the first core after `core`, in steps of 1 or -1, that it may use and
 * that `claim`, unless it is NULL, grants. It is not pinned there, as another process may need that
 * core more. The scheduler tends to wake a thread on its waker's core, and to leave it there. */
void be_leave_core(int core, int step, bool (*claim)(void *context, int core), void *context);

/* The time `seconds` from now, on the clock that pthread's timed waits use. */
struct timespec be_deadline(double seconds);

/* Call in each turn of a spin-wait. */
static inline void be_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

#endif
