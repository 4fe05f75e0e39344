/* A BLAS whose DGEMM rounds its result to float, and whose SGEMM is right. */
#include "fortran_gemm.h"

#include "backend/cpu/blas.h"

static void multiply(const be_gemm_args *call)
{
    static be_blas blas;
    if (!blas.gemm[call->type].function && be_blas_open(NULL, &blas, NULL) != BE_OK)
        return;
    be_blas_call(&blas.gemm[call->type], call);
    double *c = call->c;
    for (int64_t j = 0; call->type == BE_DOUBLE && j < call->n; j++)
        for (int64_t i = 0; i < call->m; i++)
            c[i + j * call->ldc] = (float)c[i + j * call->ldc];
}

FORTRAN_GEMM(sgemm_, BE_FLOAT)
FORTRAN_GEMM(dgemm_, BE_DOUBLE)
FORTRAN_GEMM(cgemm_, BE_COMPLEX_FLOAT)
FORTRAN_GEMM(zgemm_, BE_COMPLEX_DOUBLE)
