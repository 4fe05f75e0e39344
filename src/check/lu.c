/* P A = L U, and what is solved with it. Probing from the left, as in w' A, judges each column by
 * its own scale. Errors are measured against L U rather than A, so growth counts against no solver.
 */
#include "check/check.h"

#include "base/numbers.h"

enum { RANDOM, OF_A, OF_B };

static be_factor lower(const be_checker *checker)
{
    const be_factor a = be_factor_of(checker, 0, BE_PART_BELOW | BE_PART_ONES);
    return be_corner(a, a.block.rows, be_vector_length(checker->call));
}

static be_factor upper(const be_checker *checker)
{
    const be_factor a = be_factor_of(checker, 0, BE_PART_ABOVE | BE_PART_DIAGONAL);
    return be_corner(a, be_vector_length(checker->call), a.block.columns);
}

static be_factor whole_adjoint(const be_checker *checker, int matrix)
{
    return be_adjoint(be_factor_of(checker, matrix, BE_PART_ALL));
}

static void swap(double *numbers, int64_t i, int64_t j)
{
    const double first = numbers[i];
    numbers[i] = numbers[j];
    numbers[j] = first;
}

/* x = P x, or P' x. Every pivot must name a row. */
static be_probe permuted(be_checker *checker, be_probe x, bool backwards)
{
    const int32_t *pivots = checker->vector;
    const be_elements elements = be_fetch(checker, x);
    const int64_t count = be_min(elements.count, be_vector_length(checker->call));
    for (int64_t step = 0; step < count; step++) {
        const int64_t i = backwards ? count - 1 - step : step;
        swap(elements.real, i, pivots[i] - 1);
        swap(elements.imaginary, i, pivots[i] - 1);
        swap(elements.sizes, i, pivots[i] - 1);
    }
    be_send(checker, x);
    return x;
}

/* L' P w, which spoils w. */
static be_probe halfway(be_checker *checker, be_probe w)
{
    return be_times(checker, be_adjoint(lower(checker)), permuted(checker, w, false));
}

/* P' L U w */
static be_probe times_factors(be_checker *checker, be_factor l, be_factor u, be_probe w)
{
    return permuted(checker, be_times(checker, l, be_times(checker, u, w)), true);
}

static void probe_input(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_probe w = checker->kept[RANDOM] = be_random_probe(checker, be_use_of(call, 0).rows);
    if (call->family != BE_GETRS)
        checker->kept[OF_A] = be_times(checker, whole_adjoint(checker, 0), w);
    if (call->family != BE_GETRF)
        checker->kept[OF_B] = be_times(checker, whole_adjoint(checker, 1), w);
}

/* B' w = X' u, where u = op(A)' w. */
static void expect_solution(be_checker *checker, be_probe u)
{
    be_subtract(checker, checker->kept[OF_B], whole_adjoint(checker, 1), u);
    be_expect_zeros(checker, checker->kept[OF_B]);
}

/* Complex pivots are chosen by |re| + |im|, so a multiplier's squared modulus may reach 2. */
static void expect_partial_pivoting(be_checker *checker)
{
    const double most = be_is_complex(checker->call->type) ? 2 : 1;
    const be_elements squares = be_fetch_squares(checker, lower(checker));
    for (int64_t j = 0; j < squares.count; j++)
        if (squares.sizes[j] > most)
            be_expect_small(checker, squares.sizes[j] - most, most);
}

static void check_factors(be_checker *checker)
{
    const int32_t *pivots = checker->vector;
    const int64_t count = be_vector_length(checker->call);
    for (int64_t i = 0; i < count; i++)
        be_expect(checker, pivots[i] > i && pivots[i] <= checker->kept[RANDOM].rows);
    if (checker->excess > 1)
        return;
    const be_probe half = halfway(checker, checker->kept[RANDOM]);
    be_subtract(checker, checker->kept[OF_A], be_adjoint(upper(checker)), half);
    be_expect_zeros(checker, checker->kept[OF_A]);
    expect_partial_pivoting(checker);
    if (checker->call->family == BE_GESV)
        expect_solution(checker, be_times(checker, be_adjoint(upper(checker)), half));
}

static void check_solution(be_checker *checker)
{
    const be_probe w = checker->kept[RANDOM];
    const be_factor l = lower(checker);
    const be_factor u = upper(checker);
    if (checker->call->trans == 'N')
        expect_solution(checker, be_times(checker, be_adjoint(u), halfway(checker, w)));
    else if (checker->call->trans == 'T')
        expect_solution(checker, times_factors(checker, be_conjugated(l), be_conjugated(u), w));
    else
        expect_solution(checker, times_factors(checker, l, u, w));
}

static void probe_factors(be_checker *checker)
{
    const be_probe w = checker->kept[RANDOM] = be_random_probe(checker, checker->call->n);
    checker->kept[OF_A] = times_factors(checker, lower(checker), upper(checker), w);
}

/* LAPACK's getri leaves X A - I small, and not A X - I. */
static void check_inverse(be_checker *checker)
{
    be_subtract(checker, checker->kept[RANDOM], be_factor_of(checker, 0, BE_PART_ALL),
                checker->kept[OF_A]);
    be_expect_zeros(checker, checker->kept[RANDOM]);
}

const be_check be_check_getrf = {probe_input, check_factors};
const be_check be_check_gesv = {probe_input, check_factors};
const be_check be_check_getrs = {probe_input, check_solution};
const be_check be_check_getri = {probe_factors, check_inverse};
