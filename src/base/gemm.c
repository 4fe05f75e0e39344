#include "base/gemm.h"

#include "base/numbers.h"
#include "base/routines.h"

const char *be_gemm_name(be_type type)
{
    return be_routine_name(BE_GEMM, type);
}

bool be_gemm_is_valid(const be_gemm_call *call)
{
    return call->op_a != BE_OP_INVALID && call->op_b != BE_OP_INVALID && call->m >= 0 &&
           call->n >= 0 && call->k >= 0 && call->lda >= be_max(1, be_stored_rows_a(call)) &&
           call->ldb >= be_max(1, be_stored_rows_b(call)) && call->ldc >= be_max(1, call->m);
}

bool be_gemm_multiplies(const be_gemm_call *call)
{
    return call->m > 0 && call->n > 0 && call->k > 0 && !be_scalar_is(call->type, call->alpha, 0);
}

double be_gemm_flops(const be_gemm_call *call)
{
    return (be_is_complex(call->type) ? 8 : 2) * (double)call->m * (double)call->n *
           (double)call->k;
}

static int64_t offset(be_op op, int64_t row, int64_t column, int64_t leading)
{
    return op == BE_OP_NONE ? row + column * leading : column + row * leading;
}

be_gemm_call be_gemm_part(const be_gemm_call *call, be_range rows, be_range columns, be_range depth)
{
    const int64_t size = be_element_bytes(call->type);
    be_gemm_call part = *call;
    part.m = rows.count;
    part.n = columns.count;
    part.k = depth.count;
    part.a = (const char *)call->a + size * offset(call->op_a, rows.first, depth.first, call->lda);
    part.b =
        (const char *)call->b + size * offset(call->op_b, depth.first, columns.first, call->ldb);
    part.c = (char *)call->c + size * offset(BE_OP_NONE, rows.first, columns.first, call->ldc);
    return part;
}

be_gemm_call be_gemm_plain(be_type type, int64_t m, int64_t n, int64_t k)
{
    return (be_gemm_call){.type = type,
                          .m = m,
                          .n = n,
                          .k = k,
                          .lda = be_max(1, m),
                          .ldb = be_max(1, k),
                          .ldc = be_max(1, m),
                          .alpha = be_one(type),
                          .beta = be_zero()};
}

const void *be_zero(void)
{
    static const be_scalar zero = {.doubles = {0, 0}};
    return &zero;
}

const void *be_one(be_type type)
{
    static const be_scalar ones[2] = {{.floats = {1, 0}}, {.doubles = {1, 0}}};
    return &ones[be_is_double(type)];
}
