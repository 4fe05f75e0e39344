/* The vectorised inner loops of the element-wise kernels. */
#ifndef BE_BACKEND_CPU_KERNELS_LOOPS_H
#define BE_BACKEND_CPU_KERNELS_LOOPS_H

#include "backend/cpu/kernels/simd.h"
#include "routines/kernel_options.h"

/* Over `count` neighbouring elements. */
typedef void be_formula_loop(int64_t count, void *result, const void *x, const void *y,
                             const void *z, double alpha, double beta);

typedef struct {
    be_formula_loop *const *formulas[2]; /* by type and be_formula */
    /* Returns the sum of the squares of the new values. */
    double (*scale_and_sum)(int64_t count, double *values, double factor);
} be_element_loops;

BE_DECLARE_IN_EACH_SIMD(const be_element_loops, be_element_loops);

#endif
