/* LAPACK's routines, by cuSOLVER. */
#include "backend/cuda/cusolver.h"
#include "backend/cuda/routines.h"
#include "backend/cuda/solver_length.h"

#include "base/numbers.h"

#define A BE_MATRIX_OF(call, 0)
#define B BE_MATRIX_OF(call, 1)

typedef cublasStatus_t geam(cublasHandle_t, cublasOperation_t, cublasOperation_t, int m, int n,
                            const void *alpha, const void *a, int lda, const void *beta,
                            const void *b, int ldb, void *c, int ldc);

static cusolverEigMode_t job_of(const be_call *call)
{
    return call->jobz == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/* In elements. */
static cusolverStatus_t find_length(be_device *device, const be_call *call, int m, int n, int k,
                                    int *length)
{
    switch (call->family) {
    case BE_GETRF:
    case BE_GESV:
        return BE_SOLVER(getrf_bufferSize, m, n, A, length);
    case BE_POTRF:
    case BE_POSV:
        return BE_SOLVER(potrf_bufferSize, BE_FILL_OF(call), n, A, length);
    case BE_GEQRF:
        return BE_SOLVER(geqrf_bufferSize, m, n, A, length);
    case BE_ORGQR:
    case BE_UNGQR:
        return BE_SOLVER(orgqr_bufferSize, m, n, k, A, call->vector, length);
    case BE_SYEVD:
    case BE_HEEVD:
        /* Beyond this its own indices into a workspace of a few times n^2 may wrap round. */
        return call->n > 20000 ? CUSOLVER_STATUS_INVALID_VALUE
                               : BE_SOLVER(syevd_bufferSize, job_of(call), BE_FILL_OF(call), n, A,
                                           call->vector, length);
    default:
        *length = 0;
        return CUSOLVER_STATUS_SUCCESS;
    }
}

typedef struct {
    be_device *device;
    const be_call *call;
} question;

static bool ask(const void *context, int m, int n, int k, int *length)
{
    const question *about = context;
    return find_length(about->device, about->call, m, n, k, length) == CUSOLVER_STATUS_SUCCESS;
}

/* Sets `words` of 32 bits in each element of the diagonal, from that offset on. */
static be_status set_diagonal(be_device *device, const be_call *call, void *matrix, int64_t offset,
                              int64_t words, unsigned value)
{
    const int64_t pitch = (call->leading[0] + 1) * be_element_bytes(call->type);
    return DRIVER(cuMemsetD2D32Async, (CUdeviceptr)matrix + (size_t)offset, (size_t)pitch, value,
                  (size_t)words, (size_t)call->n, device->streams[BE_QUEUE_COMPUTE]);
}

/* cuSOLVER has no getri. LAPACK's leaves X A - I small rather than A X - I, so this solves A' X' =
 * I. */
static be_status invert(be_device *device, const be_call *call)
{
    const int n = (int)call->n;
    const int leading = (int)call->leading[0];
    const bool is_double = be_is_double(call->type);
    void *x = call->work[0];
    be_status status = DRIVER(cuMemsetD8Async, (CUdeviceptr)x, 0, (size_t)call->work_lengths[0],
                              device->streams[BE_QUEUE_COMPUTE]);
    if (status == BE_OK)
        status = set_diagonal(device, call, x, is_double ? 4 : 0, 1,
                              is_double ? 0x3ff00000 : 0x3f800000);
    if (status == BE_OK)
        status = be_cuda_check_solver(
            device, BE_SOLVER(getrs, CUBLAS_OP_T, n, n, A, call->vector, x, leading, call->info),
            "getrs");
    _Alignas(16) const be_scalar factors[] = {be_scalar_make(call->type, 1, 0),
                                              be_scalar_make(call->type, 0, 0)};
    if (status == BE_OK)
        status = be_cuda_check_cublas(
            device,
            ((geam *)be_cuda.geam[call->type])(device->cublas, CUBLAS_OP_T, CUBLAS_OP_N, n, n,
                                               factors, x, leading, factors + 1, x, leading, A),
            "geam");
    return status;
}

static cusolverStatus_t factor(be_device *device, const be_call *call)
{
    const int n = (int)call->n;
    const int m = call->m ? (int)call->m : n;
    void *work = call->work[0];
    const int length = (int)(call->work_lengths[0] / be_element_bytes(call->type));
    switch (call->family) {
    case BE_GETRF:
    case BE_GESV:
        return BE_SOLVER(getrf, m, n, A, work, call->vector, call->info);
    case BE_POTRF:
    case BE_POSV:
        return BE_SOLVER(potrf, BE_FILL_OF(call), n, A, work, length, call->info);
    case BE_GEQRF:
        return BE_SOLVER(geqrf, m, n, A, call->vector, work, length, call->info);
    case BE_ORGQR:
    case BE_UNGQR:
        return BE_SOLVER(orgqr, m, n, (int)call->k, A, call->vector, work, length, call->info);
    case BE_SYEVD:
    case BE_HEEVD:
        return BE_SOLVER(syevd, job_of(call), BE_FILL_OF(call), n, A, call->vector, work, length,
                         call->info);
    default:
        return CUSOLVER_STATUS_SUCCESS;
    }
}

/* Its code goes beside the factorisation's. */
static cusolverStatus_t solve(be_device *device, const be_call *call)
{
    int *info = (int *)call->info + 1;
    if (call->uplo)
        return BE_SOLVER(potrs, BE_FILL_OF(call), (int)call->n, (int)call->k, A, B, info);
    return BE_SOLVER(getrs, call->trans ? be_operation_of(call) : CUBLAS_OP_N, (int)call->n,
                     (int)call->k, A, call->vector, B, info);
}

static be_status perform(be_device *device, const be_call *call)
{
    const char *name = be_routine_name(call->family, call->type);
    const int64_t size = be_element_bytes(call->type);
    be_status status = DRIVER(cuMemsetD8Async, (CUdeviceptr)call->info, 0, sizeof(int),
                              device->streams[BE_QUEUE_COMPUTE]);
    /* LAPACK does not look at the imaginary part of a Hermitian matrix's diagonal. */
    if (status == BE_OK && call->uplo && call->family != BE_POTRS && be_is_complex(call->type))
        status = set_diagonal(device, call, call->matrices[0], size / 2, size / 8, 0);
    if (status == BE_OK)
        status = call->family == BE_GETRI
                     ? invert(device, call)
                     : be_cuda_check_solver(device, factor(device, call), name);
    return status == BE_OK && be_use_of(call, 1).rows > 0
               ? be_cuda_check_solver(device, solve(device, call), name)
               : status;
}

be_status be_cuda_lapack(be_device *device, const be_call *call, int64_t *bytes)
{
    const be_status status = be_cuda_start_solver(device);
    if (status != BE_OK)
        return status;
    if (call->work[0])
        return perform(device, call);
    /* The inverse is formed in a workspace of our own. */
    const int64_t length = call->family == BE_GETRI
                               ? call->leading[0] * call->n
                               : be_solver_length(ask, &(question){device, call},
                                                  call->m ? call->m : call->n, call->n, call->k);
    if (length < 0)
        return BE_FAIL(&device->fault, BE_ERROR_MEMORY, "the matrices are too large for %s",
                       be_routine_name(call->family, call->type));
    *bytes = length * be_element_bytes(call->type);
    return BE_OK;
}
