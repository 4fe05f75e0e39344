/* The calls that only the program's own library may answer, whatever the route that was asked for.
 */
#ifndef BE_RUNTIME_ROUTE_MUST_FORWARD_H
#define BE_RUNTIME_ROUTE_MUST_FORWARD_H

#include "runtime/route/routing.h"

/* For a valid call. `may_use_gpu` says that it is large, or forced there. Sets *reason if true. */
bool be_must_forward(const be_routing *routing, bool overlaps, bool may_use_gpu,
                     be_outcome *reason);

#endif
