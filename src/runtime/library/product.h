#ifndef BE_RUNTIME_LIBRARY_PRODUCT_H
#define BE_RUNTIME_LIBRARY_PRODUCT_H

#include "runtime/library/operation.h"

/* The arguments of be_gemm, checked. */
typedef struct {
    const double *alpha, *beta; /* real and imaginary */
    be_op op_a, op_b;
    const be_matrix *a, *b, *c;
} be_matrix_product;

be_status be_multiply_matrices(const be_matrix_product *product, be_error *error);

#endif
