/* Factorisations and solves, in float or double, of each member of a batch. The factors are laid
 * out as LAPACK's are, in any layout and on either device. A result must not overlap another
 * operand, and the other rules of be_gemm hold too. On the host these functions need a system
 * LAPACK, and give BE_ERROR_UNAVAILABLE without one.
 *
 * `pivots` and `tau` are a row or a column, without gaps between the elements.
 *
 * `info` is a 1x1 BE_INT32 batch. It gets 0 for a member that was factored, and else the step at
 * which it failed, counted from 1. With a NULL `info` the function waits for the outcome instead,
 * and gives BE_ERROR_SINGULAR with a message that names the first such member. */
#ifndef BREAKEVEN_FACTOR_H
#define BREAKEVEN_FACTOR_H

#include <breakeven/matrix.h>

typedef enum { BE_LOWER_TRIANGLE = 0, BE_UPPER_TRIANGLE = 1 } be_triangle;
typedef enum { BE_FROM_LEFT = 0, BE_FROM_RIGHT = 1 } be_hand;
typedef enum { BE_STORED_DIAGONAL = 0, BE_ONES_DIAGONAL = 1 } be_diagonal;

/* P A = L U, in place. `pivots` is BE_INT32, as long as A's diagonal, and counts from 1. A member
 * fails if a pivot is exactly 0; its factors are complete all the same. */
BE_EXPORT be_status be_lu(be_matrix *a, be_matrix *pivots, be_matrix *info);

/* B = inverse(op(A)) B, where `factors` and `pivots` come from be_lu of a square A. */
BE_EXPORT be_status be_lu_solve(be_op op, be_matrix *factors, be_matrix *pivots, be_matrix *b);

/* A = L L' or A = U' U. Reads the given triangle, overwrites it with the factor, and zeroes the
 * rest of A. A member fails if it is not positive definite, and its elements are then
 * unspecified. */
BE_EXPORT be_status be_cholesky(be_triangle triangle, be_matrix *a, be_matrix *info);

/* B = inverse(op(T)) B from the left, or B inverse(op(T)) from the right. Reads only that triangle
 * of T. A zero on the diagonal gives infinities or NaN, as in BLAS. */
BE_EXPORT be_status be_triangular_solve(be_hand hand, be_triangle triangle, be_op op,
                                        be_diagonal diagonal, be_matrix *t, be_matrix *b);

/* A = Q R, in place: R is the upper triangle, and Q is Householder reflectors below it and in
 * `tau`, which is as long as A's diagonal. */
BE_EXPORT be_status be_qr(be_matrix *a, be_matrix *tau);

/* Overwrites the reflectors from be_qr with the first columns of Q. A must have no more columns
 * than rows, and at least as many columns as `tau` has elements. */
BE_EXPORT be_status be_form_q(be_matrix *a, be_matrix *tau);

#endif
