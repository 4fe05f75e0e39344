/* LAPACK's routines for a triangular A, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

static be_status trtrs(be_device *device, const be_call *call)
{
    be_call blas = *call;
    blas.routine = call->nrhs == 1 ? BE_TRSV : BE_TRSM;
    blas.side = 'L';
    blas.m = call->n;
    blas.n = call->nrhs == 1 ? call->n : call->nrhs;
    blas.alpha[0] = 1;
    return be_cuda_run(device, &blas);
}

const be_cuda_row be_cuda_trtrs_row = {.run = trtrs};
