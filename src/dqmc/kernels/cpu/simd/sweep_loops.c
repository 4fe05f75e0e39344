#include "dqmc/kernels/cpu/sweep_loops.h"

#include "dqmc/kernels/sweep.h"

#define BE_KERNEL_DOUBLE 1
#include "backend/cpu/vector.h"

BE_ALWAYS_INLINE void flip_padded(double *square, int64_t leading, int64_t size, int64_t site,
                                  double change, double ratio)
{
    const double inverse = 1 / ratio;
    double *own = square + site * leading;
    double row[BE_MOST_DECIDED];
    vector column[BE_MOST_DECIDED / LANES];
    memset(column, 0, (size_t)leading * sizeof(double));
    for (int64_t i = 0; i < leading / LANES; i++)
        column[i] = load(own + i * LANES) * inverse;
    for (int64_t j = 0; j < size; j++) {
        double *target = square + j * leading;
        row[j] = target[site];
        const vector entry = broadcast(row[j] * change);
#pragma GCC unroll 8
        for (int64_t i = 0; i < leading / LANES; i++)
            store(target + i * LANES, multiply_add(column[i], entry, load(target + i * LANES)));
    }
    for (int64_t j = 0; j < size; j++)
        square[site + j * leading] = row[j] * ((1 + change) * inverse);
    for (int64_t i = 0; i < leading / LANES; i++)
        store(own + i * LANES, column[i]);
}

static void flip(double *square, int64_t leading, int64_t size, int64_t site, double change,
                 double ratio)
{
    if (leading == 8)
        flip_padded(square, 8, size, site, change, ratio);
    else if (leading == 16)
        flip_padded(square, 16, size, site, change, ratio);
    else
        flip_padded(square, leading, size, site, change, ratio);
}

static void scale_rows(double *r, int64_t ldr, const double *a, int64_t lda, int64_t rows,
                       int64_t columns, const double *by_row)
{
    for (int64_t j = 0; j < columns; j++, r += ldr, a += lda) {
        int64_t i = 0;
        for (; i + LANES <= rows; i += LANES)
            store(r + i, load(a + i) * load(by_row + i));
        for (; i < rows; i++)
            r[i] = a[i] * by_row[i];
    }
}

static void scale_columns(double *r, int64_t ldr, const double *a, int64_t lda, int64_t rows,
                          int64_t columns, const double *by_column)
{
    for (int64_t j = 0; j < columns; j++, r += ldr, a += lda) {
        const double factor = by_column[j];
        int64_t i = 0;
        for (; i + LANES <= rows; i += LANES)
            store(r + i, load(a + i) * factor);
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

const be_sweep_loops BE_IN_THIS_SIMD(be_sweep_loops) = {flip, scale_rows, scale_columns, renew};
