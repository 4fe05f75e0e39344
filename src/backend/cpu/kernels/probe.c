/* The kernels of routines/probe.h, for checks in host memory. */
#include "routines/probe.h"
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"

#include <complex.h>
#include <math.h>

BE_ALWAYS_INLINE double complex element_of(be_type type, be_block a, int parts, int64_t i,
                                           int64_t j)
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

/* So many rows at a time use whole cache lines, whichever way A is stored. */
enum { BAND = 8 };

typedef struct {
    double real[BAND], imaginary[BAND], total[BAND], largest[BAND];
} band_sums;

BE_ALWAYS_INLINE void add_column(band_sums *sums, be_type type, const be_call *call, int64_t first,
                                 int64_t rows, int64_t j, bool is_plain)
{
    const be_block a = call->operands[1];
    const double complex x = value_of(call->operands[2], j);
    const double size_of_x = size_of(call->operands[2], j);
    const double sign = is_plain && call->options & BE_PART_CONJUGATED ? -1 : 1;
    for (int64_t r = 0; r < rows; r++) {
        const int64_t i = first + r;
        if (!is_plain && i != j && !(call->options & (i > j ? BE_PART_BELOW : BE_PART_ABOVE)))
            continue;
        const double complex element =
            is_plain ? be_value_at(type, a.elements, i * a.row_step + j * a.column_step)
                     : element_of(type, a, call->options, i, j);
        double size = fabs(creal(element));
        sums->real[r] += creal(element) * creal(x);
        sums->imaginary[r] += creal(element) * cimag(x);
        if (be_is_complex(type)) {
            size += fabs(cimag(element));
            sums->real[r] -= sign * cimag(element) * cimag(x);
            sums->imaginary[r] += sign * cimag(element) * creal(x);
        }
        size *= size_of_x;
        sums->total[r] += size;
        sums->largest[r] = size > sums->largest[r] ? size : sums->largest[r];
    }
}

BE_ALWAYS_INLINE void multiply_band(be_type type, const be_call *call, int64_t first)
{
    const be_block y = call->operands[0];
    const be_block a = call->operands[1];
    const int64_t rows = be_min(BAND, a.rows - first);
    const int64_t end = call->options & BE_PART_ABOVE ? a.columns : be_min(a.columns, first + rows);
    const bool adds = call->beta[0] != 0;
    band_sums sums = {0};
    for (int64_t j = call->options & BE_PART_BELOW ? 0 : first; j < end; j++) {
        if (j < first || j >= first + rows)
            add_column(&sums, type, call, first, rows, j, true);
        else
            add_column(&sums, type, call, first, rows, j, false);
    }
    for (int64_t r = 0, i = first; r < rows; r++, i++)
        set(y, i,
            call->alpha[0] * __builtin_complex(sums.real[r], sums.imaginary[r]) +
                (adds ? value_of(y, i) : 0),
            sqrt(sums.total[r]) * sqrt(sums.largest[r]) + (adds ? size_of(y, i) : 0));
}

be_status be_cpu_probe_product(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t first = 0; first < call->operands[1].rows; first += BAND) {
        if (call->type == BE_FLOAT)
            multiply_band(BE_FLOAT, call, first);
        else if (call->type == BE_DOUBLE)
            multiply_band(BE_DOUBLE, call, first);
        else if (call->type == BE_COMPLEX_FLOAT)
            multiply_band(BE_COMPLEX_FLOAT, call, first);
        else
            multiply_band(BE_COMPLEX_DOUBLE, call, first);
    }
    return BE_OK;
}

/* The roundings in a sum of equal terms, such as a column of ones gives, do not cancel. So this sum
 * is compensated, where the GPU's is pairwise. */
be_status be_cpu_probe_squares(const be_call *call, be_error *error)
{
    (void)error;
    const be_block a = call->operands[1];
    for (int64_t i = 0; i < a.rows; i++) {
        double total = 0;
        double lost = 0;
        double largest = 0;
        for (int64_t j = 0; j < a.columns; j++) {
            const double complex element = element_of(call->type, a, call->options, i, j);
            const double square = creal(element * conj(element));
            const double sum = total + (square + lost);
            lost = isfinite(sum) ? square + lost - (sum - total) : 0;
            total = sum;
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
