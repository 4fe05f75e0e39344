/* The plain reference for the kernels of backend/kernels/probe.h. */
#include "routines/probe.h"
#include "backend/cpu/kernels/kernels.h"

#include <complex.h>
#include <math.h>

static double complex element_of(be_type type, be_block a, int parts, int64_t i, int64_t j)
{
    const int diagonal = BE_PART_DIAGONAL | BE_PART_REAL_DIAGONAL;
    if (!(parts & (i > j ? BE_PART_BELOW : i < j ? BE_PART_ABOVE : diagonal)))
        return i == j && parts & BE_PART_ONES;
    const double complex value = be_value_at(type, a.elements, i * a.row_step + j * a.column_step);
    if (i == j && parts & BE_PART_REAL_DIAGONAL)
        return creal(value);
    return parts & BE_PART_CONJUGATED ? conj(value) : value;
}

static double complex value_of(be_block probe, int64_t i)
{
    return __builtin_complex(BE_AT(double, probe, 0, i, BE_PROBE_REAL),
                             BE_AT(double, probe, 0, i, BE_PROBE_IMAGINARY));
}

static double size_of(be_block probe, int64_t i)
{
    return BE_AT(double, probe, 0, i, BE_PROBE_SIZE);
}

static void set(be_block probe, int64_t i, double complex value, double size)
{
    BE_AT(double, probe, 0, i, BE_PROBE_REAL) = creal(value);
    BE_AT(double, probe, 0, i, BE_PROBE_IMAGINARY) = cimag(value);
    BE_AT(double, probe, 0, i, BE_PROBE_SIZE) = size;
}

be_status be_cpu_probe_random(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t i = 0; i < call->operands[0].rows; i++)
        set(call->operands[0], i,
            __builtin_complex(be_probe_number(2 * i), be_probe_number(2 * i + 1)), 1);
    return BE_OK;
}

be_status be_cpu_probe_product(const be_call *call, be_error *error)
{
    (void)error;
    const be_block y = call->operands[0];
    const be_block a = call->operands[1];
    const be_block x = call->operands[2];
    const bool adds = call->beta[0] != 0;
    for (int64_t i = 0; i < a.rows; i++) {
        double complex sum = 0;
        double total = 0;
        double largest = 0;
        const int64_t end = call->options & BE_PART_ABOVE || i >= a.columns ? a.columns : i + 1;
        for (int64_t j = call->options & BE_PART_BELOW ? 0 : i; j < end; j++) {
            const double complex element = element_of(call->type, a, call->options, i, j);
            const double size = (fabs(creal(element)) + fabs(cimag(element))) * size_of(x, j);
            sum += element * value_of(x, j);
            total += size;
            largest = size > largest ? size : largest;
        }
        set(y, i, call->alpha[0] * sum + (adds ? value_of(y, i) : 0),
            sqrt(total) * sqrt(largest) + (adds ? size_of(y, i) : 0));
    }
    return BE_OK;
}

be_status be_cpu_probe_squares(const be_call *call, be_error *error)
{
    (void)error;
    const be_block a = call->operands[1];
    for (int64_t i = 0; i < a.rows; i++) {
        double total = 0;
        double largest = 0;
        for (int64_t j = 0; j < a.columns; j++) {
            const double complex element = element_of(call->type, a, call->options, i, j);
            const double square = creal(element * conj(element));
            total += square;
            largest = square > largest ? square : largest;
        }
        set(call->operands[0], i, total, largest);
    }
    return BE_OK;
}

be_status be_cpu_probe_reflect(const be_call *call, be_error *error)
{
    (void)error;
    const int parts = BE_PART_BELOW | BE_PART_ONES;
    const be_block y = call->operands[0];
    const be_block v = call->operands[1];
    for (int64_t j = 0; j < v.columns; j++) {
        double complex step = 0;
        for (int64_t i = j; i < v.rows; i++)
            step += conj(element_of(call->type, v, parts, i, j)) * value_of(y, i);
        step *= conj(be_value_at(call->type, call->operands[2].elements, j));
        for (int64_t i = j; i < v.rows; i++)
            set(y, i, value_of(y, i) - step * element_of(call->type, v, parts, i, j),
                size_of(y, i));
    }
    return BE_OK;
}
