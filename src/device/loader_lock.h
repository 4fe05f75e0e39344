/* The dynamic loader holds a lock while it runs the constructors of a library from dlopen, and they
 * may call BLAS, or wait for threads that do. CUDA needs that lock, so such calls must stay off the
 * GPU. The loader says when constructors begin, but not when they end. Thread-safe. */
#ifndef BE_DEVICE_LOADER_LOCK_H
#define BE_DEVICE_LOADER_LOCK_H

#include <stdbool.h>

/* Set around a dlopen of our own, whose constructors wait for none of the program's threads. */
extern _Thread_local bool be_loads_own_library;

/* Call when dlopen is about to run constructors. */
void be_note_constructors(void);

/* Whether they may not have ended. Never blocks. */
bool be_constructors_may_run(void);

/* Finds out, by having another thread ask for the lock. False once that has waited for
 * `patience_seconds`, and then at once for as long as it goes on waiting. */
bool be_constructors_have_ended(double patience_seconds);

#endif
