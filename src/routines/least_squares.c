/* The shortest X among those that make A X - B smallest. */
#include "routines/screen.h"
#include "routines/svd.h"

#include "base/numbers.h"

#include <math.h>

/* The lengths are those of LAPACK's manual, in floating point, since the sizes may be absurd. */
typedef struct {
    double k, longer, nrhs;
} sizes;

static sizes describe_system(be_call *call, be_matrix_part written_of_a)
{
    const int64_t k = be_min(call->m, call->n);
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, written_of_a);
    be_use(call, &call->b, be_max(call->m, call->n), call->nrhs, BE_WHOLE, BE_WHOLE);
    if (!call->trans) {
        be_use(call, &call->s, k, 1, BE_NO_PART, BE_WHOLE);
        be_use(call, &call->rank, 1, 1, BE_NO_PART, BE_WHOLE);
    }
    return (sizes){(double)k, (double)call->b.rows, (double)call->nrhs};
}

static bool describe_gels(be_call *call)
{
    const sizes of = describe_system(call, BE_WHOLE);
    return (call->trans == 'N' || call->trans == be_adjoint_letter(call->type)) &&
           (double)call->lwork >= fmax(1, of.k + fmax(of.k, of.nrhs));
}

static bool describe_gelsd(be_call *call)
{
    const sizes of = describe_system(call, BE_NO_PART);
    const double leaf = 25;
    const double levels = fmax(trunc(log2(fmax(of.k, 1) / (leaf + 1))) + 1, 0);
    const double tree = (12 + 2 * leaf + 8 * levels + of.nrhs) * of.k + (leaf + 1) * (leaf + 1);
    return (double)call->lwork >= (be_is_complex(call->type)
                                       ? fmax(1, 2 * of.k + fmax(of.longer, of.k * of.nrhs))
                                       : fmax(tree, 3 * of.k + of.longer));
}

static bool describe_gelss(be_call *call)
{
    const sizes of = describe_system(call, BE_WHOLE);
    const double rest = fmax(of.longer, of.nrhs);
    return (double)call->lwork >=
           fmax(1, be_is_complex(call->type) ? 2 * of.k + rest : 3 * of.k + fmax(2 * of.k, rest));
}

static be_cost sides_cost(const be_call *call)
{
    const double flops = 4 * (double)call->m * (double)call->n * (double)call->nrhs;
    return (be_cost){flops, 0.92, 0.7, .serial_share = 0.11,
                     .launches = 30 + 0.15 * (double)be_min(call->m, call->n)};
}

static be_cost gels_cost(const be_call *call)
{
    return be_add_costs(be_routines[BE_GEQRF].family->cost(call), sides_cost(call));
}

/* The GPU finds the singular values, and then solves by the QR or by the singular vectors. */
static be_cost cost_by_svd(const be_call *call)
{
    return be_add_costs(be_svd_cost(call, 0), sides_cost(call));
}

/* LAPACK applies the singular vectors to B one at a time. For each, the complex routines also copy
 * B's real and imaginary parts apart. */
static be_cost gelsd_cost(const be_call *call)
{
    const double k = (double)be_min(call->m, call->n);
    be_cost cost = cost_by_svd(call);
    cost.cpu_seconds += (be_is_complex(call->type) ? 8e-9 : 0.75e-9) * k * k * (double)call->nrhs;
    return cost;
}

static be_cost gelss_cost(const be_call *call)
{
    be_cost cost = cost_by_svd(call);
    cost.cpu_seconds += be_rotating_seconds(call);
    return cost;
}

/* Then the system's matrix is Q R, and otherwise R' Q'. */
static bool is_overdetermined(const be_call *call)
{
    return (call->m >= call->n) == (!call->trans || call->trans == 'N');
}

/* With the `rank` largest singular values alone. */
static void apply_pseudoinverse(be_checker *checker, const be_triangle_svd *svd, int64_t rank,
                                be_block c)
{
    const bool is_r = is_overdetermined(checker->call);
    const be_block first = be_within(checker, is_r ? svd->u : svd->v, 0, 0, c.rows, rank);
    const be_block second = be_within(checker, is_r ? svd->v : svd->u, 0, 0, c.rows, rank);
    const be_block half = be_take_matrix(checker, rank, c.columns);
    double *inverses = be_take_host_vector(checker);
    for (int64_t i = 0; i < rank; i++)
        inverses[i] = 1 / svd->values[i];
    be_multiply(checker, half, 'C', first, 'N', c);
    be_queue_step(checker,
                  (be_call){BE_REARRANGE, .options = BE_PART_ALL, .alpha = {1},
                            .operands = {half, half,
                                         be_uploaded(checker, inverses, rank, sizeof *inverses)}});
    be_multiply(checker, c, 'N', second, 'N', half);
    be_screen(checker, be_whole(c));
}

/* In an overdetermined system, the rows of B below X keep the residual, turned by Q'. */
static void solve(be_checker *checker, be_tall_qr qr, const be_triangle_svd *svd, int64_t rank)
{
    const be_block b = checker->call->b;
    const int64_t k = svd->r.rows;
    const bool is_over = is_overdetermined(checker->call);
    const be_block head = be_within(checker, b, 0, 0, k, b.columns);
    be_screen(checker, be_whole(is_over ? b : head));
    if (is_over)
        be_apply_q(checker, qr, true, b);
    else
        be_add_diagonal(checker, be_within(checker, b, k, 0, b.rows - k, b.columns), 0, 0);
    if (rank == k)
        be_solve_triangle(checker, (be_factor){svd->r, BE_PART_ABOVE | BE_PART_DIAGONAL},
                          is_over ? 'N' : 'C', head);
    if (svd->v.rows > 0 && (rank < k || be_is_planning(checker)))
        apply_pseudoinverse(checker, svd, rank, head);
    if (!is_over)
        be_apply_q(checker, qr, false, b);
}

/* Where the rank is deficient, what gels answers hangs on its rounding. The LQ of a wide A is
 * stored as the adjoint of the QR of A'. */
static void solve_by_qr(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_tall_qr qr = be_factor_tall(checker);
    const be_triangle_svd svd = be_begin_svd(checker, qr.factors);
    be_decline_if(
        checker, be_may_be_singular(call->type, be_largest_reciprocal_condition(&svd), svd.r.rows));
    solve(checker, qr, &svd, svd.r.rows);
    const be_factor factors = be_whole(qr.factors);
    be_assign(checker, call->a, call->m < call->n ? be_adjoint(factors) : factors);
}

/* Declines the problem if rounding could carry a value across the threshold. The drivers differ
 * over an rcond of 1 or more, and over what one of 0 or less stands for, but that is within
 * rounding. */
static int64_t find_rank(be_checker *checker, const be_triangle_svd *svd)
{
    const be_call *call = checker->call;
    const int64_t k = svd->r.rows;
    const double rcond = be_given_real(call, call->given.rcond);
    const double threshold = (rcond > 0 ? rcond : 0) * svd->values[0];
    const double doubt = (8 + sqrt((double)k)) * be_epsilon(call->type) * svd->values[0];
    int64_t rank = 0;
    be_decline_if(checker, !(rcond < 1));
    for (int64_t i = 0; i < k; i++) {
        be_decline_if(checker, fabs(svd->values[i] - threshold) <= doubt);
        rank += svd->values[i] > threshold;
    }
    return be_goes_on(checker) ? rank : k;
}

/* gelss leaves the right singular vectors in A. */
static void solve_by_svd(be_checker *checker)
{
    const be_call *call = checker->call;
    const bool wants_vectors = call->written[0] != BE_NO_PART;
    const be_tall_qr qr = be_factor_tall(checker);
    be_triangle_svd svd = be_begin_svd(checker, qr.factors);
    const int64_t k = svd.r.rows;
    const bool is_deficient =
        be_largest_reciprocal_condition(&svd) < be_given_real(call, call->given.rcond);
    (wants_vectors || is_deficient ? be_find_singular_vectors : be_find_singular_values)(checker,
                                                                                         &svd);
    const int64_t rank = find_rank(checker, &svd);
    if (svd.v.rows == 0 && (rank < k || be_is_planning(checker)))
        be_find_singular_vectors(checker, &svd);
    solve(checker, qr, &svd, rank);
    if (wants_vectors)
        be_write_singular_vectors(checker, qr, &svd, (be_block){0},
                                  be_within(checker, call->a, 0, 0, k, call->n));
    be_put_singular_values(checker, &svd);
    be_put_integer(checker->on_host->rank, 0, rank);
}

const be_family be_gels_family = {describe_gels, gels_cost, .method = solve_by_qr,
                                  .needs_solver = true};
const be_family be_gelsd_family = {describe_gelsd, gelsd_cost,
                                   .extra_launches = be_bidiagonal_launches, .method = solve_by_svd,
                                   .needs_solver = true};
const be_family be_gelss_family = {describe_gelss, gelss_cost,
                                   .extra_launches = be_bidiagonal_launches, .method = solve_by_svd,
                                   .needs_solver = true};
