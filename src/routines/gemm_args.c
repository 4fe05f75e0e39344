#include "routines/gemm_args.h"

#include "base/numbers.h"

#include <complex.h>

bool be_gemm_multiplies(const be_gemm_args *call)
{
    return call->m > 0 && call->n > 0 && call->k > 0 && !be_scalar_is(call->type, call->alpha, 0);
}

double be_gemm_flops(const be_gemm_args *call)
{
    return (be_is_complex(call->type) ? 8 : 2) * (double)call->m * (double)call->n *
           (double)call->k;
}

static int64_t offset(be_op op, int64_t row, int64_t column, int64_t leading)
{
    return op == BE_OP_NONE ? row + column * leading : column + row * leading;
}

be_gemm_args be_gemm_part(const be_gemm_args *call, be_range rows, be_range columns, be_range depth)
{
    const int64_t size = be_element_bytes(call->type);
    be_gemm_args part = *call;
    part.m = rows.count;
    part.n = columns.count;
    part.k = depth.count;
    part.a = (const char *)call->a + size * offset(call->op_a, rows.first, depth.first, call->lda);
    part.b =
        (const char *)call->b + size * offset(call->op_b, depth.first, columns.first, call->ldb);
    part.c = (char *)call->c + size * offset(BE_OP_NONE, rows.first, columns.first, call->ldc);
    return part;
}

be_gemm_args be_gemm_plain(be_type type, int64_t m, int64_t n, int64_t k)
{
    return (be_gemm_args){.type = type,
                          .m = m,
                          .n = n,
                          .k = k,
                          .lda = be_max(1, m),
                          .ldb = be_max(1, k),
                          .ldc = be_max(1, m),
                          .alpha = be_one(type),
                          .beta = be_zero()};
}

static const char op_letters[] = "NTC";

static be_op op_of(char trans)
{
    return trans == 'N' ? BE_OP_NONE : trans == 'T' ? BE_OP_TRANSPOSE : BE_OP_ADJOINT;
}

void be_as_gemm(const be_call *call, be_gemm_batch *batch)
{
    const bool is_syrk = call->routine == BE_SYRK;
    const be_block *b = is_syrk ? &call->a : &call->b;
    const be_op op_b = !is_syrk             ? op_of(call->transb)
                       : call->trans == 'N' ? BE_OP_TRANSPOSE
                                            : BE_OP_NONE;
    *batch = (be_gemm_batch){{call->type, op_of(call->transa), op_b, is_syrk ? call->n : call->m,
                              call->n, call->k, call->a.column_step, b->column_step,
                              call->c.column_step, &batch->alpha, &batch->beta, call->a.elements,
                              b->elements, call->c.elements},
                             call->batch,
                             call->a.member_step,
                             b->member_step,
                             call->c.member_step,
                             be_scalar_make(call->type, call->alpha[0], call->alpha[1]),
                             be_scalar_make(call->type, call->beta[0], call->beta[1])};
}

be_call be_gemm_call(const be_gemm_args *args)
{
    const double complex alpha = be_value_at(args->type, args->alpha, 0);
    const double complex beta = be_value_at(args->type, args->beta, 0);
    be_call call = {BE_GEMM,
                    args->type,
                    .m = args->m,
                    .n = args->n,
                    .k = args->k,
                    .alpha = {creal(alpha), cimag(alpha)},
                    .beta = {creal(beta), cimag(beta)},
                    .operands = {{(void *)args->a, .column_step = args->lda},
                                 {(void *)args->b, .column_step = args->ldb},
                                 {args->c, .column_step = args->ldc}}};
    call.transa = op_letters[args->op_a];
    call.transb = op_letters[args->op_b];
    be_describe_call(&call);
    return call;
}

static char restate_input(be_block *block, bool is_conjugated)
{
    const bool is_transposed = is_conjugated || !be_is_column_major(*block);
    *block = be_as_stored(is_transposed ? be_transposed(*block) : *block);
    return op_letters[is_transposed + is_conjugated];
}

be_call be_product_call(be_type type, int64_t batch, be_block c, double alpha, be_block a,
                        be_block b, double beta, int conjugated)
{
    /* A row-major C = A B is the column-major C' = B' A'. */
    const bool by_rows = !be_is_column_major(c);
    be_call call = {BE_GEMM,
                    type,
                    .k = a.columns,
                    .batch = batch,
                    .alpha = {alpha},
                    .beta = {beta},
                    .operands = {by_rows ? be_transposed(b) : a, by_rows ? be_transposed(a) : b,
                                 be_as_stored(by_rows ? be_transposed(c) : c)}};
    call.m = call.c.rows;
    call.n = call.c.columns;
    call.transa = restate_input(&call.a, conjugated & (by_rows ? BE_CONJUGATE_B : BE_CONJUGATE_A));
    call.transb = restate_input(&call.b, conjugated & (by_rows ? BE_CONJUGATE_A : BE_CONJUGATE_B));
    return call;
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
