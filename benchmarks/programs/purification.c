/* Chemistry: the density matrix of a polymer by McWeeny's purification, with no eigenproblem. */
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, const double *a, const double *b, double *c)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
}

int main(int argc, char **argv)
{
    const double scale = argc > 1 ? strtod(argv[1], NULL) : 1;
    const int n = 2 * (int)(2000 * scale);
    const size_t side = (size_t)n, size = side * side;
    double *h = calloc(4 * size, sizeof *h);
    if (!h) {
        perror("purification");
        return 1;
    }
    double *p = h + size, *square = p + size, *cube = square + size;

    /* Alternating bonds open a gap around zero. Gershgorin's circles bound the spectrum. */
    double bound = 0;
    srand48(17);
    for (size_t i = 0; i < side; i++) {
        h[i * side + i] = 0.2 * (drand48() - 0.5);
        for (size_t j = 0; j < i; j++) {
            const double distance = (double)(i - j) - 0.08 * ((double)(i % 2) - (double)(j % 2));
            h[i * side + j] = h[j * side + i] = -2.5 / (distance * distance * distance * distance);
        }
    }
    for (size_t i = 0; i < side; i++) {
        bound = fmax(bound, cblas_dasum(n, h + i * side, 1));
    }
    for (size_t i = 0; i < size; i++) {
        p[i] = (i % (side + 1) == 0 ? 0.5 : 0) - 0.5 * h[i] / bound;
    }

    double error = 1;
    for (int step = 0; step < 100 && error > 1e-9; step++) {
        multiply(n, p, p, square);
        multiply(n, square, p, cube);
        error = 0;
        for (size_t i = 0; i < size; i++) {
            error = fmax(error, fabs(square[i] - p[i]));
            p[i] = 3 * square[i] - 2 * cube[i];
        }
    }

    double electrons = 0, energy = 0;
    for (size_t i = 0; i < side; i++) {
        electrons += 2 * p[i * side + i];
        energy += 2 * cblas_ddot(n, p + i * side, 1, h + i * side, 1);
    }
    printf("electrons %.15g\nband energy %.15g\nfirst bond order %.15g\n", electrons, energy,
           2 * p[1]);
    free(h);
    return 0;
}
