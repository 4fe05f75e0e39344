/* A started card, with the staging and the threads that feed it. It lasts as long as the process.
 * One thread at a time uses it. */
#ifndef BE_RUNTIME_CARD_GPU_H
#define BE_RUNTIME_CARD_GPU_H

#include "model/plan.h"
#include "runtime/card/crew.h"

/* Staging is BE_SLOT_COUNT pinned slots for each direction. */
enum {
    BE_SLOT_COUNT = 16,
    BE_SLOT_BYTES = BE_LONGEST_COLUMN_BYTES,
    BE_STAGING_BYTES = 2 * BE_SLOT_COUNT * BE_SLOT_BYTES
};

typedef struct {
    const be_backend *backend;
    be_device *device;
    be_device_info info;
    char *staging;
    be_crew *crew;
    char *arena; /* device memory */
    _Atomic int64_t arena_bytes;
    char *backup; /* host memory */
    int64_t backup_bytes;
    int64_t uses;             /* of those two */
    atomic_bool is_committed; /* to a long call of the vendor's, which cannot be abandoned */
    atomic_bool abandoned;    /* set from any thread, it ends work under way as a fault would */
} be_gpu;

/* `backend` comes from be_backend_load. Slow: it also runs a first product, which loads cuBLAS's
 * kernels. */
be_status be_gpu_open(be_gpu *gpu, const be_backend *backend, be_error *error);

/* Makes the arena hold at least `bytes`, or leaves it empty. Its content is lost. Call between
 * the back end's enter and leave. */
be_status be_gpu_reserve(be_gpu *gpu, int64_t bytes);

/* Likewise for the backup. False if the host cannot spare that much. */
bool be_gpu_reserve_backup(be_gpu *gpu, int64_t bytes);

/* Releases both, and what the back end can do without. Call outside its enter and leave. */
be_status be_gpu_trim(be_gpu *gpu);

/* How many threads should stage for a caller whose BLAS may use `blas_threads`. */
int be_staging_threads(int blas_threads);

#endif
