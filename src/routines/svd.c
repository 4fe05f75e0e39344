/* A = U diag(s) V'. */
#include "routines/svd.h"

#include "base/numbers.h"

#include <complex.h>
#include <math.h>

/* gesdd's one letter stands for gesvd's two. */
static int job_for(const be_call *call, bool is_u)
{
    if (!call->jobz)
        return is_u ? call->jobu : call->jobvt;
    return call->jobz == 'O' && is_u != (call->m >= call->n) ? 'S' : call->jobz;
}

/* As LAPACK's manual has it. In floating point, since the sizes may be absurd. */
static double least_workspace(const be_call *call)
{
    const double k = (double)be_min(call->m, call->n);
    const double longer = (double)be_max(call->m, call->n);
    if (be_is_complex(call->type))
        return call->jobz == 'O'   ? 2 * k * k + 2 * k + longer
               : call->jobz == 'S' ? k * k + 3 * k
               : call->jobz == 'A' ? k * k + 2 * k + longer
                                   : 2 * k + longer;
    return call->jobz == 'N'   ? 3 * k + fmax(longer, 7 * k)
           : call->jobz == 'O' ? 3 * k + fmax(longer, 5 * k * k + 4 * k)
           : call->jobz == 'S' ? 4 * k * k + 7 * k
           : call->jobz == 'A' ? 4 * k * k + 6 * k + longer
                               : fmax(3 * k + longer, 5 * k);
}

static bool describe(be_call *call)
{
    const int64_t k = be_min(call->m, call->n);
    const int jobu = job_for(call, true);
    const int jobvt = job_for(call, false);
    be_use(call, &call->a, call->m, call->n, BE_WHOLE,
           jobu == 'O' || jobvt == 'O' ? BE_WHOLE : BE_NO_PART);
    be_use(call, &call->s, k, 1, BE_NO_PART, BE_WHOLE);
    if (jobu == 'A' || jobu == 'S')
        be_use(call, &call->u, call->m, jobu == 'A' ? call->m : k, BE_NO_PART, BE_WHOLE);
    if (jobvt == 'A' || jobvt == 'S')
        be_use(call, &call->vt, jobvt == 'A' ? call->n : k, call->n, BE_NO_PART, BE_WHOLE);
    return jobu != 'V' && (jobu != 'O' || jobvt != 'O') &&
           (double)call->lwork >= fmax(1, least_workspace(call));
}

be_cost be_svd_cost(const be_call *call, int64_t vectors)
{
    const double k = (double)be_min(call->m, call->n);
    const double longer = (double)be_max(call->m, call->n);
    const double qr = 2 * k * k * (longer - k / 3);
    const double product = 2 * k * (double)vectors * (2 * longer - k);
    /* LAPACK skips the QR of a matrix that is nearly square. */
    const double on_cpu = (longer > 1.6 * k ? qr : 0.1 * qr) + product;
    const be_cost long_side = {qr + product, (qr + product) / on_cpu, 0.28, .serial_share = 0.3};
    const double cube = k * k * k;
    const double flops = (vectors ? 8 : 8.0 / 3) * cube;
    const be_cost square = {flops,
                            2,
                            flops / (45 * cube),
                            .serial_share = 1,
                            .barriers = 0.6 * k,
                            .launches = 20 + 1.6 * k,
                            .gpu_bytes = 0.43 * cube * (double)be_element_bytes(call->type),
                            .cpu_seconds = 0.14e-6 * k * k * sqrt(be_scalar_slowness(call->type)),
                            .gpu_seconds = k > BE_LARGEST_GPU_EIGENPROBLEM ? INFINITY : 0};
    return be_add_costs(long_side, square);
}

double be_bidiagonal_launches(const be_call *call)
{
    const int64_t count = be_min(call->m, call->n);
    const be_type type = be_real_type(call->type);
    const double largest = creal(be_value_at(type, call->s.elements, 0));
    const double least = creal(be_value_at(type, call->s.elements, count - 1));
    return least > sqrt(be_epsilon(type)) * largest ? 0 : 5 * (double)count;
}

double be_rotating_seconds(const be_call *call)
{
    return 1.5e-9 * pow((double)be_min(call->m, call->n), 3) * be_scalar_slowness(call->type);
}

/* gesvd turns its vectors by one rotation after another, which is several times slower. */
static be_cost cost(const be_call *call)
{
    const bool is_tall = call->m >= call->n;
    const bool has_vectors = job_for(call, true) != 'N' || job_for(call, false) != 'N';
    const int64_t vectors = job_for(call, is_tall) == 'A' ? be_max(call->m, call->n)
                            : has_vectors                 ? be_min(call->m, call->n)
                                                          : 0;
    be_cost total = be_svd_cost(call, vectors);
    if (has_vectors && !call->jobz)
        total.cpu_seconds += 1.7 * be_rotating_seconds(call);
    return total;
}

be_tall_qr be_factor_tall(be_checker *checker)
{
    const be_factor a = be_whole(checker->call->a);
    const be_block factors =
        be_copy_of(checker, a.block.rows < a.block.columns ? be_adjoint(a) : a);
    const be_tall_qr qr = {factors, be_take_matrix(checker, factors.columns, 1)};
    be_screen(checker, be_whole(factors));
    be_checked_step(checker, (be_call){BE_GEQRF, .m = factors.rows, .n = factors.columns,
                                       .a = factors, .tau = qr.tau});
    return qr;
}

void be_apply_q(be_checker *checker, be_tall_qr qr, bool is_adjoint, be_block c)
{
    be_checked_step(
        checker,
        (be_call){BE_ORMQR, .side = 'L',
                  .trans = (char)(is_adjoint ? be_adjoint_letter(checker->call->type) : 'N'),
                  .m = c.rows, .n = c.columns, .k = qr.tau.rows, .a = qr.factors, .c = c,
                  .tau = qr.tau});
}

/* Q times the identity, with the triangle's U in its corner. */
static void write_long_vectors(be_checker *checker, be_tall_qr qr, be_block u, be_block target)
{
    be_add_diagonal(checker, target, 1, 0);
    be_assign(checker, be_within(checker, target, 0, 0, u.rows, u.rows), be_whole(u));
    be_apply_q(checker, qr, false, target);
}

void be_write_singular_vectors(be_checker *checker, be_tall_qr qr, const be_triangle_svd *svd,
                               be_block u, be_block vt)
{
    if (checker->call->m >= checker->call->n) {
        if (u.columns > 0)
            write_long_vectors(checker, qr, svd->u, u);
        be_assign(checker, vt, be_adjoint(be_whole(svd->v)));
        return;
    }
    be_assign(checker, u, be_whole(svd->v));
    if (vt.rows > 0) {
        const be_block v = be_take_matrix(checker, vt.columns, vt.rows);
        write_long_vectors(checker, qr, svd->u, v);
        be_assign(checker, vt, be_adjoint(be_whole(v)));
    }
}

void be_put_singular_values(const be_checker *checker, const be_triangle_svd *svd)
{
    for (int64_t i = 0; i < svd->r.rows; i++)
        be_put_real(checker, checker->on_host->s, i, svd->values[i]);
}

static void decompose(be_checker *checker)
{
    const be_call *call = checker->call;
    const int64_t k = call->s.rows;
    const be_block u =
        job_for(call, true) == 'O' ? be_within(checker, call->a, 0, 0, call->m, k) : call->u;
    const be_block vt =
        job_for(call, false) == 'O' ? be_within(checker, call->a, 0, 0, k, call->n) : call->vt;
    const be_tall_qr qr = be_factor_tall(checker);
    be_triangle_svd svd = be_begin_svd(checker, qr.factors);
    if (u.rows + vt.rows == 0) {
        be_find_singular_values(checker, &svd);
    } else {
        be_find_singular_vectors(checker, &svd);
        be_write_singular_vectors(checker, qr, &svd, u, vt);
    }
    be_put_singular_values(checker, &svd);
}

/* The back end's row is only asked for the values, as a step. */
static void find_norms(be_checker *checker)
{
    const be_factor a = be_whole(checker->call->a);
    const double frobenius = be_frobenius_norm(checker, a);
    checker->squares = frobenius * frobenius;
    checker->norm = be_estimate_norm(checker, a, frobenius);
}

/* They descend to no less than 0, have A's Frobenius norm, and begin at no less than a lower bound
 * on its largest. */
static void check_values(be_checker *checker)
{
    const be_type type = be_real_type(checker->call->type);
    const be_block s = checker->on_host->s;
    double squares = 0;
    double last = INFINITY;
    for (int64_t i = 0; i < s.rows; i++) {
        const double value = creal(be_value_at(type, s.elements, i));
        be_expect(checker, value >= 0 && value <= last);
        squares += value * value;
        last = value;
    }
    const double largest = creal(be_value_at(type, s.elements, 0));
    be_expect_spectral(checker, sqrt(squares) - sqrt(checker->squares), sqrt(checker->squares));
    be_expect_spectral(checker, fmax(checker->norm - largest, 0), largest);
}

const be_family be_svd_family = {describe,
                                 cost,
                                 .extra_launches = be_bidiagonal_launches,
                                 .check = {find_norms, check_values},
                                 .method = decompose,
                                 .needs_solver = true};
