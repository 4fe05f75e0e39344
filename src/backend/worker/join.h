/* Finds the job's worker for this process's GPU, and starts it if there is none. */
#ifndef BE_BACKEND_WORKER_JOIN_H
#define BE_BACKEND_WORKER_JOIN_H

#include "backend/worker/address.h"

/* A forked child has neither mapping. No descriptor stays open. */
typedef struct {
    be_channel *channel;
    char *staging;
    pid_t worker; /* 0 if it is hidden from us */
    be_welcome welcome;
} be_membership;

/* Blocks until the GPU has started. */
be_status be_join_worker(be_worker_address *address, be_membership *membership, be_error *error);
void be_quit_worker(be_membership *membership);

/* Starts the worker, and keeps it for the rest of this process, or until it has long been idle. If
 * it `insists`, it waits to hear that the GPU works, and takes one in exclusive mode too. It also
 * tells the OpenBLAS of processes that start from now on to leave its threads spinning for less
 * long. */
be_status be_hold_worker(bool insists, be_error *error);

#endif
