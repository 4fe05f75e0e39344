/* GEMM's arguments alone, as its inlined fast path, the small kernels and the pipeline take them.
 */
#ifndef BE_ROUTINES_GEMM_ARGS_H
#define BE_ROUTINES_GEMM_ARGS_H

#include "routines/call.h"

#define BE_OP_INVALID ((be_op)(BE_OP_ADJOINT + 1))

/* Column-major. op(A) is m x k, op(B) is k x n. `alpha` and `beta` point to one element each. */
typedef struct {
    be_type type;
    be_op op_a, op_b;
    int64_t m, n, k;
    int64_t lda, ldb, ldc;
    const void *alpha, *beta;
    const void *a, *b;
    void *c;
} be_gemm_args;

typedef struct {
    int64_t first, count;
} be_range;

/* The rows of A and of B as they are stored. */
static inline int64_t be_stored_rows_a(const be_gemm_args *call)
{
    return call->op_a == BE_OP_NONE ? call->m : call->k;
}

static inline int64_t be_stored_rows_b(const be_gemm_args *call)
{
    return call->op_b == BE_OP_NONE ? call->k : call->n;
}

/* The columns of A and of B as they are stored. */
static inline int64_t be_stored_columns_a(const be_gemm_args *call)
{
    return call->op_a == BE_OP_NONE ? call->k : call->m;
}

static inline int64_t be_stored_columns_b(const be_gemm_args *call)
{
    return call->op_b == BE_OP_NONE ? call->n : call->k;
}

/* False when a size or alpha is zero: then A and B must not be read. */
bool be_gemm_multiplies(const be_gemm_args *call);

double be_gemm_flops(const be_gemm_args *call);

/* The product of those rows of op(A) and columns of op(B), over that part of k. */
be_gemm_args be_gemm_part(const be_gemm_args *call, be_range rows, be_range columns,
                          be_range depth);

/* C = A B of that shape, without transposes or padding. The matrices are left NULL. */
be_gemm_args be_gemm_plain(be_type type, int64_t m, int64_t n, int64_t k);

/* Of a whole batch. `first` points into the struct, so it is not to be copied. */
typedef struct {
    be_gemm_args first;
    int64_t count;
    int64_t a_step, b_step, c_step; /* in elements */
    be_scalar alpha, beta;
} be_gemm_batch;

/* For GEMM; and for SYRK, as the product of which it wants one triangle. */
void be_as_gemm(const be_call *call, be_gemm_batch *batch);

/* The other way, described. */
be_call be_gemm_call(const be_gemm_args *args);

enum { BE_CONJUGATE_A = 1, BE_CONJUGATE_B = 2 };

/* The GEMM that makes C = alpha A B + beta C, of blocks in either layout. One that is conjugated
 * must be transposed against C. It is for a back end, and is not described. */
be_call be_product_call(be_type type, int64_t batch, be_block c, double alpha, be_block a,
                        be_block b, double beta, int conjugated);

/* Pointers to constants. */
const void *be_zero(void);
const void *be_one(be_type type);

#endif
