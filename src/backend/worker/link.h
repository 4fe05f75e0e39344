/* The back-end table of a device that a worker holds. It has what the GPU route of a program's call
 * needs: copies begin or end in the one pinned allocation, and no kernel is external. A worker that
 * ends, stops or hangs is a fault of the device. */
#ifndef BE_BACKEND_WORKER_LINK_H
#define BE_BACKEND_WORKER_LINK_H

#include "backend/worker/address.h"

/* Its `open` joins the worker at that address, which must last until then. A process has one such
 * device at a time. */
const be_backend *be_link_to(be_worker_address *address);

/* Around each use. False if the worker has closed the link, as it had long been idle. */
bool be_link_occupy(be_device *device);
void be_link_vacate(be_device *device);

/* The worker then releases all that the device had. */
void be_link_close(be_device *device);

#endif
