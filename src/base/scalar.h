#ifndef BE_BASE_SCALAR_H
#define BE_BASE_SCALAR_H

#include <breakeven/types.h>

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Those that BLAS has. */
#define BE_TYPE_COUNT (BE_COMPLEX_DOUBLE + 1)

/* Room for one element of any type, real part first. */
typedef union {
    float floats[2];
    double doubles[2];
} be_scalar;

static inline bool be_is_complex(be_type type)
{
    return type == BE_COMPLEX_FLOAT || type == BE_COMPLEX_DOUBLE;
}

static inline bool be_is_double(be_type type)
{
    return type == BE_DOUBLE || type == BE_COMPLEX_DOUBLE;
}

static inline be_type be_real_type(be_type type)
{
    return be_is_double(type) ? BE_DOUBLE : BE_FLOAT;
}

static inline int64_t be_element_bytes(be_type type)
{
    return INT64_C(4) << (be_is_double(type) + be_is_complex(type));
}

static inline be_scalar be_scalar_make(be_type type, double real, double imaginary)
{
    if (be_is_double(type))
        return (be_scalar){.doubles = {real, imaginary}};
    return (be_scalar){.floats = {(float)real, (float)imaginary}};
}

/* The rest of it is zeros. */
static inline be_scalar be_read_scalar(be_type type, const void *value)
{
    be_scalar scalar = {.doubles = {0, 0}};
    if (type == BE_FLOAT)
        memcpy(&scalar, value, sizeof(float));
    else if (type == BE_COMPLEX_DOUBLE)
        memcpy(&scalar, value, sizeof scalar);
    else
        memcpy(&scalar, value, sizeof(double));
    return scalar;
}

/* Element `index` of an array. */
static inline double _Complex be_value_at(be_type type, const void *elements, int64_t index)
{
    const be_scalar value =
        be_read_scalar(type, (const char *)elements + index * be_element_bytes(type));
    const double parts[] = {be_is_double(type) ? value.doubles[0] : value.floats[0],
                            be_is_double(type) ? value.doubles[1] : value.floats[1]};
    double _Complex number;
    memcpy(&number, parts, sizeof number);
    return number;
}

/* By its bits, which raises no floating-point flag. */
static inline bool be_is_zero(be_type type, const void *value)
{
    const be_scalar scalar = be_read_scalar(type, value);
    uint64_t bits[2];
    memcpy(bits, &scalar, sizeof bits);
    return be_is_double(type) ? (bits[0] | bits[1]) << 1 == 0 : (bits[0] & 0x7fffffff7fffffff) == 0;
}

/* Whether the element at `value` is the real number `real`. */
bool be_scalar_is(be_type type, const void *value, double real);

/* Fills `count` elements with numbers in [-0.5, 0.5) that depend on `seed` alone. */
void be_fill_random(be_type type, void *elements, int64_t count, uint64_t seed);

#endif
