/* The one GPU of a process that belongs to someone else, and its late start. The library has it in
 * the process, and the drop-in in a worker. Thread-safe. */
#ifndef BE_DEVICE_SHARED_GPU_H
#define BE_DEVICE_SHARED_GPU_H

#include "device/gpu.h"

typedef enum {
    BE_GPU_COLD,
    BE_GPU_STARTING,
    BE_GPU_READY,
    /* These are final. */
    BE_GPU_ABSENT,
    BE_GPU_FAILED,
    BE_GPU_FORKED /* CUDA does not work in the child of a process that has started it */
} be_gpu_state;

/* Call before all else. With a worker, a forked child finds the GPU cold again, and so does a
 * process that has long left it idle. One that `insists` takes a GPU in exclusive mode too.
 * `listener` hears why the GPU is absent or has failed, when that happens. */
void be_shared_gpu_use_worker(bool insists, void (*listener)(const char *trouble));

/* Without a worker: makes exit(), when this thread calls it, wait for a start under way before it
 * runs any handler. CUDA crashes if it is torn down while it starts. */
void be_shared_gpu_guard_exit(void);

/* Whether the GPU has been taken away because another thread has called exit(). */
bool be_another_thread_exits(void);

/* Why the GPU is absent or has failed; empty if it is neither. */
be_error be_shared_gpu_trouble(void);

/* The first call looks for a driver, and loads nothing. */
be_gpu_state be_shared_gpu_state(void);

/* Each does nothing once a start has ended. The first returns at once, and the second blocks. */
void be_shared_gpu_start_soon(void);
void be_shared_gpu_start_now(void);

/* Waits up to `seconds` for a start under way. */
be_gpu_state be_shared_gpu_await(double seconds);

/* Of a ready GPU: false for a call that needs the vendor's LAPACK, if that is not there. */
bool be_shared_gpu_can_run(const be_call *call);

/* Waits up to `seconds`, which may be infinite, for other threads to be done with it, or for a
 * worker that has given it back to have it again. NULL if that is not enough, or if it is not
 * ready. The thread cannot be cancelled until it gives the GPU back. */
be_gpu *be_shared_gpu_take(double seconds);

/* The same, with no wait and no new start. */
be_gpu *be_shared_gpu_take_if_open(void);

/* BE_ERROR_DEVICE retires the GPU for good. */
void be_shared_gpu_give_back(be_status status);

/* Takes it and enters it, however long other threads need. NULL if it is not ready, and the third
 * says why. The second yields `status`, and for a failure of the GPU says why in `error`. */
be_gpu *be_gpu_enter(void);
be_status be_gpu_leave(be_gpu *taken, be_status status, be_error *error);
be_error be_gpu_absence(void);

/* Whether this thread has taken the GPU. */
bool be_shared_gpu_is_mine(void);

/* While it is set, this thread cannot take the GPU. */
extern _Thread_local bool be_shuns_gpu;

#endif
