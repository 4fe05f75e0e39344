/* LAPACK's routines for a triangular A, by cuBLAS. */
#include "backend/cuda/routines/rows.h"

static be_status trtrs(be_device *device, const be_call *call)
{
    be_call trsm = *call;
    trsm.routine = BE_TRSM;
    trsm.side = 'L';
    trsm.m = call->n;
    trsm.n = call->nrhs;
    trsm.alpha[0] = 1;
    return be_cuda_run(device, &trsm);
}

const be_cuda_row be_cuda_trtrs_row = {.run = trtrs};
