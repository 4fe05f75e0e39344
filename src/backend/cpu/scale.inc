/* target = source + beta target, over `reals` values of type REAL. A NULL source counts as zero. */
static void NAME(REAL *restrict target, const REAL *restrict source, int64_t reals,
                 const REAL *beta, bool is_complex)
{
    const REAL x = beta[0];
    const REAL y = is_complex ? beta[1] : 0;
    if (y == 0) {
        for (int64_t i = 0; i < reals; i++)
            target[i] = source ? source[i] + x * target[i] : x * target[i];
        return;
    }
    for (int64_t i = 0; i < reals; i += 2) {
        const REAL real = x * target[i] - y * target[i + 1];
        const REAL imaginary = x * target[i + 1] + y * target[i];
        target[i] = source ? source[i] + real : real;
        target[i + 1] = source ? source[i + 1] + imaginary : imaginary;
    }
}

#undef NAME
#undef REAL
