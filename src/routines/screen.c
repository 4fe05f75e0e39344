#include "routines/screen.h"

#include "base/numbers.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* The largest size among `count` real numbers, or NaN. Sizes order as their bits do, with NaN on
 * top. */
static double largest_of(bool is_double, const void *numbers, int64_t count)
{
    uint64_t wide = 0;
    uint32_t narrow = 0;
    for (int64_t i = 0; is_double && i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, (const double *)numbers + i, sizeof bits);
        wide = (bits & INT64_MAX) > wide ? bits & INT64_MAX : wide;
    }
    for (int64_t i = 0; !is_double && i < count; i++) {
        uint32_t bits = 0;
        memcpy(&bits, (const float *)numbers + i, sizeof bits);
        narrow = (bits & INT32_MAX) > narrow ? bits & INT32_MAX : narrow;
    }
    be_scalar size = {.doubles = {0, 0}};
    memcpy(&size, is_double ? (void *)&wide : &narrow, is_double ? sizeof wide : sizeof narrow);
    return is_double ? size.doubles[0] : size.floats[0];
}

static double largest_element(be_type type, const void *elements, int64_t first, int64_t count)
{
    return largest_of(be_is_double(type), (const char *)elements + first * be_element_bytes(type),
                      count * (1 + be_is_complex(type)));
}

/* Between this and its inverse, sums of squares neither overflow nor lose digits. */
static double limit_of(be_type type)
{
    return be_is_double(type) ? 0x1p450 : 0x1p48;
}

bool be_is_moderate(be_type type, double size)
{
    return size >= 1 / limit_of(type) && size <= limit_of(type);
}

bool be_has_moderate_triangle(const be_call *call)
{
    double largest = 0;
    for (int64_t j = 0; j < call->n; j++) {
        const int64_t column = j * call->a.column_step;
        const bool is_upper = call->uplo == 'U';
        /* The diagonal's imaginary part is not referenced. */
        const double sizes[] = {
            largest_element(call->type, call->a.elements, column + (is_upper ? 0 : j + 1),
                            is_upper ? j : call->n - j - 1),
            largest_of(be_is_double(call->type),
                       (const char *)call->a.elements + (column + j) * be_element_bytes(call->type),
                       1)};
        if (isnan(sizes[0] + sizes[1]))
            return false;
        largest = fmax(largest, fmax(sizes[0], sizes[1]));
    }
    return be_is_moderate(call->type, largest);
}

bool be_has_moderate_diagonal(const be_call *call)
{
    for (int64_t j = 0; j < call->a.rows; j++)
        if (!be_is_moderate(call->type, largest_element(call->type, call->a.elements,
                                                        j * (call->a.column_step + 1), 1)))
            return false;
    return true;
}

/* A triangle stands for a Hermitian matrix, whose columns are as large as its rows. */
bool be_is_dense_and_even(const be_call *call, double *sizes)
{
    const double widest_ratio = 100;
    const be_block a = call->a;
    const be_matrix_part part = call->read[0];
    double least = INFINITY;
    double largest = 0;
    bool is_dense = false;
    memset(sizes, 0, (size_t)a.rows * sizeof *sizes);
    for (int64_t j = 0; j < a.columns; j++) {
        const int64_t end = part == BE_UPPER_PART ? j + 1 : a.rows;
        double column = 0;
        for (int64_t i = part == BE_LOWER_PART ? j : 0; i < end; i++) {
            const double complex value = be_value_at(call->type, a.elements, i + j * a.column_step);
            const double size =
                fabs(creal(value)) + (i == j && part != BE_WHOLE ? 0 : fabs(cimag(value)));
            if (isnan(size))
                return false;
            is_dense |= size > 0 && (i > j + 1 || j > i + 1);
            sizes[i] = size > sizes[i] ? size : sizes[i];
            column = size > column ? size : column;
        }
        if (part == BE_WHOLE)
            least = fmin(least, column);
        else
            sizes[j] = fmax(sizes[j], column);
        largest = fmax(largest, column);
    }
    for (int64_t i = 0; i < a.rows; i++)
        least = fmin(least, sizes[i]);
    return is_dense && be_is_moderate(call->type, largest) && widest_ratio * least >= largest;
}

bool be_is_tame(be_type type, const void *elements, int64_t count)
{
    return largest_element(type, elements, 0, count) <= limit_of(type);
}

double be_ratio_of_extremes(be_type type, const void *elements, int64_t count)
{
    double least = INFINITY;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = largest_element(type, elements, i, 1);
        if (!be_is_moderate(type, size))
            return NAN;
        least = fmin(least, size);
        largest = fmax(largest, size);
    }
    return least / largest;
}

bool be_may_be_singular(be_type type, double ratio, int64_t order)
{
    return !(ratio > 8 * sqrt((double)order) * be_epsilon(type));
}
