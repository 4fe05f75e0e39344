/* P A = L U, and what is solved with it. */
#include "routines/family.h"
#include "routines/screen.h"

#include "base/numbers.h"

static bool describe_getrf(be_call *call)
{
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, BE_WHOLE);
    be_use(call, &call->ipiv, be_min(call->m, call->n), 1, BE_NO_PART, BE_WHOLE);
    return true;
}

static bool describe_getrs(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->ipiv, call->n, 1, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->b, call->n, call->nrhs, BE_WHOLE, BE_WHOLE);
    return true;
}

static bool describe_getri(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, BE_WHOLE, BE_WHOLE);
    be_use(call, &call->ipiv, call->n, 1, BE_WHOLE, BE_NO_PART);
    return call->lwork >= be_max(1, call->n);
}

static bool describe_gesv(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, BE_WHOLE, BE_WHOLE);
    be_use(call, &call->ipiv, call->n, 1, BE_NO_PART, BE_WHOLE);
    be_use(call, &call->b, call->n, call->nrhs, BE_WHOLE, BE_WHOLE);
    return true;
}

/* Of getrf, and of gesv with its right-hand sides. */
static double factoring_flops(const be_call *call)
{
    const double m = (double)call->a.rows;
    const double n = (double)call->n;
    const double steps = m < n ? m : n;
    return m * n * steps - steps * steps * steps / 3 + 2 * n * n * (double)call->nrhs;
}

static be_cost factoring_cost(const be_call *call)
{
    const double steps = (double)be_min(call->a.rows, call->n);
    return (be_cost){
        factoring_flops(call),    1.1,           0.5,
        .barriers = 0.41 * steps, .passes = 3.5, .launches = (call->nrhs > 0 ? 0.26 : 0.2) * steps};
}

static be_cost batched_cost(const be_call *call)
{
    return (be_cost){factoring_flops(call), 0.4, 0.4,
                     .launches = 0.15 * (double)be_min(call->a.rows, call->n)};
}

static be_cost getrs_cost(const be_call *call)
{
    const double n = (double)call->n;
    return be_solving_cost(2 * n * n * (double)call->nrhs, 2 * call->n);
}

static be_cost getri_cost(const be_call *call)
{
    const double n = (double)call->n;
    return (be_cost){
        4 * n * n * n / 3,   0.95, 0.5, .serial_share = 0.1, .barriers = 0.34 * n, .passes = 3.8,
        .launches = 0.09 * n};
}

/* A pivot that names no row would be a fault on the GPU. */
static bool has_plain_factors(const be_call *call)
{
    const int32_t *pivots = call->ipiv.elements;
    for (int64_t i = 0; i < call->n; i++)
        if (pivots[i] < 1 || pivots[i] > call->n)
            return false;
    return be_has_moderate_diagonal(call);
}

/* The checks probe from the left, as in w' A, which judges each column by its own scale. Errors are
 * measured against L U rather than A, so growth counts against no solver. */
enum { RANDOM, OF_A, OF_B };

static be_factor lower(const be_checker *checker)
{
    const be_factor a = (be_factor){checker->call->a, BE_PART_BELOW | BE_PART_ONES};
    return be_corner(a, a.block.rows, checker->call->ipiv.rows);
}

static be_factor upper(const be_checker *checker)
{
    const be_factor a = (be_factor){checker->call->a, BE_PART_ABOVE | BE_PART_DIAGONAL};
    return be_corner(a, checker->call->ipiv.rows, a.block.columns);
}

static be_factor whole_adjoint(be_block matrix)
{
    return be_adjoint((be_factor){matrix, BE_PART_ALL});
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
    const int32_t *pivots = checker->on_host->ipiv.elements;
    const be_elements elements = be_fetch(checker, x);
    const int64_t count = be_min(elements.count, checker->call->ipiv.rows);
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
    const be_probe w = checker->kept[RANDOM] = be_random_probe(checker, call->a.rows);
    if (call->routine != BE_GETRS)
        checker->kept[OF_A] = be_times(checker, whole_adjoint(checker->call->a), w);
    if (call->routine != BE_GETRF)
        checker->kept[OF_B] = be_times(checker, whole_adjoint(checker->call->b), w);
}

/* B' w = X' u, where u = op(A)' w. */
static void expect_solution(be_checker *checker, be_probe u)
{
    be_subtract(checker, checker->kept[OF_B], whole_adjoint(checker->call->b), u);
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
    const int32_t *pivots = checker->on_host->ipiv.elements;
    const int64_t count = checker->call->ipiv.rows;
    const be_type type = checker->call->type;
    const void *diagonal = be_fetch_diagonal(checker);
    if (!diagonal ||
        !be_decline_if(
            checker, be_may_be_singular(type, be_ratio_of_extremes(type, diagonal, count), count)))
        return;
    for (int64_t i = 0; i < count; i++)
        be_expect(checker, pivots[i] > i && pivots[i] <= checker->kept[RANDOM].rows);
    if (checker->excess > 1)
        return;
    const be_probe half = halfway(checker, checker->kept[RANDOM]);
    be_subtract(checker, checker->kept[OF_A], be_adjoint(upper(checker)), half);
    be_expect_zeros(checker, checker->kept[OF_A]);
    expect_partial_pivoting(checker);
    if (checker->call->routine == BE_GESV)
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
    be_subtract(checker, checker->kept[RANDOM], (be_factor){checker->call->a, BE_PART_ALL},
                checker->kept[OF_A]);
    be_expect_zeros(checker, checker->kept[RANDOM]);
}

const be_family be_getrf_family = {describe_getrf, factoring_cost,
                                   .check = {probe_input, check_factors}, .needs_solver = true,
                                   .needs_tame_a = true};
const be_family be_getrs_family = {describe_getrs, getrs_cost,
                                   .check = {probe_input, check_solution}, .needs_solver = true,
                                   .suits_gpu = has_plain_factors};
const be_family be_getri_family = {describe_getri, getri_cost,
                                   .check = {probe_factors, check_inverse}, .needs_solver = true,
                                   .suits_gpu = has_plain_factors};
const be_family be_gesv_family = {describe_gesv, factoring_cost,
                                  .check = {probe_input, check_factors}, .needs_solver = true,
                                  .needs_tame_a = true};
const be_family be_getrf_batched_family = {.cost = batched_cost};
