/* A = Q R with Q as reflectors, and Q written out. */
#include "routines/family.h"
#include "routines/screen.h"

#include "base/numbers.h"

#include <complex.h>
#include <math.h>

static bool describe_geqrf(be_call *call)
{
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, BE_WHOLE);
    be_use(call, &call->tau, be_min(call->m, call->n), 1, BE_NO_PART, BE_WHOLE);
    return call->lwork >= be_max(1, call->n);
}

static bool describe_orgqr(be_call *call)
{
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, BE_WHOLE);
    be_use(call, &call->tau, call->k, 1, BE_WHOLE, BE_NO_PART);
    return call->n <= call->m && call->k <= call->n && call->lwork >= be_max(1, call->n);
}

static double steps_of(const be_call *call)
{
    return (double)be_min(call->m, call->n);
}

static double flops_of(const be_call *call)
{
    const double steps = steps_of(call);
    return 2 * steps * ((double)call->m * (double)call->n - steps * steps / 3);
}

static be_cost geqrf_cost(const be_call *call)
{
    return (be_cost){flops_of(call), 0.15, 0.3, .launches = 0.2 * steps_of(call)};
}

static be_cost orgqr_cost(const be_call *call)
{
    return (be_cost){flops_of(call), 0.2, 0.7, .launches = 0.05 * steps_of(call)};
}

enum { RANDOM, OF_INPUT };

static be_factor reflectors(const be_checker *checker)
{
    return be_corner((be_factor){checker->call->a, BE_PART_BELOW | BE_PART_ONES}, checker->call->m,
                     checker->call->tau.rows);
}

static be_factor adjoint_of_a(const be_checker *checker)
{
    return be_adjoint((be_factor){checker->call->a, BE_PART_ALL});
}

static void probe_matrix(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->m);
    checker->kept[OF_INPUT] = be_times(checker, adjoint_of_a(checker), checker->kept[RANDOM]);
}

/* I - tau v v' is unitary if |tau|^2 |v|^2 = 2 re(tau). Of the two reflectors that clear a column,
 * LAPACK's larfg takes the one with re(tau) >= 1, or none. */
static void expect_lapacks_reflectors(be_checker *checker)
{
    const be_type type = checker->call->type;
    const be_elements squares = be_fetch_squares(checker, reflectors(checker));
    for (int64_t j = 0; j < squares.count; j++) {
        const double complex tau = be_value_at(type, checker->on_host->tau.elements, j);
        be_expect_small(checker, creal(tau * conj(tau)) * squares.real[j] - 2 * creal(tau), 4);
        if (tau != 0 && creal(tau) < 1)
            be_expect_small(checker, 1 - creal(tau), 1);
    }
}

/* A' w = R' Q' w, which judges each column by its own scale. R's diagonal is real. */
static void check_factors(be_checker *checker)
{
    const int64_t count = checker->call->tau.rows;
    const be_factor r = be_corner((be_factor){checker->call->a, BE_PART_ABOVE | BE_PART_DIAGONAL},
                                  count, checker->call->n);
    const be_type type = checker->call->type;
    const void *diagonal = be_fetch_diagonal(checker);
    if (!diagonal || !be_decline_if(checker, isnan(be_ratio_of_extremes(type, diagonal, count))))
        return;
    for (int64_t j = 0; j < count; j++)
        be_expect(checker, cimag(be_value_at(type, diagonal, j)) == 0);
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

const be_family be_geqrf_family = {describe_geqrf, geqrf_cost,
                                   .check = {probe_matrix, check_factors}, .needs_solver = true,
                                   .needs_tame_a = true};
const be_family be_orgqr_family = {describe_orgqr, orgqr_cost, .check = {probe_reflectors, check_q},
                                   .needs_solver = true};
const be_family be_geqrf_batched_family = {.cost = geqrf_cost};
const be_family be_orgqr_batched_family = {.cost = orgqr_cost};
