/* Carries out one process's commands on its seat. */
#ifndef BE_WORKER_SESSION_H
#define BE_WORKER_SESSION_H

#include "seats.h"

typedef enum { BE_SESSION_LEFT, BE_SESSION_IDLE, BE_SESSION_GPU_LOST } be_session_end;

/* Until the channel is BE_CLOSED, which this does itself after `idle_seconds` without a command, or
 * until a command fails for good. Unless the GPU is lost, the seat is then clear for another. */
be_session_end be_serve_session(const be_seat *seat, be_channel *channel, double idle_seconds);

#endif
