/* The batched operations that every back end provides, and the one description of a call to any of
 * them. For each NAME in the lists, the CPU has be_cpu_NAME and the card be_cuda_NAME. */
#ifndef BE_BACKEND_KERNELS_CALL_H
#define BE_BACKEND_KERNELS_CALL_H

#include "backend/kernels/algebra.h"
#include "backend/kernels/block.h"
#include "backend/kernels/probe.h"
#include "base/gemm.h"

#define BE_KERNELS(X) BE_ALGEBRA_KERNELS(X) BE_PROBE_KERNELS(X)

#define BE_NUMBER_KERNEL(name, kinds, parameter_bytes) be_kernel_##name,
typedef enum { BE_KERNELS(BE_NUMBER_KERNEL) BE_KERNEL_COUNT } be_kernel;

enum { BE_MOST_BLOCKS = 12, BE_MOST_PARAMETER_BYTES = 256 };

/* No size is 0, unless a kernel says that it may be. Everything but the blocks' elements is read at
 * once, from the host. */
typedef struct {
    be_kernel kernel;
    be_type type;
    int options;
    int64_t batch;
    double alpha[2], beta[2]; /* real and imaginary */
    const be_block *blocks;
    const void *parameters;
} be_kernel_call;

typedef struct {
    const char *name;
    /* A letter for each block: t for the call's type, d for double, i for int32_t, b for int8_t. */
    const char *kinds;
    int parameter_bytes;
} be_kernel_traits;

#define BE_CHECK_KERNEL(name, kinds, parameter_bytes)                                              \
    _Static_assert(sizeof(kinds) - 1 <= BE_MOST_BLOCKS &&                                          \
                       (parameter_bytes) <= BE_MOST_PARAMETER_BYTES,                               \
                   #name " takes too much");

extern const be_kernel_traits be_kernels[BE_KERNEL_COUNT];

int64_t be_kind_bytes(char kind, be_type type);

/* A `product` in BLAS's terms. `first` points into the struct, so it is not to be copied. */
typedef struct {
    be_gemm_call first;
    int64_t count;
    int64_t a_step, b_step, c_step; /* in elements */
    be_scalar alpha, beta;
} be_gemm_batch;

void be_restate_product(const be_kernel_call *call, be_gemm_batch *batch);

/* Whether BLAS can take the block as it stands, and its leading dimension if so. */
static inline bool be_is_column_major(be_block block)
{
    return (block.row_step == 1 || block.rows <= 1) &&
           (block.column_step >= block.rows || block.columns <= 1);
}

static inline int64_t be_leading(be_block block)
{
    return block.columns > 1 && block.rows > 0 ? block.column_step : block.rows + !block.rows;
}

#endif
