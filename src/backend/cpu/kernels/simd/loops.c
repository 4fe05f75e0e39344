#include "backend/cpu/kernels/loops.h"

#include "base/numbers.h"

#include <string.h>
#include <tgmath.h>

static const double inverse_factorials[] = {1,
                                            1,
                                            1.0 / 2,
                                            1.0 / 6,
                                            1.0 / 24,
                                            1.0 / 120,
                                            1.0 / 720,
                                            1.0 / 5040,
                                            1.0 / 40320,
                                            1.0 / 362880,
                                            1.0 / 3628800,
                                            1.0 / 39916800,
                                            1.0 / 479001600,
                                            1.0 / 6227020800};

#define real float
#define real_bits uint32_t
#define IN_TYPE(name) name##_float
#define MANTISSA_BITS 23
#define TAYLOR_DEGREE 7
#define LEAST_EXPONENT (-87)
#include "backend/cpu/kernels/simd/formulas.inc"

#define real double
#define real_bits uint64_t
#define IN_TYPE(name) name##_double
#define MANTISSA_BITS 52
#define TAYLOR_DEGREE 13
#define LEAST_EXPONENT (-708)
#include "backend/cpu/kernels/simd/formulas.inc"

static double scale_and_sum(int64_t count, double *values, double factor)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++) {
        values[i] *= factor;
        sum += values[i] * values[i];
    }
    return sum;
}

const be_element_loops BE_IN_THIS_SIMD(be_element_loops) = {{formulas_float, formulas_double},
                                                            scale_and_sum};
