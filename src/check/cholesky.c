/* A = L L', and what is solved with it. With uplo = U, L' is what is stored. */
#include "check/check.h"

#include <complex.h>

enum { RANDOM, OF_A, OF_B };

static be_factor lower(const be_checker *checker)
{
    if (checker->call->uplo == 'U')
        return be_adjoint(be_factor_of(checker, 0, BE_PART_ABOVE | BE_PART_DIAGONAL));
    return be_factor_of(checker, 0, BE_PART_BELOW | BE_PART_DIAGONAL);
}

static be_factor adjoint_of_b(const be_checker *checker)
{
    return be_adjoint(be_factor_of(checker, 1, BE_PART_ALL));
}

static void probe_input(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_probe w = checker->kept[RANDOM] = be_random_probe(checker, call->n);
    if (call->family != BE_POTRS)
        checker->kept[OF_A] = be_hermitian_times(checker, w);
    if (call->family != BE_POTRF)
        checker->kept[OF_B] = be_times(checker, adjoint_of_b(checker), w);
}

/* A w = L L' w. `half` is L' w. */
static void expect_factor(be_checker *checker, be_probe half)
{
    be_subtract(checker, checker->kept[OF_A], lower(checker), half);
    for (int64_t i = 0; i < checker->call->n; i++) {
        const double complex element = be_value_at(checker->call->type, checker->diagonal, i);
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
    if (checker->call->family != BE_POTRS)
        expect_factor(checker, half);
    if (checker->call->family != BE_POTRF)
        expect_solution(checker, half);
}

const be_check be_check_potrf = {probe_input, check_result};
const be_check be_check_potrs = {probe_input, check_result};
const be_check be_check_posv = {probe_input, check_result};
