/* LAPACK's routines for a triangular A. */
#include "routines/family.h"
#include "routines/screen.h"

static bool describe(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call), BE_NO_PART);
    be_use(call, &call->b, call->n, call->nrhs, BE_WHOLE, BE_WHOLE);
    return true;
}

be_cost be_solving_cost(double flops, int64_t order)
{
    return (be_cost){flops, 1, 0.5, .passes = 2.5, .launches = 0.025 * (double)order};
}

static be_cost cost(const be_call *call)
{
    const double n = (double)call->n;
    return be_solving_cost(n * n * (double)call->nrhs, call->n);
}

enum { RANDOM, OF_B };

static be_factor adjoint_of_b(const be_checker *checker)
{
    return be_adjoint((be_factor){checker->call->b, BE_PART_ALL});
}

static void probe_input(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->n);
    checker->kept[OF_B] = be_times(checker, adjoint_of_b(checker), checker->kept[RANDOM]);
}

/* B' w = X' op(A)' w, which judges each right-hand side by its own scale. */
static void check_solution(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_factor a = {call->a, (call->uplo == 'U' ? BE_PART_ABOVE : BE_PART_BELOW) |
                                      (call->diag == 'U' ? BE_PART_ONES : BE_PART_DIAGONAL)};
    const be_factor adjoint = call->trans == 'N'   ? be_adjoint(a)
                              : call->trans == 'T' ? be_conjugated(a)
                                                   : a;
    be_subtract(checker, checker->kept[OF_B], adjoint_of_b(checker),
                be_times(checker, adjoint, checker->kept[RANDOM]));
    be_expect_zeros(checker, checker->kept[OF_B]);
}

const be_family be_trtrs_family = {describe, cost, .check = {probe_input, check_solution},
                                   .suits_gpu = be_has_plain_diagonal};
