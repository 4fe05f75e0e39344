/* What the two halves of the router share. */
#ifndef BE_RUNTIME_ROUTING_H
#define BE_RUNTIME_ROUTING_H

#include "base/floats.h"
#include "runtime/resources.h"
#include "runtime/router.h"

/* One call on its way. Our own arithmetic runs with traps off, and its flags are dropped. */
typedef struct {
    be_router *router;
    const be_blas_gemm *blas;
    const be_settings *settings;
    be_float_state *program_floats;
} be_routing;

typedef struct {
    be_outcome outcome;
    double seconds, saved_seconds;
} be_result;

/* Computes on the small route or the BLAS, in the program's floating-point state, and returns the
 * seconds that it took. */
double be_compute_on_host(const be_routing *routing, be_route route, const be_gemm_call *call);

/* Computes a call that multiplies, and that is large or is forced to the GPU. */
be_result be_route_large(const be_routing *routing, const be_gemm_call *call);

#endif
