/* The inverse of a triangle, and that of a positive definite matrix from its Cholesky factor. */
#include "routines/family.h"
#include "routines/method.h"
#include "routines/screen.h"

static bool describe(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call), be_triangle_of(call));
    return true;
}

/* The GPU makes no use of the zeros in the identity, and so does three times the work. */
static be_cost cost(const be_call *call)
{
    const double n = (double)call->n;
    return (be_cost){(call->diag ? 1 : 2) * n * n * n / 3, 0.68, 0.3, .barriers = 0.2 * n,
                     .launches = 9 + 0.025 * n};
}

static be_block inverse_of_triangle(be_checker *checker)
{
    const be_block x = be_take_matrix(checker, checker->call->n, checker->call->n);
    const be_factor triangle = be_triangle_in(checker, checker->call->a);
    be_screen(checker, triangle);
    be_add_diagonal(checker, x, 1, 0);
    be_solve_triangle(checker, triangle, 'N', x);
    return x;
}

/* A unit diagonal is not written. */
static void invert_triangle(be_checker *checker)
{
    be_factor x = be_triangle_in(checker, inverse_of_triangle(checker));
    x.parts = (x.parts & ~BE_PART_ONES) | BE_REST_STAYS;
    be_assign(checker, checker->call->a, x);
}

/* With X as the inverse of the stored factor, the result is X X' for U, and X' X for L. */
static void invert_definite(be_checker *checker)
{
    const be_call *call = checker->call;
    const bool is_upper = call->uplo == 'U';
    const be_factor x = be_whole(inverse_of_triangle(checker));
    be_screen(checker, x);
    be_queue_step(checker,
                  (be_call){be_is_complex(call->type) ? BE_HERK : BE_SYRK, .uplo = call->uplo,
                            .trans = is_upper ? 'N' : 'C', .n = call->n, .k = call->n, .alpha = {1},
                            .a = x.block, .c = call->a});
    const be_factor first = is_upper ? x : be_adjoint(x);
    const be_probe w = be_random_probe(checker, call->n);
    const be_probe residual = be_hermitian_times(checker, w);
    be_subtract(checker, residual, first, be_times(checker, be_adjoint(first), w));
    be_expect_zeros(checker, residual);
}

const be_family be_trtri_family = {describe, cost, .method = invert_triangle,
                                   .suits_gpu = be_has_plain_diagonal};
const be_family be_potri_family = {describe, cost, .method = invert_definite,
                                   .suits_gpu = be_has_moderate_diagonal};
