/* The vectorised inner loops of the sweep's kernels. */
#ifndef BE_DQMC_KERNELS_CPU_SWEEP_LOOPS_H
#define BE_DQMC_KERNELS_CPU_SWEEP_LOOPS_H

#include "backend/cpu/kernels/simd.h"
#include "dqmc/kernels/number.h"

/* A square's columns are padded with zeros to a multiple of this. */
enum { BE_SQUARE_ROWS = 8 };

typedef struct {
    /* square += change / ratio square[:, site] (square - I)[site, :] */
    void (*flip)(be_number *square, int64_t leading, int64_t size, int64_t site, be_number change,
                 be_number ratio);
    /* R = A, with each row times its entry of `by_row`, or each column times that of `by_column`.
     * R may be A. */
    void (*scale_rows)(be_number *r, int64_t ldr, const be_number *a, int64_t lda, int64_t rows,
                       int64_t columns, const be_number *by_row);
    void (*scale_columns)(be_number *r, int64_t ldr, const be_number *a, int64_t lda, int64_t rows,
                          int64_t columns, const be_number *by_column);
    /* g = -p. Returns the bits of the largest change, which order as it does, with NaN on top. */
    int64_t (*renew)(double *g, const double *p, int64_t count);
} be_sweep_loops;

BE_APPLY(BE_DECLARE_IN_EACH_SIMD, const be_sweep_loops, BE_TYPED(be_sweep_loops));
#define BE_SWEEP_LOOPS BE_APPLY(BE_IN_BEST_SIMD, BE_TYPED(be_sweep_loops))

#endif
