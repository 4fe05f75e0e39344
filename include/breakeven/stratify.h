/* The steps of matrix stratification, which keeps a long product of matrices as Q diag(d) T. They
 * take double, and an order is BE_INT32, counted from 0. A vector is a row or a column. A result
 * must not overlap another operand, and the other rules of be_gemm hold too. */
#ifndef BREAKEVEN_STRATIFY_H
#define BREAKEVEN_STRATIFY_H

#include <breakeven/matrix.h>

BE_EXPORT be_status be_take_diagonal(be_matrix *a, be_matrix *d);

/* A = A diag(d). `norms` gets the squared norms of the new columns. */
BE_EXPORT be_status be_scale_columns(be_matrix *d, be_matrix *a, be_matrix *norms);

/* values[order[0]] is the largest. Among ties the higher index comes first, and NaN comes first of
 * all. A vector of more than 16384 is sorted on the host. */
BE_EXPORT be_status be_sort_descending(be_matrix *values, be_matrix *order);

/* Column j of B is column order[j] of A, or NaN if A has no such column. */
BE_EXPORT be_status be_permute_columns(be_matrix *a, be_matrix *order, be_matrix *b);

/* A = diag(d) A */
BE_EXPORT be_status be_scale_rows(be_matrix *d, be_matrix *a);

/* G = diag(h) G inverse(diag(h)) */
BE_EXPORT be_status be_scale_similar(be_matrix *h, be_matrix *g);

/* T = inverse(diag(d)) R P, where R is the upper triangle of `r`, and P undoes be_permute_columns:
 * column j goes to column order[j]. Unless `order` is a permutation, T is unspecified. */
BE_EXPORT be_status be_divide_permute(be_matrix *d, be_matrix *r, be_matrix *order, be_matrix *t);

#endif
