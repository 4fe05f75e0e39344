#include "exact.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const double alpha = 2, beta = 3;

exact_product exact_create(int n)
{
    const size_t count = (size_t)n * (size_t)n;
    double *values = malloc(4 * count * sizeof *values);
    require(values, "out of memory");
    /* The address differs between threads, so they would notice each other's results. */
    uint64_t state = (uintptr_t)values;
    for (size_t i = 0; i < 4 * count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        values[i] = (int)(state >> 61) + 1;
    }
    return (exact_product){
        n, count, values, values + count, values + 2 * count, values + 3 * count};
}

void exact_multiply(const exact_product *product)
{
    const int *n = &product->n;
    memcpy(product->c, product->first_c, product->count * sizeof *product->c);
    dgemm_("N", "N", n, n, n, &alpha, product->a, n, product->b, n, &beta, product->c, n, 1, 1);
}

/* Applies both sides to the vector (1, 2, 3, ...), which takes n^2 steps. */
void exact_finish(const exact_product *product)
{
    const size_t n = (size_t)product->n;
    double *through_b = calloc(2 * n, sizeof *through_b);
    require(through_b, "out of memory");
    double *residual = through_b + n;
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++)
            through_b[i] += product->b[i + j * n] * (double)(j + 1);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++) {
            const size_t at = i + j * n;
            residual[i] += alpha * product->a[at] * through_b[j] +
                           (beta * product->first_c[at] - product->c[at]) * (double)(j + 1);
        }
    for (size_t i = 0; i < n; i++)
        require(residual[i] == 0, "the product is wrong");
    free(through_b);
    free(product->a);
}
