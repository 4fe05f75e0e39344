#include "dqmc/kernels/cpu/sweep_loops.h"

#include "dqmc/kernels/sweep.h"

#define BE_KERNEL_DOUBLE 1
#include "backend/cpu/vector.h"

/* The numbers in a vector. */
enum { WIDTH = LANES / BE_PARTS };

BE_ALWAYS_INLINE vector load_numbers(const be_number *source)
{
    return load((const double *)source);
}

BE_ALWAYS_INLINE void store_numbers(be_number *target, vector numbers)
{
    store((double *)target, numbers);
}

BE_ALWAYS_INLINE vector times_i(vector numbers)
{
    return swap_parts(numbers) * alternate(-1, 1);
}

BE_ALWAYS_INLINE vector times(vector numbers, be_number factor)
{
    const vector product = numbers * be_real(factor);
    return BE_PARTS == 1 ? product : product + times_i(numbers) * be_imaginary(factor);
}

BE_ALWAYS_INLINE vector times_each(vector numbers, vector factors)
{
    if (BE_PARTS == 1)
        return numbers * factors;
    vector reals = factors;
    vector imaginaries = factors;
    foreach (i, LANES) {
        reals[i] = factors[i & ~1];
        imaginaries[i] = factors[i | 1];
    }
    return numbers * reals + times_i(numbers) * imaginaries;
}

BE_ALWAYS_INLINE void flip_padded(be_number *square, int64_t leading, int64_t size, int64_t site,
                                  be_number change, be_number ratio)
{
    const be_number inverse = 1 / ratio;
    be_number *own = square + site * leading;
    be_number row[BE_MOST_DECIDED];
    vector column[BE_MOST_DECIDED / WIDTH];
    vector column_times_i[BE_MOST_DECIDED / WIDTH];
    memset(column, 0, (size_t)leading * sizeof(be_number));
    memset(column_times_i, 0, (size_t)leading * sizeof(be_number));
    for (int64_t i = 0; i < leading / WIDTH; i++) {
        column[i] = times(load_numbers(own + i * WIDTH), inverse);
        column_times_i[i] = times_i(column[i]);
    }
    for (int64_t j = 0; j < size; j++) {
        be_number *target = square + j * leading;
        row[j] = target[site];
        const be_number entry = row[j] * change;
#pragma GCC unroll 8
        for (int64_t i = 0; i < leading / WIDTH; i++) {
            vector sum = multiply_add(column[i], broadcast(be_real(entry)),
                                      load_numbers(target + i * WIDTH));
            if (BE_PARTS == 2)
                sum = multiply_add(column_times_i[i], broadcast(be_imaginary(entry)), sum);
            store_numbers(target + i * WIDTH, sum);
        }
    }
    for (int64_t j = 0; j < size; j++)
        square[site + j * leading] = row[j] * ((1 + change) * inverse);
    for (int64_t i = 0; i < leading / WIDTH; i++)
        store_numbers(own + i * WIDTH, column[i]);
}

static void flip(be_number *square, int64_t leading, int64_t size, int64_t site, be_number change,
                 be_number ratio)
{
    if (leading == 8)
        flip_padded(square, 8, size, site, change, ratio);
    else if (leading == 16)
        flip_padded(square, 16, size, site, change, ratio);
    else
        flip_padded(square, leading, size, site, change, ratio);
}

static void scale_rows(be_number *r, int64_t ldr, const be_number *a, int64_t lda, int64_t rows,
                       int64_t columns, const be_number *by_row)
{
    for (int64_t j = 0; j < columns; j++, r += ldr, a += lda) {
        int64_t i = 0;
        for (; i + WIDTH <= rows; i += WIDTH)
            store_numbers(r + i, times_each(load_numbers(a + i), load_numbers(by_row + i)));
        for (; i < rows; i++)
            r[i] = a[i] * by_row[i];
    }
}

static void scale_columns(be_number *r, int64_t ldr, const be_number *a, int64_t lda, int64_t rows,
                          int64_t columns, const be_number *by_column)
{
    for (int64_t j = 0; j < columns; j++, r += ldr, a += lda) {
        const be_number factor = by_column[j];
        int64_t i = 0;
        for (; i + WIDTH <= rows; i += WIDTH)
            store_numbers(r + i, times(load_numbers(a + i), factor));
        for (; i < rows; i++)
            r[i] = a[i] * factor;
    }
}

static int64_t renew(double *g, const double *p, int64_t count)
{
    int64_t largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        const union {
            double value;
            int64_t bits;
        } change = {g[i] + p[i]};
        const int64_t size = change.bits & INT64_MAX;
        largest = size > largest ? size : largest;
        g[i] = -p[i];
    }
    return largest;
}

const be_sweep_loops BE_IN_THIS_SIMD(BE_TYPED(be_sweep_loops)) = {flip, scale_rows, scale_columns,
                                                                  renew};
