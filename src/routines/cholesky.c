/* A = L L', and what is solved with it. With uplo = U, L' is what is stored. */
#include "routines/family.h"
#include "routines/screen.h"

#include <complex.h>

static bool describe(be_call *call)
{
    const be_matrix_part half = be_triangle_of(call);
    be_use(call, &call->a, call->n, call->n, half, call->routine == BE_POTRS ? BE_NO_PART : half);
    if (call->routine != BE_POTRF)
        be_use(call, &call->b, call->n, call->nrhs, BE_WHOLE, BE_WHOLE);
    return true;
}

/* Of potrf, and of posv with its right-hand sides. */
static be_cost factoring_cost(const be_call *call)
{
    const double n = (double)call->n;
    return (be_cost){n * n * (n / 3 + 2 * (double)call->nrhs),
                     1,
                     0.57,
                     .barriers = 0.17 * n,
                     .passes = 4.5,
                     .launches = (call->nrhs > 0 ? 0.085 : 0.04) * n};
}

static be_cost batched_cost(const be_call *call)
{
    const double n = (double)call->n;
    return (be_cost){n * n * n / 3, 0.4, 0.7, .launches = 0.03 * n};
}

static be_cost potrs_cost(const be_call *call)
{
    const double n = (double)call->n;
    return be_solving_cost(2 * n * n * (double)call->nrhs, 2 * call->n);
}

enum { RANDOM, OF_A, OF_B };

static be_factor lower(const be_checker *checker)
{
    if (checker->call->uplo == 'U')
        return be_adjoint((be_factor){checker->call->a, BE_PART_ABOVE | BE_PART_DIAGONAL});
    return (be_factor){checker->call->a, BE_PART_BELOW | BE_PART_DIAGONAL};
}

static be_factor adjoint_of_b(const be_checker *checker)
{
    return be_adjoint((be_factor){checker->call->b, BE_PART_ALL});
}

static void probe_input(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_probe w = checker->kept[RANDOM] = be_random_probe(checker, call->n);
    if (call->routine != BE_POTRS)
        checker->kept[OF_A] = be_hermitian_times(checker, w);
    if (call->routine != BE_POTRF)
        checker->kept[OF_B] = be_times(checker, adjoint_of_b(checker), w);
}

/* A w = L L' w. `half` is L' w. */
static void expect_factor(be_checker *checker, be_probe half)
{
    const be_type type = checker->call->type;
    const int64_t n = checker->call->n;
    be_subtract(checker, checker->kept[OF_A], lower(checker), half);
    const void *diagonal = be_fetch_diagonal(checker);
    const double ratio = diagonal ? be_ratio_of_extremes(type, diagonal, n) : 1;
    if (!diagonal || !be_decline_if(checker, be_may_be_singular(type, ratio * ratio, n)))
        return;
    for (int64_t i = 0; i < n; i++) {
        const double complex element = be_value_at(type, diagonal, i);
        be_expect(checker, creal(element) > 0 && cimag(element) == 0);
    }
    be_expect_zeros(checker, checker->kept[OF_A]);
}

/* B' w = X' L L' w, which judges each right-hand side by its own scale. */
static void expect_solution(be_checker *checker, be_probe half)
{
    be_subtract(checker, checker->kept[OF_B], adjoint_of_b(checker),
                be_times(checker, lower(checker), half));
    be_expect_zeros(checker, checker->kept[OF_B]);
}

static void check_result(be_checker *checker)
{
    const be_probe half = be_times(checker, be_adjoint(lower(checker)), checker->kept[RANDOM]);
    if (checker->call->routine != BE_POTRS)
        expect_factor(checker, half);
    if (checker->call->routine != BE_POTRF)
        expect_solution(checker, half);
}

const be_family be_potrf_family = {describe, factoring_cost, .check = {probe_input, check_result},
                                   .needs_solver = true, .needs_tame_a = true};
const be_family be_potrs_family = {describe, potrs_cost, .check = {probe_input, check_result},
                                   .needs_solver = true, .suits_gpu = be_has_moderate_diagonal};
const be_family be_posv_family = {describe, factoring_cost, .check = {probe_input, check_result},
                                  .needs_solver = true, .needs_tame_a = true};
const be_family be_potrf_batched_family = {.cost = batched_cost};
