/* A = Q R with Q as reflectors, and Q written out. */
#include "check/check.h"

#include <complex.h>

enum { RANDOM, OF_INPUT };

static be_factor reflectors(const be_checker *checker)
{
    return be_corner(be_factor_of(checker, 0, BE_PART_BELOW | BE_PART_ONES), checker->call->m,
                     be_vector_length(checker->call));
}

static be_factor adjoint_of_a(const be_checker *checker)
{
    return be_adjoint(be_factor_of(checker, 0, BE_PART_ALL));
}

static void probe_matrix(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->m);
    checker->kept[OF_INPUT] = be_times(checker, adjoint_of_a(checker), checker->kept[RANDOM]);
}

/* I - tau v v' is unitary if |tau|^2 |v|^2 = 2 re(tau). Of the two reflectors that clear a column,
 * LAPACK's larfg takes the one with re(tau) >= 1, or none, and leaves R's diagonal real. */
static void expect_lapacks_reflectors(be_checker *checker)
{
    const be_type type = checker->call->type;
    const be_elements squares = be_fetch_squares(checker, reflectors(checker));
    for (int64_t j = 0; j < squares.count; j++) {
        const double complex tau = be_value_at(type, checker->vector, j);
        be_expect_small(checker, creal(tau * conj(tau)) * squares.real[j] - 2 * creal(tau), 4);
        if (tau != 0 && creal(tau) < 1)
            be_expect_small(checker, 1 - creal(tau), 1);
        be_expect(checker, cimag(be_value_at(type, checker->diagonal, j)) == 0);
    }
}

/* A' w = R' Q' w, which judges each column by its own scale. */
static void check_factors(be_checker *checker)
{
    const int64_t count = be_vector_length(checker->call);
    const be_factor r = be_corner(be_factor_of(checker, 0, BE_PART_ABOVE | BE_PART_DIAGONAL), count,
                                  checker->call->n);
    be_reflect(checker, reflectors(checker), checker->kept[RANDOM]);
    be_subtract(checker, checker->kept[OF_INPUT], be_adjoint(r),
                be_head(checker->kept[RANDOM], count));
    be_expect_zeros(checker, checker->kept[OF_INPUT]);
    expect_lapacks_reflectors(checker);
}

static void probe_reflectors(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->m);
    checker->kept[OF_INPUT] = be_random_probe(checker, checker->call->m);
    be_reflect(checker, reflectors(checker), checker->kept[OF_INPUT]);
}

/* Q' w is the same both ways. So Q is as near to unitary as the caller's reflectors are. */
static void check_q(be_checker *checker)
{
    const be_probe residual = be_head(checker->kept[OF_INPUT], checker->call->n);
    be_subtract(checker, residual, adjoint_of_a(checker), checker->kept[RANDOM]);
    be_expect_zeros(checker, residual);
}

const be_check be_check_geqrf = {probe_matrix, check_factors};
const be_check be_check_ungqr = {probe_reflectors, check_q};
