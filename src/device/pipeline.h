/* Overlaps uploads, products and downloads, from and to host memory. The calling thread makes every
 * call to the device, and copies along with the copy pool when it has nothing else to do. */
#ifndef BE_DEVICE_PIPELINE_H
#define BE_DEVICE_PIPELINE_H

#include "device/gpu.h"
#include "policy/profile.h"

/* Each part may be empty: a copy without columns, or a product with n = 0. The product waits for
 * this upload and all earlier ones, and the download waits for the product. A column has at most
 * BE_SLOT_BYTES. */
typedef struct {
    be_copy upload;
    be_gemm_args product;
    be_copy download;
    be_trim triangle;      /* of the staged copy, on the host */
    bool is_source_pinned; /* then the upload skips staging */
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
    /* Then the downloads skip staging. There must be no `beta`, and a failure may spoil them all.
     */
    bool is_target_pinned;
    be_precision precision; /* or native, if the GPU refuses it */
} be_job;

/* Blocks until the job is done. Whatever the status, the downloads before *landed have been
 * written whole, and the rest not at all. Call between the back end's enter and leave, like all
 * that follows. */
be_status be_run_job(be_gpu *gpu, const be_job *job, be_cursor *landed);

/* The columns in one slot. */
typedef struct {
    be_copy_task host; /* between the program's memory and the slot */
    be_copy link;      /* between the slot and the device */
    be_cursor next;    /* where the following chunk starts */
    bool is_direct;    /* it has no use for the slot */
} be_chunk;

/* Chunks pass two hops in order: the host's copy and the link going up, and the reverse coming
 * down. The counts say how many have started the first, started the second, and finished. */
typedef struct {
    be_chunk chunks[BE_SLOT_COUNT];
    int64_t started, passed, finished;
    be_cursor cursor; /* of the next chunk to start */
} be_lane;

/* A job in steps. The first four fields are for reading. */
typedef struct {
    be_status status;
    be_cursor landed;
    bool is_native;            /* whether the GPU has refused the job's precision */
    double unattended_seconds; /* that the GPU worked on after be_pipeline_feed */

    be_lane up, down;
    be_gpu *gpu;
    const be_job *job;
    int64_t chunk_bytes;
    int products; /* stages whose product has been queued */
    bool is_timed;
    double feeding_seconds;
} be_pipeline;

/* `job` must outlast the pipeline, which must not move. */
void be_pipeline_begin(be_pipeline *run, be_gpu *gpu, const be_job *job);

/* Optional. Queues all the products, and lands nothing that is staged. If the status is then BE_OK,
 * the host may leave the device, and be_pipeline_is_busy says whether that is still at work. */
void be_pipeline_feed(be_pipeline *run);
bool be_pipeline_is_busy(be_pipeline *run);

/* Does the rest. Call it whatever the status. */
void be_pipeline_end(be_pipeline *run);

/* Moves `bytes` of pageable memory through staging, to or from device memory. For BE_BOTH_WAYS
 * the first half goes up while the second comes down. */
be_status be_staged_transfer(be_gpu *gpu, be_direction direction, void *host, void *device,
                             int64_t bytes, int threads);

#endif
