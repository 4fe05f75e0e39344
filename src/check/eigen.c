/* A = V diag(values) V' for a Hermitian A. LAPACK promises errors that are small beside the norm of
 * A, and not beside each row's. */
#include "check/check.h"

#include <complex.h>
#include <math.h>

enum { RANDOM, OF_A };

static double eigenvalue(const be_checker *checker, int64_t i)
{
    const be_type type = be_is_double(checker->call->type) ? BE_DOUBLE : BE_FLOAT;
    return creal(be_value_at(type, checker->vector, i));
}

/* Those off the diagonal. A must be of moderate size, so that they neither overflow nor vanish. */
static void sum_squares(be_checker *checker)
{
    const int half = checker->call->uplo == 'U' ? BE_PART_ABOVE : BE_PART_BELOW;
    const be_elements elements = be_fetch_squares(checker, be_factor_of(checker, 0, half));
    for (int64_t j = 0; j < elements.count; j++)
        checker->squares += 2 * elements.real[j];
}

static void probe_input(be_checker *checker)
{
    if (checker->call->jobz == 'N') {
        sum_squares(checker);
        return;
    }
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->n);
    checker->kept[OF_A] = be_hermitian_times(checker, checker->kept[RANDOM]);
}

/* The values have A's trace and Frobenius norm. */
static void expect_invariants(be_checker *checker)
{
    const be_call *input = checker->input;
    double surplus = 0;
    double squares_of_a = checker->squares;
    double squares = 0;
    for (int64_t i = 0; i < input->n; i++) {
        const double diagonal =
            creal(be_value_at(input->type, input->matrices[0], i * (input->leading[0] + 1)));
        const double value = eigenvalue(checker, i);
        surplus += value - diagonal;
        squares_of_a += diagonal * diagonal;
        squares += value * value;
    }
    const double norm = sqrt(squares_of_a);
    be_expect_small(checker, surplus, 2 * norm);
    be_expect_small(checker, sqrt(squares) - norm, norm);
}

/* w = V V' w, and A w = V diag(values) V' w. */
static void expect_vectors(be_checker *checker)
{
    const be_factor v = be_factor_of(checker, 0, BE_PART_ALL);
    const be_probe half = be_times(checker, be_adjoint(v), checker->kept[RANDOM]);
    be_subtract(checker, checker->kept[RANDOM], v, half);
    be_expect_small_norm(checker, checker->kept[RANDOM], 1);
    const be_elements elements = be_fetch(checker, half);
    double norm = 0;
    for (int64_t i = 0; i < elements.count; i++) {
        elements.real[i] *= eigenvalue(checker, i);
        elements.imaginary[i] *= eigenvalue(checker, i);
        norm = fmax(norm, fabs(eigenvalue(checker, i)));
    }
    be_send(checker, half);
    be_subtract(checker, checker->kept[OF_A], v, half);
    be_expect_small_norm(checker, checker->kept[OF_A], norm);
}

static void check_result(be_checker *checker)
{
    for (int64_t i = 1; i < checker->call->n; i++)
        be_expect(checker, eigenvalue(checker, i - 1) <= eigenvalue(checker, i));
    if (checker->call->jobz == 'N')
        expect_invariants(checker);
    else
        expect_vectors(checker);
}

const be_check be_check_heevd = {probe_input, check_result};
