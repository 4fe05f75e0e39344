/* A = Q R with Q as reflectors, Q written out, and products with Q. */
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

static bool describe_ormqr(be_call *call)
{
    const bool is_left = call->side == 'L';
    be_use(call, &call->a, is_left ? call->m : call->n, call->k, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->tau, call->k, 1, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->c, call->m, call->n, BE_WHOLE, BE_WHOLE);
    return (call->trans == 'N' || call->trans == be_adjoint_letter(call->type)) &&
           call->k <= call->a.rows && call->lwork >= be_max(1, is_left ? call->n : call->m);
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
    return (be_cost){flops_of(call),
                     0.91,
                     1,
                     .serial_share = 0.09,
                     .barriers = 0.64 * steps_of(call),
                     .passes = 16,
                     .launches = 0.25 * steps_of(call),
                     .gpu_bytes = 180 * be_operand_bytes(call, 0, BE_WHOLE)};
}

static be_cost orgqr_cost(const be_call *call)
{
    return (be_cost){flops_of(call),
                     0.88,
                     0.85,
                     .serial_share = 0.05,
                     .barriers = 0.53 * steps_of(call),
                     .passes = 13,
                     .launches = 0.08 * steps_of(call)};
}

static be_cost batched_cost(const be_call *call)
{
    return call->routine == BE_GEQRF_BATCHED
               ? (be_cost){flops_of(call), 0.15, 0.3, .launches = 0.2 * steps_of(call)}
               : (be_cost){flops_of(call), 0.2, 0.7, .launches = 0.05 * steps_of(call)};
}

static be_cost ormqr_cost(const be_call *call)
{
    const double k = (double)call->k;
    const double others = (double)(call->side == 'L' ? call->n : call->m);
    return (be_cost){2 * k * others * (2 * (double)call->a.rows - k),
                     0.91,
                     0.7,
                     .serial_share = 0.13,
                     .barriers = 0.6 * k,
                     .launches = 15 + 0.03 * k};
}

enum { RANDOM, OF_INPUT, REFLECTED };

static be_factor reflectors(const be_checker *checker)
{
    return be_corner((be_factor){checker->call->a, BE_PART_BELOW | BE_PART_ONES},
                     checker->call->a.rows, checker->call->tau.rows);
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
    if (!diagonal || !be_decline_if(checker, !checker->is_step && isnan(be_ratio_of_extremes(
                                                                      type, diagonal, count))))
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

/* With y = Q' w, the result D has D' w = C' y if it is Q C, and D y = C w if it is C Q. For Q' the
 * two probes change places. */
static be_probe probe_for(const be_checker *checker, bool is_input)
{
    const bool input_takes_y = (checker->call->side == 'L') == (checker->call->trans == 'N');
    return checker->kept[input_takes_y == is_input ? REFLECTED : RANDOM];
}

static be_factor probed_side(const be_checker *checker)
{
    const be_factor c = be_whole(checker->call->c);
    return checker->call->side == 'L' ? be_adjoint(c) : c;
}

static void probe_factor(be_checker *checker)
{
    checker->kept[RANDOM] = be_random_probe(checker, checker->call->a.rows);
    checker->kept[REFLECTED] = be_random_probe(checker, checker->call->a.rows);
    be_reflect(checker, reflectors(checker), checker->kept[REFLECTED]);
    checker->kept[OF_INPUT] = be_times(checker, probed_side(checker), probe_for(checker, true));
}

static void check_product(be_checker *checker)
{
    be_subtract(checker, checker->kept[OF_INPUT], probed_side(checker), probe_for(checker, false));
    be_expect_zeros(checker, checker->kept[OF_INPUT]);
}

const be_family be_ormqr_family = {describe_ormqr, ormqr_cost,
                                   .check = {probe_factor, check_product}, .needs_solver = true};
const be_family be_geqrf_family = {describe_geqrf, geqrf_cost,
                                   .check = {probe_matrix, check_factors}, .needs_solver = true,
                                   .needs_tame_a = true};
const be_family be_orgqr_family = {describe_orgqr, orgqr_cost, .check = {probe_reflectors, check_q},
                                   .needs_solver = true};
const be_family be_geqrf_batched_family = {.cost = batched_cost};
const be_family be_orgqr_batched_family = {.cost = batched_cost};
