/* Times products that the caller never asked for, on scratch memory. They run in our own
 * floating-point state, so that a program sees none of their flags or traps. */
#ifndef BE_DISPATCH_REHEARSAL_H
#define BE_DISPATCH_REHEARSAL_H

#include "dispatch/decision.h"

/* Before the profile first takes a program's large call of this type away from the BLAS, checks
 * what it says of that BLAS against one product. */
void be_spot_check(const be_decision *decision);

/* Multiplies corners of A and B on the route that the choice wants probed. */
void be_probe_other_route(be_decision *decision);

/* After a product on the GPU. Where such products have only the profile's word for what they save,
 * and that has become much, the BLAS multiplies a slice of this one. */
void be_time_slice(const be_decision *decision, double gpu_seconds);

/* A tiny product that is timed alone takes far longer than one of many. This times `calls` like the
 * program's in a row, on the BLAS and through our entry point, and tells the cell's settled race.
 */
void be_rehearse_tiny(const be_decision *decision, int calls, be_race *race);

/* Set meanwhile. Such a call that misses the fast path must not be counted. */
extern _Thread_local bool be_is_rehearsing;

#endif
