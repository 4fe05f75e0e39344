/* Overlaps uploads, products and downloads, from and to pageable memory. The calling thread makes
 * every call to the device, and copies along with the crew when it has nothing else to do. */
#ifndef BE_RUNTIME_PIPELINE_H
#define BE_RUNTIME_PIPELINE_H

#include "model/profile.h"
#include "runtime/gpu.h"

/* Each part may be empty: a copy without columns, or a product with n = 0. The product waits for
 * this upload and all earlier ones, and the download waits for the product. A column has at most
 * BE_SLOT_BYTES. */
typedef struct {
    be_copy upload;
    be_gemm_call product;
    be_copy download;
} be_stage;

/* A place in a list of stages. */
typedef struct {
    int stage;
    int64_t column;
} be_cursor;

typedef struct {
    const be_stage *stages;
    int count; /* at most BE_MOST_STEPS */
    int threads;
    /* With a `beta`, a download is added to beta times its target. */
    be_type type;
    const void *beta;
} be_job;

/* Blocks until the job is done. Whatever the status, the downloads before *landed have been
 * written whole, and the rest not at all. Call between the back end's enter and leave. */
be_status be_run_job(be_gpu *gpu, const be_job *job, be_cursor *landed);

/* Moves `bytes` of pageable memory through staging, to or from device memory. For BE_BOTH_WAYS
 * the first half goes up while the second comes down. Call between enter and leave. */
be_status be_staged_transfer(be_gpu *gpu, be_direction direction, void *host, void *device,
                             int64_t bytes, int threads);

#endif
