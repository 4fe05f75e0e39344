/* A BLAS whose DGEMM rounds its result to float, and whose SGEMM is right. */
#include "fortran_gemm.h"

#include "backend/cpu/small.h"

static void multiply(const be_gemm_call *call)
{
    double *c = call->c;
    be_small_kernel(be_best_simd(), call->type)(call);
    for (int64_t j = 0; call->type == BE_DOUBLE && j < call->n; j++)
        for (int64_t i = 0; i < call->m; i++)
            c[i + j * call->ldc] = (float)c[i + j * call->ldc];
}

FORTRAN_GEMM(sgemm_, BE_FLOAT)
FORTRAN_GEMM(dgemm_, BE_DOUBLE)
FORTRAN_GEMM(cgemm_, BE_COMPLEX_FLOAT)
FORTRAN_GEMM(zgemm_, BE_COMPLEX_DOUBLE)
