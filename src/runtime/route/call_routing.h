/* What the files of the call router share. */
#ifndef BE_RUNTIME_ROUTE_CALL_ROUTING_H
#define BE_RUNTIME_ROUTE_CALL_ROUTING_H

#include "runtime/route/call.h"
#include "runtime/route/routing.h"

/* Whether the GPU was tried, and its result dropped. */
static inline bool be_was_refused(be_outcome outcome)
{
    return outcome == BE_STAYED_DECLINED || outcome == BE_STAYED_FAILED_CHECK;
}

/* Makes the whole call on the CPU, or else that part of it, in the program's floating-point state.
 * Returns the seconds that it took. */
double be_call_on_host(const be_routing *routing, const be_arrival *arrival, const be_call *part);

/* Makes a valid call that computes, and that is large or is forced to the GPU. */
be_result be_route_large_call(const be_routing *routing, const be_arrival *arrival,
                              const be_call *call);

/* Likewise, on the card as far as that can be had within `patience_seconds`, and does its work. */
be_outcome be_call_on_gpu(const be_routing *routing, const be_arrival *arrival, const be_call *call,
                          be_resources resources, double patience_seconds);

#endif
