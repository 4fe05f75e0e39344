/* One call on the GPU: acquire the buffers, run, check the result, and write back. */
#ifndef BE_DEVICE_RUN_H
#define BE_DEVICE_RUN_H

#include "device/buffer.h"
#include "device/product.h"
#include "routines/check.h"

typedef struct {
    const be_check *check; /* in place of the family's, for tests and benchmarks; or NULL */
    double excess;         /* what the check found; above 1 if the result failed it */
    be_progress progress;  /* of a GEMM in a program's memory; its `reuse` is any call's */
} be_gpu_report;

/* The call must be described, and compute. A family that needs the solver needs the back end's
 * load_solver first. Call it outside the back end's enter and leave.
 *
 * With `buffers`, the work is only queued, and its results stay on the GPU. Without, it blocks
 * until they are in the program's memory; LAPACK's workspaces get no lengths. After a failure the
 * CPU can make the call, or for a GEMM, the rest of it (product.h).
 *
 * BE_ERROR_MEMORY means that it does not fit. BE_ERROR_INPUT means that the back end or the family
 * has declined it, that the result failed its check, or that a buffer's values are lost. */
be_status be_gpu_run(be_gpu *gpu, const be_call *call, const be_buffers *buffers,
                     const be_resources *resources, be_gpu_report *report);

#endif
