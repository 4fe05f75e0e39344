/* The GPU route: one product in the program's own memory, of any size. */
#ifndef BE_RUNTIME_OFFLOAD_H
#define BE_RUNTIME_OFFLOAD_H

#include "model/predict.h"
#include "runtime/pipeline.h"

/* How much of C has been written. All zeros means none. */
typedef struct {
    be_plan plan;
    int64_t tiles; /* whole blocks of C */
    be_cursor landed;
} be_progress;

/* The call must multiply. Blocks. After a failure each element of C is either final or untouched,
 * and be_finish_offload does the rest. BE_ERROR_MEMORY leaves the card usable. */
be_status be_offload(be_gpu *gpu, const be_gemm_call *call, const be_resources *resources,
                     be_progress *progress);

/* Hands each part of C that is still missing to `multiply`. */
void be_finish_offload(const be_gemm_call *call, const be_progress *progress,
                       void (*multiply)(const void *context, const be_gemm_call *part),
                       const void *context);

#endif
