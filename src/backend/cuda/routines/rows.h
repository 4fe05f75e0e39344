/* The CUDA back end's row for each routine, and what the files of the families share. */
#ifndef BE_BACKEND_CUDA_ROUTINES_ROWS_H
#define BE_BACKEND_CUDA_ROUTINES_ROWS_H

#include "backend/cuda/cusolver.h"

typedef struct {
    be_status (*run)(be_device *device, const be_call *call);
    /* These are optional. The first finds how many elements of call->work `run` needs. */
    cusolverStatus_t (*workspace)(be_device *device, const be_call *call, int *length);
    bool (*supports)(const be_call *call);
} be_cuda_row;

#define BLAS(NAME, family, ...) extern const be_cuda_row be_cuda_##family##_row;
#define LAPACK(NAME, family, ...) extern const be_cuda_row be_cuda_##family##_row;
#include "routines/routines.def"

/* The table's `supports`, `workspace` and `run`. */
bool be_cuda_supports(const be_call *call);
be_status be_cuda_workspace(be_device *device, const be_call *call, int64_t *bytes);
be_status be_cuda_run(be_device *device, const be_call *call);

/* Runs a batched LU or QR through cuSOLVER, one member after another. */
be_status be_cuda_by_solver(be_device *device, const be_call *call);

/* The vendor's routines differ between types only in what their pointers point to. So each is
 * declared by its double form with those left void, and comes in a table by type. */
#define BE_SIDE_OF(call) ((call)->side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT)
#define BE_FILL_OF(call) ((call)->uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER)
#define BE_DIAGONAL_OF(call) ((call)->diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT)
#define BE_MATRIX(operand) (operand).elements, (int)(operand).column_step
#define BE_WORKSPACE(call) (call)->work, (int)((call)->lwork / be_element_bytes((call)->type))

/* Calls one of cuBLAS's, which is declared as `in_double` is, with the handle; and checks. */
#define BE_CUBLAS(function, in_double, ...)                                                        \
    be_cuda_check_cublas(device,                                                                   \
                         ((__typeof__(in_double) *)(function))(device->cublas, __VA_ARGS__),       \
                         be_routines[call->routine].symbols[call->type])
#define BE_CUBLAS_OF(call, ...) BE_CUBLAS(be_cuda.blas[(call)->routine][(call)->type], __VA_ARGS__)
#define BE_ALPHA(scalars) (const void *)&(scalars).alpha
#define BE_BETA(scalars) (const void *)&(scalars).beta

static inline cublasOperation_t be_operation_of(char trans, be_type type)
{
    return trans == 'N'                          ? CUBLAS_OP_N
           : trans == 'C' && be_is_complex(type) ? CUBLAS_OP_C
                                                 : CUBLAS_OP_T;
}

/* cuBLAS's complex types are aligned more strictly than C's. */
typedef struct {
    _Alignas(16) be_scalar alpha;
    be_scalar beta;
} be_cuda_scalars;

/* Some of cuBLAS's kernels take a beta of -0 for a factor, and so read C, which may hold NaN. */
static inline be_cuda_scalars be_scalars_of(const be_call *call)
{
    const bool is_zero = call->beta[0] == 0 && call->beta[1] == 0;
    return (be_cuda_scalars){be_scalar_make(call->type, call->alpha[0], call->alpha[1]),
                             is_zero ? be_scalar_make(call->type, 0, 0)
                                     : be_scalar_make(call->type, call->beta[0], call->beta[1])};
}

/* Sets `words` of 32 bits in each element of a matrix's diagonal, from that offset in bytes on. */
be_status be_cuda_set_diagonal(be_device *device, be_type type, be_block matrix, int64_t offset,
                               int64_t words, unsigned value);

/* LAPACK does not look at the imaginary part of a Hermitian A's diagonal, and cuSOLVER does. */
be_status be_cuda_make_diagonal_real(be_device *device, const be_call *call);

#endif
