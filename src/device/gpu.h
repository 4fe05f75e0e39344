/* A started GPU, with the staging and the threads that feed it. It lasts as long as the process.
 * One thread at a time uses it. */
#ifndef BE_DEVICE_GPU_H
#define BE_DEVICE_GPU_H

#include "device/copy_pool.h"
#include "device/mirrors.h"
#include "policy/plan.h"

/* Staging is BE_SLOT_COUNT pinned slots for each direction. */
enum {
    BE_SLOT_COUNT = 16,
    BE_SLOT_BYTES = BE_LONGEST_COLUMN_BYTES,
    BE_STAGING_BYTES = 2 * BE_SLOT_COUNT * BE_SLOT_BYTES
};

/* Stands at the end of a queue that another is about to wait for. */
enum { BE_QUEUED_MARKER = BE_START_MARKER - 1 };

typedef struct be_gpu {
    const be_backend *backend;
    be_device *device;
    be_device_info info;
    char *staging;
    int64_t staged_bytes; /* at its start, of small uploads that may still be queued */
    be_copy_pool *copy_pool;
    char *arena; /* device memory */
    _Atomic int64_t arena_bytes;
    char *backup; /* host memory */
    int64_t backup_bytes;
    be_mirrors mirrors;
    int64_t uploaded_bytes, reused_bytes; /* since someone last took note */
    bool is_watched;                      /* by idle.h's thread */
    int64_t uses;                         /* of those three */
    atomic_bool abandoned; /* set from any thread, it ends work under way as a fault would */
} be_gpu;

/* `backend` comes from be_backend_load. Slow: it also runs a first product, which loads cuBLAS's
 * kernels. `gpu` is zeros, or one whose device has been closed. */
be_status be_gpu_open(be_gpu *gpu, const be_backend *backend, be_error *error);

/* Waits for a marker, between the back end's enter and leave. */
be_status be_gpu_await(be_gpu *gpu, int marker);

/* Device memory within a `budget` for the arena and the mirrors, which make room if the present
 * call has no use for them. Call these three between the back end's enter and leave. */
be_status be_gpu_allocate(be_gpu *gpu, int64_t bytes, int64_t budget, char **memory);

/* Makes the arena hold at least `bytes`, or leaves it empty. Its content is lost. */
be_status be_gpu_reserve(be_gpu *gpu, int64_t bytes, int64_t budget);
be_status be_gpu_release_arena(be_gpu *gpu);

/* Likewise for the backup. False if the host cannot spare that much. */
bool be_gpu_reserve_backup(be_gpu *gpu, int64_t bytes);

/* Frees what it holds on the host, for a device that is gone. */
void be_gpu_forget(be_gpu *gpu);

/* Releases those and the mirrors, and what the back end can do without. Call outside its enter and
 * leave. */
be_status be_gpu_trim(be_gpu *gpu);

/* How many threads should stage for a caller whose BLAS may use `blas_threads`. */
int be_staging_threads(int blas_threads);

#endif
