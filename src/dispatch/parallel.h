/* A parallel loop over work that the program would have done on one thread. */
#ifndef BE_DISPATCH_PARALLEL_H
#define BE_DISPATCH_PARALLEL_H

#include "dispatch/dispatcher.h"

/* How many threads are worth starting for work that takes one of them `seconds`. That is no more
 * than the program's BLAS may use. */
int be_threads_worth(const be_dispatcher *dispatcher, double seconds);

/* Calls `task` on pieces of the range from 0 to `count`, each of which starts at a multiple of
 * `grain`. The threads have ended when it returns. */
void be_parallel_for(int threads, int64_t count, int64_t grain,
                     void (*task)(void *context, be_range piece), void *context);

#endif
