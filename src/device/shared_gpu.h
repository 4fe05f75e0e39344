/* The one GPU of a process that belongs to someone else: its late start, and what exit and fork do
 * to it. Thread-safe. */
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
    BE_GPU_FORKED
} be_gpu_state;

/* Makes exit(), when this thread calls it, wait for a start under way before it runs any handler.
 * CUDA crashes if it is torn down while it starts. */
void be_shared_gpu_guard_exit(void);

/* Why the GPU is absent or has failed; empty if it is neither. */
be_error be_shared_gpu_trouble(void);

/* `listener` hears of that when it happens. Set it before all else. */
void be_shared_gpu_listen(void (*listener)(const char *trouble));

/* The first call looks for a driver, and loads nothing. */
be_gpu_state be_shared_gpu_state(void);

/* Each does nothing once a start has ended. The first returns at once, and the second blocks. */
void be_shared_gpu_start_soon(void);
void be_shared_gpu_start_now(void);

/* Whether the GPU has been taken away because another thread has called exit(). */
bool be_another_thread_exits(void);

/* Waits up to `seconds`, which may be infinite, for other threads to be done with it. NULL if they
 * are not, or if it is not ready. The thread cannot be cancelled until it gives the GPU back. */
be_gpu *be_shared_gpu_take(double seconds);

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

bool be_shared_gpu_holds_memory(void);

/* The vendor's LAPACK. Loading it needs a ready GPU that this thread has not taken, and is slow
 * the first time. Each says whether it is there. */
bool be_shared_gpu_has_solver(void);
bool be_shared_gpu_load_solver(void);

/* Call before handing the program's BLAS long work. OpenBLAS unmaps its buffers at exit, under any
 * thread that is still using them, so if another thread is exiting this gives it time to finish. */
void be_make_way_for_exit(void);

#endif
