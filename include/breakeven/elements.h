/* Element-wise operations, in float or double, on each member of the result.
 *
 * The rules of be_gemm hold: the operands have one type and one context, and any layouts; an input
 * has as many members as the result, or one; and work on the GPU is queued. A result may be the
 * same elements as an input, but must not otherwise overlap one. A matrix whose factor is 0 is not
 * read. */
#ifndef BREAKEVEN_ELEMENTS_H
#define BREAKEVEN_ELEMENTS_H

#include <breakeven/matrix.h>

BE_EXPORT be_status be_fill(double value, be_matrix *y);

/* Y = op(X) */
BE_EXPORT be_status be_matrix_copy(be_op op, be_matrix *x, be_matrix *y);

/* Y = alpha X + beta Y */
BE_EXPORT be_status be_add(double alpha, be_matrix *x, double beta, be_matrix *y);

/* Adds `bias` to each column of Y if it is a column, and to each row if it is a row. */
BE_EXPORT be_status be_add_bias(be_matrix *bias, be_matrix *y);

/* Z = alpha X Y + beta Z, element by element. */
BE_EXPORT be_status be_multiply_elements(double alpha, be_matrix *x, be_matrix *y, double beta,
                                         be_matrix *z);

/* Y = tanh X, and Y = 1 / (1 + exp(-X)), to a few units in the last place. A sigmoid below the
 * smallest normal number may be 0. */
BE_EXPORT be_status be_tanh(be_matrix *x, be_matrix *y);
BE_EXPORT be_status be_sigmoid(be_matrix *x, be_matrix *y);

#endif
