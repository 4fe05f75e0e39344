/* A square DGEMM on small whole numbers. No order of summation rounds, so the answer is the same on
 * every route, and no floating-point flag has a reason to rise. */
#ifndef TESTS_DROPIN_EXACT_H
#define TESTS_DROPIN_EXACT_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int n;
    size_t count;
    double *a, *b, *c, *first_c; /* one allocation, at `a` */
} exact_product;

void dgemm_(const char *op_a, const char *op_b, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc, size_t length_a, size_t length_b);

/* Ends the process with a message unless the condition holds. */
static inline void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "%s\n", complaint);
    _Exit(EXIT_FAILURE);
}

/* All entries are from 1 to 8. */
exact_product exact_create(int n);
/* C = 2 A B + 3 C, from the first C each time. */
void exact_multiply(const exact_product *product);
/* Requires the right answer, and frees the matrices. */
void exact_finish(const exact_product *product);

#endif
