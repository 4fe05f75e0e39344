#include "routines/polar.h"

#include <complex.h>
#include <math.h>

/* The power method falls short by less than this. */
static const double margin = 2;

static double bound_on_norm(be_checker *checker, be_block a)
{
    const double frobenius = be_frobenius_norm(checker, be_whole(a));
    return isfinite(frobenius)
               ? fmin(frobenius, margin * be_estimate_norm(checker, be_whole(a), frobenius))
               : INFINITY;
}

static void divide(be_checker *checker, be_block b, be_block upper, char trans)
{
    be_queue_step(checker,
                  (be_call){BE_TRSM, .side = 'R', .uplo = 'U', .trans = trans, .diag = 'N',
                            .m = b.rows, .n = b.columns, .alpha = {1}, .operands = {upper, b}});
}

be_triangle_svd be_begin_svd(be_checker *checker, be_block factors)
{
    const int64_t n = factors.columns;
    const be_factor upper = {factors, BE_PART_ABOVE | BE_PART_DIAGONAL};
    be_triangle_svd svd = {be_copy_of(checker, be_corner(upper, n, n)),
                           .values = be_take_host_vector(checker)};
    svd.largest = bound_on_norm(checker, svd.r);
    const int64_t used = checker->used;
    const be_block inverse = be_take_matrix(checker, n, n);
    be_add_diagonal(checker, inverse, svd.largest, 0);
    divide(checker, inverse, svd.r, 'N');
    const double condition = bound_on_norm(checker, inverse);
    svd.least = be_goes_on(checker) ? svd.largest / condition : 0;
    checker->used = used;
    return svd;
}

double be_largest_reciprocal_condition(const be_triangle_svd *svd)
{
    return margin * margin * svd->least / svd->largest;
}

static bool is_ill_conditioned(const be_checker *checker, const be_triangle_svd *svd)
{
    return !(be_largest_reciprocal_condition(svd) > sqrt(be_epsilon(checker->call->type)));
}

/* Singular values below this share of the largest are lost in rounding, and need not converge. */
static double negligible(const be_checker *checker)
{
    return be_epsilon(checker->call->type) / 8;
}

/* X = X (a + b X' X) inverse(1 + c X' X) */
typedef struct {
    double a, b, c;
} weights;

/* They bring singular values from `least` to 1 as near to 1 as any can. */
static weights weights_for(double least)
{
    const double square = least * least;
    const double d = cbrt(4 * (1 - square) / (square * square));
    const double root = sqrt(1 + d);
    const double a = root + sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2;
    const double b = (a - 1) * (a - 1) / 4;
    return (weights){a, b, a + b - 1};
}

/* A becomes the Q of its QR. `signs` may be NULL, or gets those of R's diagonal. */
static void orthonormalise(be_checker *checker, be_block a, double *signs)
{
    const be_type type = checker->call->type;
    const int64_t n = a.columns;
    const be_block tau = be_take_matrix(checker, n, 1);
    be_unchecked_step(checker, (be_call){BE_GEQRF, .m = a.rows, .n = n, .a = a, .tau = tau});
    if (signs)
        be_download(checker, checker->host, be_transposed(be_diagonal_of(a)),
                    be_element_bytes(type));
    for (int64_t j = 0; signs && j < n; j++)
        signs[j] = creal(be_value_at(type, checker->host, j)) < 0 ? -1 : 1;
    be_unchecked_step(checker,
                      (be_call){BE_ORGQR, .m = a.rows, .n = n, .k = n, .a = a, .tau = tau});
}

/* With the Q of sqrt(c) X over I. */
static void iterate_by_qr(be_checker *checker, be_block x, weights w)
{
    const int64_t n = x.rows;
    const be_block stack = be_take_matrix(checker, 2 * n, n);
    const be_block top = be_within(checker, stack, 0, 0, n, n);
    const be_block bottom = be_within(checker, stack, n, 0, n, n);
    be_combine(checker, top, sqrt(w.c), be_whole(x), 0);
    be_add_diagonal(checker, bottom, 1, 0);
    orthonormalise(checker, stack, NULL);
    be_queue_step(checker, (be_call){BE_GEMM, .trans = 'N', .transb = 'C', .m = n, .n = n, .k = n,
                                     .alpha = {(w.a - w.b / w.c) / sqrt(w.c)}, .beta = {w.b / w.c},
                                     .operands = {top, bottom, x}});
}

/* Three times as quick, but stable only once 1 + c X' X is well-conditioned. */
static void iterate_by_cholesky(be_checker *checker, be_block x, weights w)
{
    const int64_t n = x.rows;
    const be_block gram = be_take_matrix(checker, n, n);
    be_add_diagonal(checker, gram, 1, 0);
    be_queue_step(checker, (be_call){be_is_complex(checker->call->type) ? BE_HERK : BE_SYRK,
                                     .uplo = 'U', .trans = 'C', .n = n, .k = n, .alpha = {w.c},
                                     .beta = {1}, .a = x, .c = gram});
    be_unchecked_step(checker, (be_call){BE_POTRF, .uplo = 'U', .n = n, .a = gram});
    const be_block quotient = be_copy_of(checker, be_whole(x));
    divide(checker, quotient, gram, 'N');
    divide(checker, quotient, gram, 'C');
    be_combine(checker, x, w.a - w.b / w.c, be_whole(quotient), w.b / w.c);
}

static void iterate(be_checker *checker, be_block x, double least)
{
    const double largest_for_cholesky = 100;
    const int most_steps = 7;
    const int64_t used = checker->used;
    for (int step = 0; step < most_steps && least < 1 - 2 * be_epsilon(checker->call->type);
         step++) {
        const weights w = weights_for(least);
        (w.c > largest_for_cholesky ? iterate_by_qr : iterate_by_cholesky)(checker, x, w);
        checker->used = used;
        least *= (w.a + w.b * least * least) / (1 + w.c * least * least);
    }
}

/* R = P H. `negated` is -H, whose eigenvalues ascend as the singular values descend. */
typedef struct {
    be_block p, negated;
} polar_form;

/* Returns the norm of what keeps P' R from being Hermitian, which is about the backward error. */
static double find_hermitian_factor(be_checker *checker, be_block r, polar_form form)
{
    const be_block product = be_take_matrix(checker, r.rows, r.rows);
    be_multiply(checker, product, 'C', form.p, 'N', r);
    be_combine(checker, form.negated, -0.5, be_whole(product), 0);
    be_combine(checker, form.negated, -0.5, be_adjoint(be_whole(product)), 1);
    be_combine(checker, product, 1, be_whole(form.negated), 1);
    return be_frobenius_norm(checker, be_whole(product));
}

/* Without pivoting, a QR step is stable only if X's first columns are about as independent as any.
 * Those of R' mostly are. Where they turn out not to be, a random unitary factor sees to it, though
 * that fills in any zeros. */
static polar_form find_polar_form(be_checker *checker, const be_triangle_svd *svd)
{
    const int64_t n = svd->r.rows;
    const double least = fmax(svd->least / svd->largest, negligible(checker));
    const double allowed =
        (sqrt((double)n) + (double)n / 8) * be_epsilon(checker->call->type) * svd->largest;
    const be_block x = be_take_matrix(checker, n, n);
    const polar_form form = {be_take_matrix(checker, n, n), x};
    const int64_t used = checker->used;
    be_combine(checker, x, 1 / svd->largest, be_adjoint(be_whole(svd->r)), 0);
    iterate(checker, x, least);
    be_assign(checker, form.p, be_adjoint(be_whole(x)));
    const double error = find_hermitian_factor(checker, svd->r, form);
    checker->used = used;
    if (error <= allowed && !be_is_planning(checker))
        return form;
    const be_block mixer = be_copy_of(checker, (be_factor){x, BE_PART_ALL | BE_PART_RANDOM});
    orthonormalise(checker, mixer, NULL);
    be_combine(checker, form.p, 1 / svd->largest, be_whole(svd->r), 0);
    be_multiply(checker, x, 'C', form.p, 'N', mixer);
    iterate(checker, x, least);
    be_multiply(checker, form.p, 'N', mixer, 'C', x);
    find_hermitian_factor(checker, svd->r, form);
    checker->used = used;
    return form;
}

/* The vectors take its place. */
static void diagonalise(be_checker *checker, be_triangle_svd *svd, be_block h, char jobz)
{
    const be_block w = be_take_matrix(checker, h.rows, 1);
    be_checked_step(checker, (be_call){be_is_complex(checker->call->type) ? BE_HEEVD : BE_SYEVD,
                                       .jobz = jobz, .uplo = 'L', .n = h.rows, .a = h, .w = w});
    if (svd->has_values)
        return;
    be_download_reals(checker, svd->values, w);
    for (int64_t i = 0; be_goes_on(checker) && i < h.rows; i++) {
        svd->values[i] = -svd->values[i];
        be_expect(checker, svd->values[i] > 0);
    }
    svd->has_values = true;
}

static void find_values_by_bidiagonal(be_checker *checker, be_triangle_svd *svd)
{
    const int64_t n = svd->r.rows;
    const be_block none = be_packed(NULL, 1, 0);
    const be_block s = be_take_matrix(checker, n, 1);
    be_checked_step(checker,
                    (be_call){be_is_complex(checker->call->type) ? BE_COMPLEX_GESVD : BE_GESVD,
                              .jobu = 'N', .jobvt = 'N', .m = n, .n = n,
                              .operands = {be_copy_of(checker, be_whole(svd->r)), none, none, s}});
    be_download_reals(checker, svd->values, s);
    svd->has_values = true;
}

/* P is unitary, and R w = P H w. */
static void find_values_by_polar(be_checker *checker, be_triangle_svd *svd)
{
    const int64_t n = svd->r.rows;
    const polar_form form = find_polar_form(checker, svd);
    const be_block p = form.p;
    const be_block h = form.negated;
    be_expect_unitary(checker, be_whole(p), be_random_probe(checker, n));
    const be_probe w = be_random_probe(checker, n);
    const be_probe residual = be_times(checker, be_whole(svd->r), w);
    const be_probe half = be_times(checker, be_whole(h), w);
    const be_elements elements = be_fetch(checker, half);
    for (int64_t i = 0; i < elements.count; i++) {
        elements.real[i] = -elements.real[i];
        elements.imaginary[i] = -elements.imaginary[i];
    }
    be_send(checker, half);
    be_subtract(checker, residual, be_whole(p), half);
    diagonalise(checker, svd, h, 'N');
    be_expect_small_norm(checker, residual, svd->values[0]);
}

void be_find_singular_values(be_checker *checker, be_triangle_svd *svd)
{
    const int64_t used = checker->used;
    if (is_ill_conditioned(checker, svd))
        find_values_by_bidiagonal(checker, svd);
    checker->used = used;
    if (!svd->has_values || be_is_planning(checker))
        find_values_by_polar(checker, svd);
    checker->used = used;
}

/* Makes the columns orthonormal. Those that nearly are, and come first, keep their direction. */
static void complete_basis(be_checker *checker, be_block u)
{
    const int64_t n = u.rows;
    const be_block q = be_copy_of(checker, be_whole(u));
    double *signs = be_take_host_vector(checker);
    orthonormalise(checker, q, signs);
    be_queue_step(
        checker, (be_call){BE_REARRANGE, .options = BE_PART_ALL, .alpha = {1},
                           .operands = {u, q, {0}, be_uploaded(checker, signs, n, sizeof *signs)}});
}

/* U is unitary, and R' w = V diag(values) U' w. V has had its own check. */
static void expect_decomposition(be_checker *checker, const be_triangle_svd *svd)
{
    const be_probe w = be_random_probe(checker, svd->r.rows);
    const be_probe residual = be_times(checker, be_adjoint(be_whole(svd->r)), w);
    const be_probe half = be_expect_unitary(checker, be_whole(svd->u), w);
    const be_elements elements = be_fetch(checker, half);
    for (int64_t i = 0; i < elements.count; i++) {
        elements.real[i] *= svd->values[i];
        elements.imaginary[i] *= svd->values[i];
    }
    be_send(checker, half);
    be_subtract(checker, residual, be_whole(svd->v), half);
    be_expect_small_norm(checker, residual, svd->values[0]);
}

void be_find_singular_vectors(be_checker *checker, be_triangle_svd *svd)
{
    const int64_t n = svd->r.rows;
    if (!svd->has_values && is_ill_conditioned(checker, svd))
        be_find_singular_values(checker, svd);
    const polar_form form = find_polar_form(checker, svd);
    svd->v = form.negated;
    svd->u = form.p;
    const int64_t used = checker->used;
    diagonalise(checker, svd, svd->v, 'V');
    const be_block u = be_take_matrix(checker, n, n);
    be_multiply(checker, u, 'N', form.p, 'N', svd->v);
    be_assign(checker, svd->u, be_whole(u));
    checker->used = used;
    /* Where values are negligible, U's columns have not reached their length, and cuSOLVER leaves
     * some of V's less orthogonal than LAPACK would. */
    if (!(svd->least > negligible(checker) * svd->largest)) {
        complete_basis(checker, svd->u);
        checker->used = used;
        complete_basis(checker, svd->v);
        be_expect_unitary(checker, be_whole(svd->v), be_random_probe(checker, n));
    }
    expect_decomposition(checker, svd);
    checker->used = used;
}
