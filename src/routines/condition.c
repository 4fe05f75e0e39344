/* The reciprocal of a condition number, from a triangle or from the factors of LU or Cholesky. The
 * norm of the inverse is estimated by Hager's method as Higham refined it, which LAPACK's lacn2 is
 * too, so the two agree. The GPU makes the solves. */
#include "routines/family.h"
#include "routines/method.h"
#include "routines/screen.h"

#include <complex.h>
#include <math.h>

/* gecon has only `norm`, pocon only `uplo`, and trcon both. */
static bool is_triangular(const be_call *call)
{
    return call->norm && call->uplo;
}

static bool describe(be_call *call)
{
    be_use(call, &call->a, call->n, call->n, call->uplo ? be_triangle_of(call) : BE_WHOLE,
           BE_NO_PART);
    be_use(call, &call->rcond, 1, 1, BE_NO_PART, BE_WHOLE);
    return is_triangular(call) || be_given_real(call, call->given.anorm) >= 0;
}

static bool suits_gpu(const be_call *call)
{
    return be_has_plain_diagonal(call) &&
           (is_triangular(call) ||
            be_is_moderate(call->type, be_given_real(call, call->given.anorm)));
}

/* About five solves, each of which reads the factors twice, on one core. */
static be_cost cost(const be_call *call)
{
    const double n = (double)call->n;
    const double triangles = is_triangular(call) ? 5 : 10;
    const double bytes = triangles * n * n / 2 * (double)be_element_bytes(call->type);
    return (be_cost){triangles * n * n, 50, 10, .launches = triangles * (5 + 0.005 * n),
                     .cpu_seconds = bytes / 9e9};
}

typedef struct {
    be_checker *checker;
    be_block on_gpu;
    void *x; /* in the call's type */
} estimator;

static double complex get(const estimator *e, int64_t i)
{
    return be_value_at(e->checker->call->type, e->x, i);
}

static void set(const estimator *e, int64_t i, double complex value)
{
    const be_type type = e->checker->call->type;
    const be_scalar scalar = be_scalar_make(type, creal(value), cimag(value));
    memcpy((char *)e->x + i * be_element_bytes(type), &scalar, (size_t)be_element_bytes(type));
}

/* x = inverse(A) x, or its adjoint times x. The infinity norm is the 1-norm of the adjoint, and
 * neither depends on LU's pivots. Returns the 1-norm of x. */
static double solve(const estimator *e, bool is_adjoint)
{
    be_checker *checker = e->checker;
    const be_call *call = checker->call;
    const be_factor l = {call->a, BE_PART_BELOW | BE_PART_ONES};
    const be_factor u = {call->a, BE_PART_ABOVE | BE_PART_DIAGONAL};
    const be_factor stored = be_triangle_in(checker, call->a);
    const char trans = is_adjoint != (call->norm == 'I') ? 'C' : 'N';
    be_upload(checker, e->on_gpu, e->x, be_element_bytes(call->type));
    if (is_triangular(call)) {
        be_solve_triangle(checker, stored, trans, e->on_gpu);
    } else if (call->uplo) {
        be_solve_triangle(checker, stored, call->uplo == 'U' ? 'C' : 'N', e->on_gpu);
        be_solve_triangle(checker, stored, call->uplo == 'U' ? 'N' : 'C', e->on_gpu);
    } else {
        be_solve_triangle(checker, trans == 'N' ? l : u, trans, e->on_gpu);
        be_solve_triangle(checker, trans == 'N' ? u : l, trans, e->on_gpu);
    }
    be_download(checker, e->x, e->on_gpu, be_element_bytes(call->type));
    double sum = 0;
    for (int64_t i = 0; i < call->n; i++)
        sum += cabs(get(e, i));
    return sum;
}

/* LAPACK leaves the vector that gave the estimate in its workspace, where its own latdf looks. */
static void keep_vector(const estimator *e)
{
    const be_call *call = e->checker->on_host;
    const size_t bytes = (size_t)(call->n * be_element_bytes(call->type));
    if (be_goes_on(e->checker))
        memcpy((char *)call->work + bytes, e->x, bytes);
}

/* Replaces each element by its sign. Returns whether real signs are those of the last time. */
static bool take_signs(const estimator *e, double *signs)
{
    const bool is_complex = be_is_complex(e->checker->call->type);
    bool repeats = !is_complex;
    for (int64_t i = 0; i < e->on_gpu.rows; i++) {
        const double complex value = get(e, i);
        const double sign = creal(value) >= 0 ? 1 : -1;
        set(e, i, !is_complex ? sign : value == 0 ? 1 : value / cabs(value));
        repeats &= signs[i] == sign;
        signs[i] = sign;
    }
    return repeats;
}

static int64_t place_of_largest(const estimator *e)
{
    int64_t place = 0;
    double largest = 0;
    for (int64_t i = 0; i < e->on_gpu.rows; i++)
        if (cabs(get(e, i)) > largest)
            largest = cabs(get(e, place = i));
    return place;
}

/* Climbs from one column of the inverse to a larger one, for as long as the gradient shows one. */
static double climb(const estimator *e, double estimate)
{
    const int most_columns = 4;
    const bool is_complex = be_is_complex(e->checker->call->type);
    double *signs = be_take_host_vector(e->checker);
    take_signs(e, signs);
    solve(e, true);
    for (int step = 0; step < most_columns && be_goes_on(e->checker); step++) {
        const int64_t column = place_of_largest(e);
        const double last = estimate;
        for (int64_t i = 0; i < e->on_gpu.rows; i++)
            set(e, i, i == column);
        estimate = solve(e, false);
        keep_vector(e);
        if (take_signs(e, signs) || estimate <= last)
            break;
        solve(e, true);
        if ((is_complex ? cabs(get(e, column)) : creal(get(e, column))) ==
            cabs(get(e, place_of_largest(e))))
            break;
    }
    return estimate;
}

/* The last vector catches matrices on which the climb is known to fail. */
static double norm_of_inverse(be_checker *checker)
{
    const int64_t n = checker->call->n;
    const estimator e = {checker, be_take_matrix(checker, n, 1), be_take_host_vector(checker)};
    be_take_host_vector(checker); /* for the rest of a complex x */
    for (int64_t i = 0; i < n; i++)
        set(&e, i, 1 / (double)n);
    const double first = solve(&e, false);
    keep_vector(&e);
    if (n == 1)
        return first;
    const double estimate = climb(&e, first);
    for (int64_t i = 0; i < n; i++)
        set(&e, i, (i % 2 ? -1 : 1) * (1 + (double)i / (double)(n - 1)));
    const double last = 2 * solve(&e, false) / (3 * (double)n);
    if (last > estimate)
        keep_vector(&e);
    return fmax(estimate, last);
}

static void estimate_condition(be_checker *checker)
{
    const be_call *call = checker->call;
    const be_factor a = call->uplo ? be_triangle_in(checker, call->a) : be_whole(call->a);
    be_screen(checker, a);
    const double norm = !is_triangular(call)
                            ? be_given_real(call, call->given.anorm)
                            : be_one_norm(checker, call->norm == 'I' ? be_adjoint(a) : a);
    const double of_inverse = norm_of_inverse(checker);
    be_decline_if(checker, !be_is_moderate(call->type, of_inverse));
    be_put_real(checker, checker->on_host->rcond, 0, 1 / of_inverse / norm);
}

const be_family be_condition_family = {describe, cost, .method = estimate_condition,
                                       .suits_gpu = suits_gpu};
