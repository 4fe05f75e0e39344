#include "routines/check.h"

#include "base/numbers.h"
#include "routines/method.h"

#include <float.h>
#include <math.h>

static int64_t longest_side(const be_call *call)
{
    return be_max(call->m, be_max(call->n, call->k));
}

/* Only QR has reflectors. An m may be far larger than the other sizes. */
static int64_t device_doubles(const be_call *call)
{
    const int64_t of_m = 2;
    const int64_t of_n_or_k = 8;
    const bool reflects =
        call->routine == BE_GEQRF || call->routine == BE_ORGQR || call->routine == BE_ORMQR;
    return BE_PROBE_COLUMNS * (of_m * be_round_up(call->m, 32) +
                               of_n_or_k * be_round_up(be_max(call->n, call->k), 32)) +
           (reflects ? be_round_up(be_reflection_scratch(call->a.rows, call->tau.rows), 32) : 0);
}

int64_t be_check_device_bytes(const be_call *call)
{
    return device_doubles(call) * (int64_t)sizeof(double);
}

int64_t be_check_host_bytes(const be_call *call)
{
    return BE_PROBE_COLUMNS * longest_side(call) * (int64_t)sizeof(double);
}

be_block be_take_doubles(be_checker *checker, int64_t rows, int64_t columns)
{
    be_block block = be_packed(NULL, be_round_up(rows, 32), columns);
    const int64_t end = checker->used + block.rows * columns;
    if (checker->method ? be_has_room_for(checker, end) : end <= device_doubles(checker->call))
        block.elements = checker->device + checker->used;
    else if (checker->status == BE_OK)
        checker->status = BE_ERROR_MEMORY;
    checker->used = end;
    block.rows = rows;
    return block;
}

static void run(be_checker *checker, be_call call)
{
    call.type = checker->call->type;
    call.batch = 1;
    if (checker->status == BE_OK)
        checker->status = checker->link.run(checker->link.context, &call);
}

be_factor be_corner(be_factor factor, int64_t rows, int64_t columns)
{
    factor.block.rows = rows;
    factor.block.columns = columns;
    return factor;
}

be_factor be_conjugated(be_factor factor)
{
    factor.parts ^= BE_PART_CONJUGATED;
    return factor;
}

be_factor be_adjoint(be_factor factor)
{
    if (!(factor.parts & BE_PART_BELOW) != !(factor.parts & BE_PART_ABOVE))
        factor.parts ^= BE_PART_BELOW | BE_PART_ABOVE;
    factor.block = be_transposed(factor.block);
    return be_conjugated(factor);
}

be_probe be_random_probe(be_checker *checker, int64_t length)
{
    const be_probe y = be_take_doubles(checker, length, BE_PROBE_COLUMNS);
    run(checker, (be_call){BE_PROBE_RANDOM, .operands = {y}});
    return y;
}

be_probe be_head(be_probe x, int64_t length)
{
    x.rows = length;
    return x;
}

static void multiply(be_checker *checker, be_probe y, double alpha, be_factor a, be_probe x,
                     double beta)
{
    run(checker, (be_call){BE_PROBE_PRODUCT, .options = a.parts, .alpha = {alpha}, .beta = {beta},
                           .operands = {y, a.block, x}});
}

be_probe be_times(be_checker *checker, be_factor a, be_probe x)
{
    const be_probe y = be_take_doubles(checker, a.block.rows, BE_PROBE_COLUMNS);
    multiply(checker, y, 1, a, x, 0);
    return y;
}

be_probe be_hermitian_times(be_checker *checker, be_probe x)
{
    const int half = checker->call->uplo == 'U' ? BE_PART_ABOVE : BE_PART_BELOW;
    const be_probe y =
        be_times(checker, (be_factor){checker->call->a, half | BE_PART_REAL_DIAGONAL}, x);
    multiply(checker, y, 1, be_adjoint((be_factor){checker->call->a, half}), x, 1);
    return y;
}

void be_subtract(be_checker *checker, be_probe y, be_factor a, be_probe x)
{
    multiply(checker, y, -1, a, x, 1);
}

void be_reflect(be_checker *checker, be_factor v, be_probe x)
{
    const be_block scratch =
        be_take_doubles(checker, be_reflection_scratch(x.rows, v.block.columns), 1);
    run(checker,
        (be_call){BE_PROBE_REFLECT, .operands = {x, v.block, checker->call->tau, scratch}});
}

static void copy(be_checker *checker, bool is_upload, be_block block, int64_t element_bytes)
{
    if (checker->status == BE_OK)
        checker->status = checker->link.copy(checker->link.context, is_upload, checker->host, block,
                                             element_bytes);
}

be_elements be_fetch(be_checker *checker, be_probe x)
{
    double *host = checker->host;
    copy(checker, false, x, sizeof *host);
    return (be_elements){checker->status == BE_OK ? x.rows : 0, host + BE_PROBE_REAL * x.rows,
                         host + BE_PROBE_IMAGINARY * x.rows, host + BE_PROBE_SIZE * x.rows};
}

void be_send(be_checker *checker, be_probe x)
{
    copy(checker, true, x, sizeof *checker->host);
}

const void *be_fetch_diagonal(be_checker *checker)
{
    copy(checker, false, be_transposed(be_diagonal_of(checker->call->a)),
         be_element_bytes(checker->call->type));
    return checker->status == BE_OK ? checker->host : NULL;
}

bool be_decline_if(be_checker *checker, bool is_doubtful)
{
    if (is_doubtful && checker->status == BE_OK)
        checker->status = BE_ERROR_INPUT;
    return checker->status == BE_OK;
}

be_elements be_fetch_squares(be_checker *checker, be_factor a)
{
    const be_factor rows = be_adjoint(a);
    const be_probe y = be_take_doubles(checker, rows.block.rows, BE_PROBE_COLUMNS);
    run(checker, (be_call){BE_PROBE_SQUARES, .options = rows.parts, .operands = {y, rows.block}});
    return be_fetch(checker, y);
}

double be_frobenius_norm(be_checker *checker, be_factor a)
{
    const int64_t used = checker->used;
    const be_elements columns = be_fetch_squares(checker, a);
    double squares = 0;
    for (int64_t j = 0; j < columns.count; j++)
        squares += columns.real[j];
    checker->used = used;
    return sqrt(squares);
}

static double norm_of(be_elements x)
{
    double squares = 0;
    for (int64_t i = 0; i < x.count; i++)
        squares += x.real[i] * x.real[i] + x.imaginary[i] * x.imaginary[i];
    return sqrt(squares);
}

/* A step shrinks x by at most the order of A, so nothing underflows. */
double be_estimate_norm(be_checker *checker, be_factor a, double frobenius_norm)
{
    const int steps = 8;
    const int64_t used = checker->used;
    const be_probe x = be_random_probe(checker, a.block.columns);
    const be_probe y = be_take_doubles(checker, a.block.rows, BE_PROBE_COLUMNS);
    for (int step = 0; step < steps; step++) {
        multiply(checker, y, 1 / frobenius_norm, a, x, 0);
        multiply(checker, x, 1 / frobenius_norm, be_adjoint(a), y, 0);
    }
    checker->used = used;
    const double before = norm_of(be_fetch(checker, y));
    return norm_of(be_fetch(checker, x)) / before * frobenius_norm;
}

void be_expect(be_checker *checker, bool holds)
{
    if (!holds)
        checker->excess = INFINITY;
}

/* Roundings add up like a random walk. The bounds that always hold grow as n or faster, and in
 * single precision would let a result pass that has no digit right. */
static double tolerance_of(const be_call *call)
{
    const int64_t terms = be_max(call->m, call->n);
    return (16 + 2 * sqrt((double)terms)) * be_epsilon(call->type);
}

/* The errors of cuSOLVER's eigensolver grow faster than that. At n = 4096 a right result has left
 * 310 eps, where LAPACK leaves about 35, and LAPACK's testers allow 50 n. */
static double spectral_tolerance_of(const be_call *call)
{
    const double order = (double)be_min(call->a.rows, call->a.columns);
    return fmax(tolerance_of(call), order / 5 * be_epsilon(call->type));
}

static void judge(be_checker *checker, double error, double allowed)
{
    if (!isfinite(error) || !isfinite(allowed))
        checker->excess = INFINITY;
    else if (error > 0 && error >= checker->excess * allowed)
        checker->excess = fmax(checker->excess, error / allowed);
}

void be_expect_small(be_checker *checker, double error, double size)
{
    judge(checker, fabs(error), tolerance_of(checker->call) * size);
}

void be_expect_spectral(be_checker *checker, double error, double size)
{
    judge(checker, fabs(error), spectral_tolerance_of(checker->call) * size);
}

void be_expect_zeros(be_checker *checker, be_probe residual)
{
    const be_elements r = be_fetch(checker, residual);
    const double tolerance = tolerance_of(checker->call);
    for (int64_t i = 0; i < r.count; i++)
        judge(checker, fabs(r.real[i]) + fabs(r.imaginary[i]), tolerance * r.sizes[i]);
}

void be_expect_small_norm(be_checker *checker, be_probe residual, double size)
{
    const be_elements r = be_fetch(checker, residual);
    const double unit = fmax(size, DBL_MIN);
    double squares = 0;
    for (int64_t i = 0; i < r.count; i++) {
        const double real = r.real[i] / unit;
        const double imaginary = r.imaginary[i] / unit;
        squares += real * real + imaginary * imaginary;
    }
    be_expect_spectral(checker, sqrt(squares / (double)residual.rows) * unit, size);
}

be_probe be_expect_unitary(be_checker *checker, be_factor q, be_probe w)
{
    const be_probe half = be_times(checker, be_adjoint(q), w);
    be_subtract(checker, w, q, half);
    be_expect_small_norm(checker, w, 1);
    return half;
}
