/* The GPU route of the routines other than GEMM: one call in the program's own memory, whole. */
#ifndef BE_RUNTIME_CARD_OFFLOAD_CALL_H
#define BE_RUNTIME_CARD_OFFLOAD_CALL_H

#include "check/check.h"
#include "model/predict.h"
#include "runtime/card/gpu.h"

typedef struct {
    const be_check *check; /* be_check_of the routine, which tests and benchmarks may wrap */
    double excess;         /* what the check found; above 1 if the result failed it */
} be_verdict;

/* The call must be valid and compute, and `wide` says whether its integers have 64 bits. LAPACK
 * needs the back end's load_solver first; its workspaces are left alone. Blocks.
 *
 * After a failure, all that the call reads is as it was, so the CPU can make it. BE_ERROR_MEMORY
 * means that it does not fit, and BE_ERROR_INPUT that screen.h has declined it, or that the
 * result failed its check. */
be_status be_offload_call(be_gpu *gpu, const be_call *call, bool wide,
                          const be_resources *resources, be_verdict *verdict);

#endif
