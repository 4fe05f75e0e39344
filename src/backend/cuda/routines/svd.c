/* Singular values through a bidiagonal form, by cuSOLVER. */
#include "backend/cuda/routines/rows.h"

static bool supports(const be_call *call)
{
    return call->jobu == 'N' && call->jobvt == 'N' && call->m >= call->n;
}

static cusolverStatus_t workspace(be_device *device, const be_call *call, int *length)
{
    return BE_SOLVER(gesvd_bufferSize, (int)call->m, (int)call->n, length);
}

static be_status gesvd(be_device *device, const be_call *call)
{
    const int m = (int)call->m;
    const int n = (int)call->n;
    return BE_RUN_SOLVER(gesvd, 'N', 'N', m, n, BE_MATRIX(call->a), call->s.elements, NULL, m, NULL,
                         n, BE_WORKSPACE(call), NULL, call->info.elements);
}

const be_cuda_row be_cuda_svd_row = {gesvd, workspace, supports};
