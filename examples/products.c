/* Usage: example_products [LARGE_SIZE]
 * An ordinary BLAS program that knows nothing of breakeven: millions of tiny products, then a few
 * large ones. It prints one answer for each part. */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { TINY = 6, TINY_STEPS = 10000000, LARGE = 2048, LARGEST = 30000, LARGE_STEPS = 4 };

/* The sine transform's matrix with its columns rotated. It is orthogonal, so products with it
 * neither grow nor fade, and an error in any of them reaches the answer. */
static void fill_orthogonal(double *matrix, int n)
{
    const double scale = sqrt(2.0 / (n + 1));
    for (int column = 0; column < n; column++)
        for (int row = 0; row < n; row++) {
            const int phase = (row + 1) * ((column + 1) % n + 1) % (2 * n + 2);
            matrix[(size_t)column * (size_t)n + (size_t)row] = scale * sin(M_PI * phase / (n + 1));
        }
}

/* Applies Q's transpose to Q `steps` times, and returns a weighted sum of the result. */
static double iterate(int n, int steps)
{
    const size_t count = (size_t)n * (size_t)n;
    double *q = malloc(3 * count * sizeof *q);
    if (!q) {
        perror("products");
        exit(EXIT_FAILURE);
    }
    double *state = q + count;
    double *next = state + count;
    fill_orthogonal(q, n);
    cblas_dcopy(n * n, q, 1, state, 1);
    for (int step = 0; step < steps; step++) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, n, n, 1, q, n, state, n, 0, next,
                    n);
        double *previous = state;
        state = next;
        next = previous;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabs(state[i]) * (double)(1 + i % 7);
    free(q);
    return sum;
}

int main(int argc, char **argv)
{
    char *end = "";
    const long large = argc > 1 ? strtol(argv[1], &end, 10) : LARGE;
    if (argc > 2 || *end || large < 1 || large > LARGEST) {
        fprintf(stderr, "usage: example_products [a size from 1 to %d]\n", LARGEST);
        return 2;
    }
    printf("%d products of size %d: %.12g\n", TINY_STEPS, TINY, iterate(TINY, TINY_STEPS));
    printf("%d products of size %ld: %.12g\n", LARGE_STEPS, large,
           iterate((int)large, LARGE_STEPS));
    return EXIT_SUCCESS;
}
