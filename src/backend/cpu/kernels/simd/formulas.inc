/* Every be_formula in the type `real`. The C library's tanh and exp would not be vectorised. */

/* exp(y) = *power (1 + the value returned), for y <= 0. Below LEAST_EXPONENT the power is 0. */
BE_ALWAYS_INLINE real IN_TYPE(split_exp)(real y, real *power)
{
    /* Adding this rounds to a whole number, which then stands in the lowest bits. */
    const real shifter = (real)(3 * (INT64_C(1) << (MANTISSA_BITS - 1)));
    const real one = 1;
    const real held = y < LEAST_EXPONENT ? LEAST_EXPONENT : y;
    const real shifted = held * (real)M_LOG2E + shifter;
    const real whole = shifted - shifter;
    /* log 2 in two parts, of which the first times `whole` is exact. */
    const real rest =
        held - whole * (real)0.693145751953125 - whole * (real)1.4286068203094172321e-6;
    real sum = (real)inverse_factorials[TAYLOR_DEGREE];
    BE_UNROLLED
    for (int degree = TAYLOR_DEGREE - 1; degree >= 2; degree--)
        sum = sum * rest + (real)inverse_factorials[degree];
    real_bits bits;
    real_bits bits_of_one;
    real scale;
    memcpy(&bits, &shifted, sizeof bits);
    memcpy(&bits_of_one, &one, sizeof bits);
    bits = (bits << MANTISSA_BITS) + bits_of_one;
    memcpy(&scale, &bits, sizeof bits);
    *power = y < LEAST_EXPONENT ? 0 : scale;
    return rest + rest * rest * sum;
}

BE_ALWAYS_INLINE real IN_TYPE(tanh_of)(real x)
{
    real power;
    const real excess = IN_TYPE(split_exp)(-2 * fabs(x), &power);
    const real less_one = power * excess + (power - 1);
    return copysign(less_one / (less_one + 2), x);
}

BE_ALWAYS_INLINE real IN_TYPE(sigmoid_of)(real x)
{
    real power;
    const real excess = IN_TYPE(split_exp)(-fabs(x), &power);
    const real small = power * excess + power;
    return (x >= 0 ? 1 : small) / (1 + small);
}

#define X ((const real *)x)[i]
#define Y ((const real *)y)[i]
#define Z ((const real *)z)[i]
#define DEFINE_LOOP(name, formula)                                                                 \
    static void IN_TYPE(name)(int64_t count, void *result, const void *x, const void *y,           \
                              const void *z, double first_factor, double second_factor)            \
    {                                                                                              \
        const real alpha = (real)first_factor;                                                     \
        const real beta = (real)second_factor;                                                     \
        (void)x, (void)y, (void)z, (void)alpha, (void)beta;                                        \
        BE_INDEPENDENT for (int64_t i = 0; i < count; i++)((real *)result)[i] = (formula);         \
    }

DEFINE_LOOP(fill, alpha)
DEFINE_LOOP(scale, (alpha * X))
DEFINE_LOOP(add, (alpha * X + beta * Y))
DEFINE_LOOP(times, (alpha * X * Y))
DEFINE_LOOP(over, (X / Y))
DEFINE_LOOP(times_plus, (alpha * X * Y + beta * Z))
DEFINE_LOOP(times_over, (X * Y / Z))
DEFINE_LOOP(tanh_loop, IN_TYPE(tanh_of)(X))
DEFINE_LOOP(sigmoid, IN_TYPE(sigmoid_of)(X))

static be_formula_loop *const IN_TYPE(formulas)[BE_FORMULA_COUNT] = {
    [BE_FILL] = IN_TYPE(fill),
    [BE_SCALE] = IN_TYPE(scale),
    [BE_ADD] = IN_TYPE(add),
    [BE_TIMES] = IN_TYPE(times),
    [BE_OVER] = IN_TYPE(over),
    [BE_TIMES_PLUS] = IN_TYPE(times_plus),
    [BE_TIMES_OVER] = IN_TYPE(times_over),
    [BE_TANH] = IN_TYPE(tanh_loop),
    [BE_SIGMOID] = IN_TYPE(sigmoid)};

#undef X
#undef Y
#undef Z
#undef DEFINE_LOOP
#undef real
#undef real_bits
#undef IN_TYPE
#undef MANTISSA_BITS
#undef TAYLOR_DEGREE
#undef LEAST_EXPONENT
