/* The scalar of the simulator's kernels. Each of their files is compiled twice, and the second time
 * with BE_COMPLEX. C and CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_NUMBER_H
#define BE_DQMC_KERNELS_NUMBER_H

#include "routines/order.h"

#include <math.h>

#ifndef BE_COMPLEX

typedef double be_number;

/* The name of what exists for each scalar, and that name as a literal. */
#define BE_TYPED(name) name
#define BE_TYPED_TEXT(name) name

/* The doubles in a number. */
enum { BE_PARTS = 1 };

BE_ON_BOTH be_number be_number_of(double real, double imaginary)
{
    (void)imaginary;
    return real;
}

BE_ON_BOTH double be_real(be_number value)
{
    return value;
}

BE_ON_BOTH double be_imaginary(be_number value)
{
    (void)value;
    return 0;
}

BE_ON_BOTH double be_size(be_number value)
{
    return fabs(value);
}

/* value / |value| */
BE_ON_BOTH be_number be_phase(be_number value)
{
    return value < 0 ? -1 : 1;
}

#else

#define BE_TYPED(name) name##_complex
#define BE_TYPED_TEXT(name) name "_complex"

enum { BE_PARTS = 2 };

#ifdef __CUDACC__
#include "backend/kernels/complex.cuh"
typedef be_complex be_number;
#define BE_MAKE_NUMBER be_complex
#define BE_PART_OF(value, member, function) (value).member
#else
#include <complex.h>
typedef double complex be_number;
#define BE_MAKE_NUMBER __builtin_complex
#define BE_PART_OF(value, member, function) function(value)
#endif

BE_ON_BOTH be_number be_number_of(double real, double imaginary)
{
    return BE_MAKE_NUMBER(real, imaginary);
}

BE_ON_BOTH double be_real(be_number value)
{
    return BE_PART_OF(value, re, creal);
}

BE_ON_BOTH double be_imaginary(be_number value)
{
    return BE_PART_OF(value, im, cimag);
}

BE_ON_BOTH double be_size(be_number value)
{
    return sqrt(be_real(value) * be_real(value) + be_imaginary(value) * be_imaginary(value));
}

BE_ON_BOTH be_number be_phase(be_number value)
{
    return be_size(value) == 0 ? be_number_of(1, 0) : value / be_size(value);
}

#endif

/* Expands the arguments first, for a macro that pastes them. */
#define BE_APPLY(macro, ...) macro(__VA_ARGS__)

#endif
