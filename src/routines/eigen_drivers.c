/* The other drivers of the Hermitian eigenproblem, and those of A x = lambda B x with a definite B.
 * On the GPU each finds all the eigenvalues by syevd, and keeps those that were asked for. */
#include "routines/eigen.h"
#include "routines/method.h"

#include "base/numbers.h"

#include <math.h>

static bool is_generalised(const be_call *call)
{
    return be_operand_kind(call, (int)(&call->b - call->operands)) != 0;
}

/* -1 if the range is not valid. */
static int64_t most_values(const be_call *call)
{
    if (call->range == 'V')
        return be_given_real(call, call->given.vl) < be_given_real(call, call->given.vu) ? call->n
                                                                                         : -1;
    if (call->range != 'I')
        return call->n;
    const int64_t first = be_given_integer(call, call->given.il);
    const int64_t last = be_given_integer(call, call->given.iu);
    const bool is_valid = first >= 1 && first <= be_max(1, call->n) &&
                          last >= be_min(first, call->n) && last <= call->n;
    return is_valid ? last - first + 1 : -1;
}

/* Without a range, the vectors take A's place. */
static bool describe_problem(be_call *call)
{
    const bool has_vectors = call->jobz == 'V';
    const int64_t count = most_values(call);
    be_use(call, &call->a, call->n, call->n, be_triangle_of(call),
           has_vectors && !call->range ? BE_WHOLE : BE_NO_PART);
    be_use(call, &call->w, be_max(count, 0), 1, BE_NO_PART, BE_WHOLE);
    if (call->range)
        be_use(call, &call->found, 1, 1, BE_NO_PART, BE_WHOLE);
    if (call->range && has_vectors)
        be_use(call, &call->z, call->n, call->w.rows, BE_NO_PART, BE_WHOLE);
    if (is_generalised(call))
        be_use(call, &call->b, call->n, call->n, be_triangle_of(call), be_triangle_of(call));
    const int64_t itype = is_generalised(call) ? be_given_integer(call, call->given.itype) : 1;
    return (has_vectors || call->jobz == 'N') && count >= 0 && itype >= 1 && itype <= 3;
}

static bool holds(int64_t length, int64_t n, int64_t multiple, int64_t less)
{
    return (double)length >= fmax(1, (double)multiple * (double)n - (double)less);
}

static bool describe_syev(be_call *call)
{
    return describe_problem(call) &&
           holds(call->lwork, call->n, be_is_complex(call->type) ? 2 : 3, 1);
}

static bool describe_sygvd(be_call *call)
{
    return describe_problem(call) && be_has_syevd_workspace(call);
}

static bool describe_syevx(be_call *call)
{
    const bool is_valid = describe_problem(call);
    if (call->jobz == 'V')
        be_use(call, &call->ifail, call->w.rows, 1, BE_NO_PART, BE_WHOLE);
    return is_valid && holds(call->lwork, call->n, be_is_complex(call->type) ? 2 : 8, 0);
}

/* LAPACK gives the supports only with all the vectors, and programs pass no room for them
 * otherwise.
 */
static bool describe_syevr(be_call *call)
{
    const bool is_complex = be_is_complex(call->type);
    const bool is_valid = describe_problem(call);
    if (call->jobz == 'V' && call->range != 'V' && call->w.rows == call->n)
        be_use(call, &call->isuppz, 2 * be_min(call->n, INT32_MAX), 1, BE_NO_PART, BE_WHOLE);
    return is_valid && holds(call->lwork, call->n, is_complex ? 2 : 26, 0) &&
           holds(call->liwork, call->n, 10, 0) &&
           (!is_complex || holds(call->lrwork, call->n, 24, 0));
}

/* A CPU spares itself most of the work on vectors that are not wanted. */
static be_cost cost(const be_call *call)
{
    const double n = (double)call->n;
    const double share = call->jobz == 'V' ? (double)call->w.rows / n : 0;
    be_cost total = be_syevd_cost(call);
    if (call->jobz == 'V')
        total.cpu_efficiency /= 0.7 + 0.3 * share;
    /* Relatively robust representations are scalar work. */
    if (call->routine == BE_SYEVR || call->routine == BE_HEEVR)
        total.cpu_seconds += 0.12e-6 * share * n * n;
    const be_cost reduction = {(4.0 / 3 + share) * n * n * n, 0.75, 1, .launches = 47};
    return is_generalised(call) ? be_add_costs(total, reduction) : total;
}

/* These turn their vectors by one rotation after another, on one core. */
static be_cost rotating_cost(const be_call *call)
{
    be_cost total = cost(call);
    if (call->jobz == 'V' && call->w.rows == call->n && call->range != 'V')
        total.cpu_seconds += 0.92e-9 * pow((double)call->n, 3) * be_scalar_slowness(call->type);
    return total;
}

static be_factor hermitian_half(const be_checker *checker, be_block matrix)
{
    const be_factor half = be_triangle_in(checker, matrix);
    return (be_factor){matrix, half.parts ^ BE_PART_DIAGONAL ^ BE_PART_REAL_DIAGONAL};
}

/* B's factor is stored as L or as L'. This is the letter that makes it the one or the other. */
static char letter_for_l(const be_call *call, bool is_adjoint)
{
    return (call->uplo == 'U') != is_adjoint ? 'C' : 'N';
}

static void multiply_by_l(be_checker *checker, bool is_adjoint, be_block c)
{
    const be_call *call = checker->call;
    be_queue_step(checker,
                  (be_call){BE_TRMM, .side = 'L', .uplo = call->uplo,
                            .trans = letter_for_l(call, is_adjoint), .diag = 'N', .m = c.rows,
                            .n = c.columns, .alpha = {1}, .operands = {call->b, c}});
}

static void divide_by_l(be_checker *checker, bool is_adjoint, be_block c)
{
    be_solve_triangle(checker, be_triangle_in(checker, checker->call->b),
                      letter_for_l(checker->call, is_adjoint), c);
}

/* With B = L L', C becomes inverse(L) C inverse(L)', or for the other types L' C L. */
static void reduce(be_checker *checker, int64_t itype, be_block c)
{
    const be_call *call = checker->call;
    const int64_t used = checker->used;
    be_screen(checker, hermitian_half(checker, call->b));
    be_checked_step(checker, (be_call){BE_POTRF, .uplo = call->uplo, .n = call->n, .a = call->b});
    (itype == 1 ? divide_by_l : multiply_by_l)(checker, itype != 1, c);
    const be_block other = be_copy_of(checker, be_adjoint(be_whole(c)));
    (itype == 1 ? divide_by_l : multiply_by_l)(checker, itype != 1, other);
    be_combine(checker, c, 0.5, be_whole(other), 0);
    be_combine(checker, c, 0.5, be_adjoint(be_whole(other)), 1);
    be_screen(checker, be_whole(c));
    checker->used = used;
}

typedef struct {
    int64_t first, count;
} span;

/* Declines the problem if rounding could carry a value across the bound. */
static int64_t count_up_to(be_checker *checker, const double *values, double bound, double norm)
{
    const be_call *call = checker->call;
    const double doubt = (8 + sqrt((double)call->n)) * be_epsilon(call->type) * norm;
    int64_t count = 0;
    for (int64_t i = 0; i < call->n; i++) {
        be_decline_if(checker, fabs(values[i] - bound) <= doubt);
        count += values[i] <= bound;
    }
    return count;
}

/* An abstol below the rounding of A's norm asks for small eigenvalues to be accurate in themselves,
 * which syevd's are not. */
static span select_values(be_checker *checker, const double *values)
{
    const be_call *call = checker->call;
    const double epsilon = be_epsilon(call->type);
    const double norm = fmax(fabs(values[0]), fabs(values[call->n - 1]));
    span wanted = {call->range == 'I' ? be_given_integer(call, call->given.il) - 1 : 0,
                   call->w.rows};
    if (call->range == 'V' && be_goes_on(checker)) {
        wanted.first = count_up_to(checker, values, be_given_real(call, call->given.vl), norm);
        wanted.count =
            count_up_to(checker, values, be_given_real(call, call->given.vu), norm) - wanted.first;
    }
    const double abstol = call->range ? be_given_real(call, call->given.abstol) : 0;
    for (int64_t i = 0; abstol > 0 && abstol < epsilon * norm && i < wanted.count; i++)
        be_decline_if(checker, fabs(values[wanted.first + i]) < sqrt(epsilon) * norm);
    return wanted;
}

/* The support of each vector is all of it, and none has failed to converge. */
static void put_arrays(const be_checker *checker, const double *values, int64_t count)
{
    be_call *results = be_results(checker);
    const bool has_supports = results->isuppz.rows > results->n;
    results->w.rows = count;
    for (int64_t i = 0; i < count; i++)
        be_put_real(checker, results->w, i, values[i]);
    if (!results->range)
        return;
    be_put_integer(results->found, 0, count);
    results->z.columns = be_min(results->z.columns, count);
    if (!has_supports)
        results->ifail.rows = be_min(results->ifail.rows, count);
    for (int64_t i = 0; i < results->isuppz.rows; i++)
        be_put_integer(results->isuppz, i, !has_supports ? 0 : i % 2 ? results->n : 1);
}

static void diagonalise(be_checker *checker)
{
    const be_call *call = checker->call;
    const int64_t n = call->n;
    const int64_t itype = is_generalised(call) ? be_given_integer(call, call->given.itype) : 0;
    const be_factor half = hermitian_half(checker, call->a);
    const be_block c = be_copy_of(checker, half);
    const be_block w = be_take_matrix(checker, n, 1);
    double *values = be_take_host_vector(checker);
    be_assign(checker, c,
              be_adjoint((be_factor){call->a, half.parts ^ BE_PART_REAL_DIAGONAL ^ BE_REST_STAYS}));
    be_screen(checker, be_whole(c));
    if (itype)
        reduce(checker, itype, c);
    be_checked_step(checker, (be_call){be_is_complex(call->type) ? BE_HEEVD : BE_SYEVD,
                                       .jobz = call->jobz, .uplo = 'L', .n = n, .a = c, .w = w});
    be_download_reals(checker, values, w);
    const span wanted = select_values(checker, values);
    put_arrays(checker, values + wanted.first, wanted.count);
    if (call->jobz == 'N' || wanted.count == 0)
        return;
    const be_block z = be_within(checker, call->range ? call->z : call->a, 0, 0, n, wanted.count);
    be_assign(checker, z, be_whole(be_within(checker, c, 0, wanted.first, n, wanted.count)));
    if (itype)
        (itype == 3 ? multiply_by_l : divide_by_l)(checker, itype != 3, z);
}

const be_family be_syev_family = {describe_syev, rotating_cost, .method = diagonalise,
                                  .needs_solver = true};
const be_family be_syevx_family = {describe_syevx, rotating_cost, .method = diagonalise,
                                   .needs_solver = true};
const be_family be_syevr_family = {describe_syevr, cost, .method = diagonalise,
                                   .needs_solver = true};
const be_family be_sygvd_family = {describe_sygvd, cost, .method = diagonalise,
                                   .needs_solver = true};
