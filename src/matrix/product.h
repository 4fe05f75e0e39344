#ifndef BE_MATRIX_PRODUCT_H
#define BE_MATRIX_PRODUCT_H

#include "matrix/operation.h"

/* The arguments of be_gemm, checked. */
typedef struct {
    const double *alpha, *beta; /* real and imaginary */
    be_op op_a, op_b;
    const be_matrix *a, *b, *c;
} be_matrix_product;

/* The checks of be_gemm_complex, without the work. */
be_status be_check_product(const double alpha[2], be_op op_a, const be_matrix *a, be_op op_b,
                           const be_matrix *b, const double beta[2], const be_matrix *c);

be_status be_multiply_matrices(const be_matrix_product *product, be_error *error);

/* The column-major GEMM of A, B and C as they are stored, with the product's factors and ops. A
 * row-major C = A B is the column-major C' = B' A'. */
be_call be_stored_product(be_type type, int64_t batch, const be_matrix_product *product,
                          const be_block stored[3], const be_layout layouts[3]);

/* BLAS cannot conjugate without transposing, so such an input is used in a copy without gaps. */
bool be_needs_transposed_copy(be_matrix_shape input, be_op op, be_layout layout_of_c);
void be_copy_transposed(be_block from, be_matrix_shape shape, char *next);

#endif
