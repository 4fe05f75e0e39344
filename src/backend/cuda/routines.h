/* The table's load_solver, workspace and perform. */
#ifndef BE_BACKEND_CUDA_ROUTINES_H
#define BE_BACKEND_CUDA_ROUTINES_H

#include "backend/cuda/device.h"

be_status be_cuda_workspace(be_device *device, const be_call *call, int64_t *bytes);
be_status be_cuda_perform(be_device *device, const be_call *call);

/* The vendor's routines differ between types only in what their pointers point to. So each is
 * declared by its double form with those left void, and comes in a table by type. */
#define BE_SIDE_OF(call) ((call)->side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT)
#define BE_FILL_OF(call) ((call)->uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER)
#define BE_MATRIX_OF(call, index) (call)->matrices[index], (int)(call)->leading[index]

/* Some of cuBLAS's kernels take a beta of -0 for a factor, and so read C, which may hold NaN. */
static inline be_scalar be_beta_for_cublas(be_type type, const void *beta)
{
    return be_is_zero(type, beta) ? be_scalar_make(type, 0, 0) : be_read_scalar(type, beta);
}

static inline cublasOperation_t be_operation_of(const be_call *call)
{
    return call->trans == 'N'                                ? CUBLAS_OP_N
           : call->trans == 'C' && be_is_complex(call->type) ? CUBLAS_OP_C
                                                             : CUBLAS_OP_T;
}

/* lapack.c: without call->work[0], only finds *bytes. */
be_status be_cuda_lapack(be_device *device, const be_call *call, int64_t *bytes);

#endif
