/* The products of a matrix and a vector, and the triangular solve for one. */
#include "routines/family.h"
#include "routines/gemm_args.h"
#include "routines/screen.h"

static void use_vectors(be_call *call, int64_t x_length, int64_t y_length)
{
    be_use(call, &call->x, x_length, 1, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->y, y_length, 1, be_unless_beta_is_zero(call, BE_WHOLE), BE_WHOLE);
}

static bool describe_gemv(be_call *call)
{
    const bool is_plain = call->trans == 'N';
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, BE_NO_PART);
    use_vectors(call, is_plain ? call->n : call->m, is_plain ? call->m : call->n);
    return true;
}

static bool describe_symv(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call), BE_NO_PART);
    use_vectors(call, call->n, call->n);
    return true;
}

static bool describe_trsv(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call), BE_NO_PART);
    be_use(call, &call->x, call->n, 1, BE_WHOLE, BE_WHOLE);
    return true;
}

static double elements_of(const be_call *call)
{
    return (double)call->a.rows * (double)call->a.columns;
}

/* A thin GEMM spends most of its time on packing its operands, which these routines need not do. */
static be_cost product_cost(const be_call *call)
{
    return (be_cost){2 * elements_of(call), call->uplo ? 4 : 2.5, 1, .serial_share = 0.18};
}

/* Each block of the solution waits for the one before it. */
static be_cost trsv_cost(const be_call *call)
{
    return (be_cost){elements_of(call), 50, 1, .passes = 1, .launches = 0.005 * (double)call->n};
}

/* The adjoint of a row-major A is the column-major one conjugated, for which BLAS has no letter. */
static void transpose_operation(be_call *call)
{
    call->options = call->trans == 'C' && be_is_complex(call->type) ? BE_CONJUGATE_A : 0;
    call->trans = (char)(call->trans == 'N' ? 'T' : call->trans ? 'N' : 0);
}

static void transpose_gemv(be_call *call)
{
    const int64_t m = call->m;
    transpose_operation(call);
    call->m = call->n;
    call->n = m;
}

/* A Hermitian matrix is its transpose conjugated. */
static void transpose_symv(be_call *call)
{
    call->options = be_is_complex(call->type) ? BE_CONJUGATE_A : 0;
    call->uplo = be_other_letter(call->uplo, 'U', 'L');
}

static void transpose_trsv(be_call *call)
{
    transpose_operation(call);
    call->uplo = be_other_letter(call->uplo, 'U', 'L');
}

static bool has_letter(const be_call *call)
{
    return call->options != BE_CONJUGATE_A;
}

static bool trsv_suits_gpu(const be_call *call)
{
    return has_letter(call) && be_has_plain_diagonal(call);
}

const be_family be_gemv_family = {describe_gemv, product_cost, transpose_gemv,
                                  .suits_gpu = has_letter};
const be_family be_symv_family = {describe_symv, product_cost, transpose_symv,
                                  .suits_gpu = has_letter};
const be_family be_trsv_family = {describe_trsv, trsv_cost, transpose_trsv,
                                  .suits_gpu = trsv_suits_gpu};
