#include "runtime/card/screen.h"

#include "base/numbers.h"

#include <float.h>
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

static bool is_moderate(be_type type, double size)
{
    return size >= 1 / limit_of(type) && size <= limit_of(type);
}

static bool is_moderate_triangle(const be_call *call)
{
    double largest = 0;
    for (int64_t j = 0; j < call->n; j++) {
        const int64_t column = j * call->leading[0];
        const bool is_upper = call->uplo == 'U';
        /* The diagonal's imaginary part is not referenced. */
        const double sizes[] = {
            largest_element(call->type, call->matrices[0], column + (is_upper ? 0 : j + 1),
                            is_upper ? j : call->n - j - 1),
            largest_of(
                be_is_double(call->type),
                (const char *)call->matrices[0] + (column + j) * be_element_bytes(call->type), 1)};
        if (isnan(sizes[0] + sizes[1]))
            return false;
        largest = fmax(largest, fmax(sizes[0], sizes[1]));
    }
    return is_moderate(call->type, largest);
}

bool be_has_plain_input(const be_call *call)
{
    const be_family family = call->family;
    const bool divides = family == BE_GETRI || family == BE_GETRS || family == BE_POTRS ||
                         (family == BE_TRSM && call->diag == 'N');
    const int64_t order = divides ? be_use_of(call, 0).rows : 0;
    for (int64_t j = 0; j < order; j++)
        if (!is_moderate(call->type, largest_element(call->type, call->matrices[0],
                                                     j * (call->leading[0] + 1), 1)))
            return false;
    return !call->jobz || is_moderate_triangle(call);
}

bool be_is_factorisation(be_family family)
{
    return family == BE_GETRF || family == BE_GESV || family == BE_POTRF || family == BE_POSV ||
           family == BE_GEQRF;
}

bool be_is_tame(be_type type, const void *elements, int64_t count)
{
    return largest_element(type, elements, 0, count) <= limit_of(type);
}

bool be_has_plain_diagonal(const be_call *call, const void *diagonal, int64_t count)
{
    double least = INFINITY;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = largest_element(call->type, diagonal, i, 1);
        if (!is_moderate(call->type, size))
            return false;
        least = fmin(least, size);
        largest = fmax(largest, size);
    }
    /* A pivot that small may be what rounding has left of a zero. */
    const double noise =
        8 * sqrt((double)count) * (be_is_double(call->type) ? DBL_EPSILON : FLT_EPSILON);
    const double ratio = least / largest;
    return call->family == BE_GEQRF || (call->uplo ? ratio * ratio : ratio) > noise;
}
