/* The worker's GPU. A seat is what one process needs of it: a device, and pinned staging. Seats are
 * slow to make, so one that is left waits for the next process. Thread-safe. */
#ifndef BE_WORKER_SEATS_H
#define BE_WORKER_SEATS_H

#include "backend/worker/protocol.h"

typedef struct be_seat {
    struct be_seat *next;
    const be_backend *backend;
    be_device *device;
    char *staging;
    int staging_file;
} be_seat;

/* A thread's body, run once. Starts the GPU, makes the first seat, and warms it up until a process
 * asks for it. A GPU in exclusive mode is left until one asks that may take it. */
void *be_start_gpu(void *unused);

/* Waits for that, and fills in the welcome. NULL if the hello gets no seat. */
be_seat *be_take_seat(const be_hello *hello, be_welcome *welcome);

/* It must have nothing queued or allocated. */
void be_leave_seat(be_seat *seat);

#endif
