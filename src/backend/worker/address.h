/* Which worker serves a process, and how to start it. A job is a program with all that it starts.
 * Its processes share a worker if they see the same GPUs. */
#ifndef BE_BACKEND_WORKER_ADDRESS_H
#define BE_BACKEND_WORKER_ADDRESS_H

#include "backend/worker/protocol.h"
#include "base/files.h"

typedef struct {
    be_hello hello;
    be_path program;
    uint64_t name;      /* of its socket; it does not give the key away */
    char **environment; /* for the worker, less the key */
} be_worker_address;

/* Makes the processes that this one starts from now on a job of their own, unless this
 * process is in a job already. The processes of a job share their workers. */
void be_begin_job(void);

/* Whether an ancestor has done that, which also starts a worker. */
bool be_is_in_job(void);

/* Takes what is needed from the environment, which is all that a thread of ours may not read. */
be_worker_address *be_note_environment(bool insists);
void be_free_address(be_worker_address *address);

/* Fills in the rest. */
be_status be_complete_address(be_worker_address *address, be_error *error);

/* Starts the worker on a listening socket. It is nobody's child. */
be_status be_spawn_worker(const be_worker_address *address, int listener, be_error *error);

#endif
