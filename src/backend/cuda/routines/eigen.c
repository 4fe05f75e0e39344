/* The Hermitian eigenproblem, by cuSOLVER. */
#include "backend/cuda/routines/rows.h"

static cusolverEigMode_t job_of(const be_call *call)
{
    return call->jobz == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static cusolverStatus_t workspace(be_device *device, const be_call *call, int *length)
{
    return BE_SOLVER(syevd_bufferSize, job_of(call), BE_FILL_OF(call), (int)call->n,
                     BE_MATRIX(call->a), call->w.elements, length);
}

static bool supports(const be_call *call)
{
    return call->n <= BE_LARGEST_GPU_EIGENPROBLEM;
}

static be_status syevd(be_device *device, const be_call *call)
{
    const be_status status = be_cuda_make_diagonal_real(device, call);
    return status == BE_OK ? BE_RUN_SOLVER(syevd, job_of(call), BE_FILL_OF(call), (int)call->n,
                                           BE_MATRIX(call->a), call->w.elements, BE_WORKSPACE(call),
                                           call->info.elements)
                           : status;
}

const be_cuda_row be_cuda_syevd_row = {syevd, workspace, supports};
