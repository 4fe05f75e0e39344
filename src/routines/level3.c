/* The matrix products and triangular solves of BLAS. */
#include "routines/family.h"
#include "routines/halves.h"
#include "routines/screen.h"

/* Of A, for a routine that has a side. */
static int64_t order_of(const be_call *call)
{
    return call->side == 'L' ? call->m : call->n;
}

static bool is_hermitian(const be_call *call)
{
    return call->routine == BE_HERK || call->routine == BE_HER2K;
}

/* op(operand) has that shape. */
static void use_input(be_call *call, be_block *operand, char trans, int64_t rows, int64_t columns)
{
    be_use(call, operand, trans == 'N' ? rows : columns, trans == 'N' ? columns : rows,
           be_call_computes(call) ? BE_WHOLE : BE_NO_PART, BE_NO_PART);
}

static bool describe_gemm(be_call *call)
{
    use_input(call, &call->a, call->transa, call->m, call->k);
    use_input(call, &call->b, call->transb, call->k, call->n);
    be_use(call, &call->c, call->m, call->n, be_unless_beta_is_zero(call, BE_WHOLE), BE_WHOLE);
    return true;
}

static bool describe_symm(be_call *call)
{
    be_use(call, &call->a, order_of(call), order_of(call), be_triangle_of(call), BE_NO_PART);
    be_use(call, &call->b, call->m, call->n, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->c, call->m, call->n, be_unless_beta_is_zero(call, BE_WHOLE), BE_WHOLE);
    return true;
}

static bool describe_syrk(be_call *call)
{
    const be_matrix_part half = be_triangle_of(call);
    use_input(call, &call->a, call->trans, call->n, call->k);
    be_use(call, &call->c, call->n, call->n, be_unless_beta_is_zero(call, half), half);
    return !be_is_complex(call->type) || call->trans != (is_hermitian(call) ? 'T' : 'C');
}

static bool describe_syr2k(be_call *call)
{
    use_input(call, &call->b, call->trans, call->n, call->k);
    return describe_syrk(call);
}

static bool describe_triangular(be_call *call)
{
    be_use(call, &call->a, order_of(call), order_of(call), be_triangle_of(call), BE_NO_PART);
    be_use(call, &call->b, call->m, call->n, BE_WHOLE, BE_WHOLE);
    return true;
}

static double volume_of(const be_call *call)
{
    int64_t volume[3];
    be_call_volume(call, volume);
    return (double)volume[0] * (double)volume[1] * (double)volume[2];
}

static be_cost gemm_cost(const be_call *call)
{
    return (be_cost){2 * volume_of(call), 1, .gpu_efficiency = 1};
}

static be_cost whole_cost(const be_call *call)
{
    return (be_cost){2 * volume_of(call), 1, 0.9, .passes = 0.44};
}

static be_cost half_cost(const be_call *call)
{
    be_cost cost = whole_cost(call);
    cost.flops /= 2;
    return cost;
}

static be_cost trsm_cost(const be_call *call)
{
    return be_solving_cost(volume_of(call), order_of(call));
}

static be_cost batched_trsm_cost(const be_call *call)
{
    return (be_cost){volume_of(call), 0.8, 0.8, .launches = 0.02 * (double)call->m};
}

/* C = A B is C' = B' A'. */
static void transpose_gemm(be_call *call)
{
    const be_call given = *call;
    call->transa = given.transb;
    call->transb = given.transa;
    call->m = given.n;
    call->n = given.m;
    call->a = given.b;
    call->b = given.a;
}

static void change_sides(be_call *call)
{
    const int64_t m = call->m;
    call->uplo = be_other_letter(call->uplo, 'U', 'L');
    call->side = be_other_letter(call->side, 'L', 'R');
    call->m = call->n;
    call->n = m;
}

static void transpose_update(be_call *call)
{
    const bool is_transposed = call->trans == 'C' && !be_is_complex(call->type);
    call->uplo = be_other_letter(call->uplo, 'U', 'L');
    call->trans = be_other_letter((char)(is_transposed ? 'T' : call->trans), 'N',
                                  is_hermitian(call) ? 'C' : 'T');
    if (call->routine == BE_HER2K)
        call->alpha[1] = -call->alpha[1];
}

const be_family be_gemm_family = {describe_gemm, gemm_cost, .from_row_major = transpose_gemm};
const be_family be_symm_family = {describe_symm, whole_cost, change_sides,
                                  .halve = be_halve_with_side};
const be_family be_syrk_family = {describe_syrk, half_cost, transpose_update,
                                  .halve = be_halve_update};
const be_family be_syr2k_family = {describe_syr2k, whole_cost, transpose_update,
                                   .halve = be_halve_update};
const be_family be_trmm_family = {describe_triangular, half_cost, change_sides,
                                  .halve = be_halve_with_side};
const be_family be_trsm_family = {describe_triangular, trsm_cost, change_sides,
                                  .suits_gpu = be_has_plain_diagonal, .halve = be_halve_with_side};
const be_family be_trsm_batched_family = {.cost = batched_trsm_cost};
