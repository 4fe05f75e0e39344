/* Level 3, by cuBLAS. */
#include "backend/cuda/routines.h"

#include "base/numbers.h"

typedef cublasStatus_t symm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, int m, int n,
                            const void *alpha, const void *a, int lda, const void *b, int ldb,
                            const void *beta, void *c, int ldc);
typedef cublasStatus_t syrk(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int n, int k,
                            const void *alpha, const void *a, int lda, const void *beta, void *c,
                            int ldc);
typedef cublasStatus_t syr2k(cublasHandle_t, cublasFillMode_t, cublasOperation_t, int n, int k,
                             const void *alpha, const void *a, int lda, const void *b, int ldb,
                             const void *beta, void *c, int ldc);
typedef cublasStatus_t trsm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                            cublasDiagType_t, int m, int n, const void *alpha, const void *a,
                            int lda, void *b, int ldb);
typedef cublasStatus_t trmm(cublasHandle_t, cublasSideMode_t, cublasFillMode_t, cublasOperation_t,
                            cublasDiagType_t, int m, int n, const void *alpha, const void *a,
                            int lda, const void *b, int ldb, void *c, int ldc);

static cublasStatus_t level_3(cublasHandle_t handle, const be_call *call)
{
    void *routine = be_cuda.level_3[call->family][call->type];
    /* cuBLAS's complex types are aligned more strictly than C's. */
    _Alignas(16)
        const be_scalar factors[] = {call->alpha, be_beta_for_cublas(call->type, &call->beta)};
    const int m = (int)call->m;
    const int n = (int)call->n;
    const int k = (int)call->k;
    const cublasFillMode_t fill = BE_FILL_OF(call);
    const cublasOperation_t op = be_operation_of(call);
    const cublasDiagType_t diagonal = call->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
#define A BE_MATRIX_OF(call, 0)
#define B BE_MATRIX_OF(call, 1)
#define C BE_MATRIX_OF(call, 2)
    switch (call->family) {
    case BE_SYMM:
    case BE_HEMM:
        return ((symm *)routine)(handle, BE_SIDE_OF(call), fill, m, n, factors, A, B, factors + 1,
                                 C);
    case BE_SYRK:
    case BE_HERK:
        return ((syrk *)routine)(handle, fill, op, n, k, factors, A, factors + 1, C);
    case BE_TRSM:
        return ((trsm *)routine)(handle, BE_SIDE_OF(call), fill, op, diagonal, m, n, factors, A, B);
    case BE_TRMM:
        /* Its result may go to B itself. */
        return ((trmm *)routine)(handle, BE_SIDE_OF(call), fill, op, diagonal, m, n, factors, A, B,
                                 B);
    default:
        return ((syr2k *)routine)(handle, fill, op, n, k, factors, A, B, factors + 1, C);
    }
}

be_status be_cuda_workspace(be_device *device, const be_call *call, int64_t *bytes)
{
    *bytes = 0;
    /* No copy takes a pitch of 2 GiB, and cuSOLVER counts elements in 32 bits. */
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const int64_t columns = be_use_of(call, i).columns;
        if ((call->leading[i] + 1) * be_element_bytes(call->type) > INT32_MAX ||
            columns > INT32_MAX ||
            (be_is_lapack(call->family) && call->leading[i] * columns > INT32_MAX))
            return BE_FAIL(&device->fault, BE_ERROR_MEMORY, "the matrices are too large for %s",
                           be_routine_name(call->family, call->type));
    }
    return be_is_lapack(call->family) ? be_cuda_lapack(device, call, bytes) : BE_OK;
}

be_status be_cuda_perform(be_device *device, const be_call *call)
{
    int64_t bytes = call->work_lengths[0];
    return be_is_lapack(call->family)
               ? be_cuda_lapack(device, call, &bytes)
               : be_cuda_check_cublas(device, level_3(device->cublas, call),
                                      be_routine_name(call->family, call->type));
}
