/* Balances a square matrix as LAPACK's gebal does, but only reads it. */
#ifndef BE_ROUTINES_BALANCE_H
#define BE_ROUTINES_BALANCE_H

#include "routines/call.h"

/* Element (i, j) of the balanced matrix is A(order[i], order[j]) factors[j] / factors[i]. Outside
 * the rows and columns from `first` to before `end`, it is upper triangular. */
typedef struct {
    int32_t *order;
    double *factors; /* powers of 2 */
    double *scale;   /* as gebal gives it: a factor inside those, and an interchange outside */
    int64_t first, end;
    int32_t *counts; /* room */
} be_balance;

/* The caller gives each array room for the order of A. This changes nothing. */
void be_begin_balance(be_balance *balance, int64_t n);

/* A is finite, and in host memory. They come in this order, and say whether they found work. */
bool be_isolate_eigenvalues(be_balance *balance, be_type type, be_block a);
bool be_equalise_norms(be_balance *balance, be_type type, be_block a);

/* By which a column with the first norm is multiplied, and its row divided. Mostly 1. */
double be_balancing_factor(double column_norm, double row_norm);

#endif
