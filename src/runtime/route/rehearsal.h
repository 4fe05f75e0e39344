/* Times products that the program never asked for, on scratch memory. Call these with our own
 * floating-point state, so that the program sees none of their flags or traps. */
#ifndef BE_RUNTIME_ROUTE_REHEARSAL_H
#define BE_RUNTIME_ROUTE_REHEARSAL_H

#include "runtime/route/routing.h"

/* The time of one of `calls` products in a row, on the small route or the BLAS. */
double be_rehearse(const be_routing *routing, be_route route, const be_gemm_call *call, int calls);

/* Before the profile first takes a large call of this type away from the BLAS, checks what it says
 * of that BLAS against one product. */
void be_spot_check(const be_routing *routing, be_type type, const be_resources *resources,
                   const be_prediction *prediction);

/* A tiny product that is timed alone takes far longer than one of many. This times `calls` like
 * `call` in a row, on the BLAS and through our entry point, and tells the cell's settled race. */
void be_rehearse_tiny(const be_routing *routing, const be_gemm_call *call, int calls,
                      be_race *race);

/* Set meanwhile. Such a call that misses the quick way must not be counted. */
extern _Thread_local bool be_is_rehearsing;

#endif
