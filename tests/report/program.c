/* A short BLAS program, whose account the tests render. */
#include <cblas.h>

enum { LARGE = 200 };

static void multiply(int n, int times)
{
    static double a[LARGE * LARGE];
    static double c[LARGE * LARGE];
    for (int i = 0; i < times; i++)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0, c, n);
}

int main(void)
{
    multiply(6, 100000);
    multiply(LARGE, 3);
    return 0;
}
