/* What a program and its GPU worker say to each other.
 *
 * They meet on a socket, once: a hello brings the channel, and a welcome brings the staging. From
 * then on the back-end table's operations go through a ring in the channel, and data through the
 * staging. The program's mapping of the channel holds a lock, by which the worker sees it end. */
#ifndef BE_BACKEND_WORKER_PROTOCOL_H
#define BE_BACKEND_WORKER_PROTOCOL_H

#include "backend/backend.h"

#include <stdatomic.h>
#include <sys/types.h>

/* The worker finds its listening socket in that descriptor, and its job's key in this variable. */
enum { BE_WORKER_LISTENER = 3, BE_RING_LENGTH = 128 };
#define BE_JOB_VARIABLE "BREAKEVEN_JOB"

typedef struct {
    char text[64];
} be_job_key;

typedef struct {
    be_job_key key;
    int version, routine_count;
    int64_t channel_bytes;
    int rank;        /* on this machine */
    bool only_holds; /* it keeps the worker alive, and has no work for it */
    bool insists;    /* on the GPU, even if that is in exclusive mode */
} be_hello;

typedef struct {
    be_status status, solver_status;
    be_error error, solver_error;
    be_device_info info;
    bool is_other_gpu; /* the rank's GPU is not this worker's */
    int64_t staging_bytes;
} be_welcome;

/* The table's operations. The program waits for the answer of those from BE_DO_ALLOCATE on. */
typedef enum {
    BE_DO_UPLOAD,
    BE_DO_DOWNLOAD,
    BE_DO_COPY,
    BE_DO_MARK,
    BE_DO_AWAIT,
    BE_DO_QUEUE, /* `run`, where any failure counts as a fault */
    BE_DO_ALLOCATE,
    BE_DO_RELEASE,
    BE_DO_FINISH,
    BE_DO_SUPPORTS,
    BE_DO_WORKSPACE,
    BE_DO_RUN,
    BE_DO_ELAPSED,
    BE_DO_SET_PRECISION,
    BE_DO_TRIM
} be_operation;

typedef union {
    int64_t bytes;
    void *memory;
    double seconds;
    bool is_supported;
    be_precision precision;
} be_value;

typedef struct {
    _Alignas(64) be_operation operation;
    be_queue queue;
    int marker;
    union {
        be_value value;
        struct {
            be_copy copy; /* its side on the host is NULL */
            int64_t staging_offset;
        };
        be_call call;
    };
} be_command_slot;

/* A count that one process raises, and that another can sleep on. */
typedef struct {
    _Alignas(64) _Atomic uint32_t rings;
    atomic_bool has_sleeper;
} be_bell;

/* Either side may move a channel on from BE_VACANT. The worker closes one that has been idle. */
typedef enum { BE_VACANT, BE_OCCUPIED, BE_CLOSED } be_occupancy;

/* Commands are numbered from 1. */
typedef struct {
    be_bell for_worker;
    _Alignas(64) _Atomic int64_t posted;
    _Atomic be_occupancy occupancy;
    atomic_int core; /* that the program last ran on */

    be_bell for_program;
    _Alignas(64) _Atomic int64_t done;
    atomic_bool may_spin; /* if not, a side that spins takes time from the one that it waits for */
    atomic_int worker_core;
    atomic_bool has_failed; /* then no command is run, and no marker is reached, ever again */
    be_status status;       /* of the last command that was waited for */
    be_value answer;
    be_error fault;
    _Alignas(64) _Atomic int64_t reached[BE_MARKER_COUNT]; /* the command that put it there */

    be_command_slot ring[BE_RING_LENGTH];
} be_channel;

void be_ring(be_bell *bell);

/* Waits for a ring after the `heard`th: awake for `spin_seconds`, and then asleep for up to
 * `sleep_seconds`. Returns whether there was one. */
bool be_listen(be_bell *bell, uint32_t heard, double spin_seconds, double sleep_seconds);

/* One message of that size, with a descriptor or -1. The sender is 0 without SO_PASSCRED. */
bool be_send_message(int socket, const void *message, size_t bytes, int file);
bool be_receive_message(int socket, void *message, size_t bytes, int *file, pid_t *sender);

/* The process that connected, or that listened. False if it is another user's. */
bool be_peer_of(int socket, pid_t *peer);

#endif
