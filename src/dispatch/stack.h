/* A program's stack of tiny matrices, on the small route and on several threads. */
#ifndef BE_DISPATCH_STACK_H
#define BE_DISPATCH_STACK_H

#include "backend/cpu/stack.h"
#include "dispatch/dispatcher.h"

typedef void be_stack_fallback(const void *context, be_range members);

/* False if that is not the way for it, and nothing was done. Members whose answer only the
 * program's library can give go to `fallback`, on the calling thread. The others are counted under
 * the routine that it would have called. Leaves errno and the floating-point state as that does. */
bool be_dispatch_stack(be_dispatcher *dispatcher, const be_stack *stack,
                       be_stack_fallback *fallback, const void *context);

#endif
