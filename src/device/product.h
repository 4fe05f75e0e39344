/* The GPU route: one product in the program's own memory, of any size. */
#ifndef BE_DEVICE_PRODUCT_H
#define BE_DEVICE_PRODUCT_H

#include "device/pipeline.h"
#include "policy/predict.h"

/* The call's matrices that can cross the link without staging, for be_resources.pinned. Does not
 * need the back end's enter. A C that beta reads is never one: a copy that fails half-way would
 * leave it neither old nor new. */
unsigned be_pinned_matrices(const be_gpu *gpu, const be_gemm_args *call);

/* How much of C has been written. All zeros means none. */
typedef struct {
    be_plan plan;
    int64_t tiles; /* whole blocks of C */
    be_cursor landed;
    bool is_native; /* whether the GPU has refused resources->precision; its `fault` says why */
    be_reuse reuse;
} be_progress;

/* The call must multiply. Blocks. After a failure be_finish_offload does the rest, for which each
 * element of C is either final or, unless beta is 0, untouched. BE_ERROR_MEMORY leaves the GPU
 * usable. */
be_status be_offload(be_gpu *gpu, const be_gemm_args *call, const be_resources *resources,
                     be_progress *progress);

typedef struct {
    void (*multiply)(const void *context, const be_gemm_args *part);
    const void *context;
} be_host_multiplier;

/* Hands each part of C that is still missing to the host. */
void be_finish_offload(const be_gemm_args *call, const be_progress *progress,
                       be_host_multiplier host);

/* be_offload in steps, for a host with other work. The first four fields are for reading. */
typedef struct {
    be_status status;
    be_progress progress;
    double queued_share;       /* of the work, so far */
    double unattended_seconds; /* that the GPU has worked on after the host turned away */

    be_gpu *gpu;
    be_gemm_args call;
    be_resources resources;
    bool lets_go, is_away;
    int64_t layer;
    be_stage stages[BE_MOST_STEPS];
    be_job job;
    be_pipeline pipeline;
} be_offloading;

/* Does not touch the GPU. If it `lets_go`, be_offload_attend returns whenever a block has been
 * queued whole. */
void be_offload_begin(be_offloading *work, be_gpu *gpu, const be_gemm_args *call,
                      const be_resources *resources, bool lets_go);

/* Goes on until the product ends or the GPU can be left alone; then call it again, from any
 * thread. If it `only_looks`, it returns at once while the GPU is still at work. */
void be_offload_attend(be_offloading *work, bool only_looks);

/* Whether the GPU has been left alone. Until it is attended, no thread of ours writes to C. */
static inline bool be_offload_is_away(const be_offloading *work)
{
    return work->is_away;
}

#endif
