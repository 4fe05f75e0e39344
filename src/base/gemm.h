/* The one description of C = alpha op(A) op(B) + beta C that every interface funnels into. */
#ifndef BE_BASE_GEMM_H
#define BE_BASE_GEMM_H

#include "base/scalar.h"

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
} be_gemm_call;

typedef struct {
    int64_t first, count;
} be_range;

/* The rows of A and of B as they are stored. */
static inline int64_t be_stored_rows_a(const be_gemm_call *call)
{
    return call->op_a == BE_OP_NONE ? call->m : call->k;
}

static inline int64_t be_stored_rows_b(const be_gemm_call *call)
{
    return call->op_b == BE_OP_NONE ? call->k : call->n;
}

/* The columns of A and of B as they are stored. */
static inline int64_t be_stored_columns_a(const be_gemm_call *call)
{
    return call->op_a == BE_OP_NONE ? call->k : call->m;
}

static inline int64_t be_stored_columns_b(const be_gemm_call *call)
{
    return call->op_b == BE_OP_NONE ? call->n : call->k;
}

/* "sgemm", "dgemm", "cgemm" or "zgemm". */
const char *be_gemm_name(be_type type);

/* Whether netlib's GEMM would accept the call. */
bool be_gemm_is_valid(const be_gemm_call *call);

/* False when a size or alpha is zero: then A and B must not be read. */
bool be_gemm_multiplies(const be_gemm_call *call);

double be_gemm_flops(const be_gemm_call *call);

/* The product of those rows of op(A) and columns of op(B), over that part of k. */
be_gemm_call be_gemm_part(const be_gemm_call *call, be_range rows, be_range columns,
                          be_range depth);

/* C = A B of that shape, without transposes or padding. The matrices are left NULL. */
be_gemm_call be_gemm_plain(be_type type, int64_t m, int64_t n, int64_t k);

/* Pointers to constants. */
const void *be_zero(void);
const void *be_one(be_type type);

#endif
