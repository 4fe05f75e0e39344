/* A library that is linked to one BLAS, as a Python extension is. Each function passes its
 * arguments on; those named `tail` do so with a jump, which leaves no trace of this library. */
#include <stddef.h>
#include <stdint.h>

#define FORTRAN_PARAMETERS                                                                         \
    const char *op_a, const char *op_b, const INTEGER *m, const INTEGER *n, const INTEGER *k,      \
        const double *alpha, const double *a, const INTEGER *lda, const double *b,                 \
        const INTEGER *ldb, const double *beta, double *c, const INTEGER *ldc, size_t length_a,    \
        size_t length_b
#define FORTRAN_ARGUMENTS                                                                          \
    op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, length_a, length_b
#define CBLAS_PARAMETERS                                                                           \
    int layout, int op_a, int op_b, INTEGER m, INTEGER n, INTEGER k, double alpha,                 \
        const double *a, INTEGER lda, const double *b, INTEGER ldb, double beta, double *c,        \
        INTEGER ldc
#define CBLAS_ARGUMENTS layout, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc

void dgemm_(FORTRAN_PARAMETERS);
void cblas_dgemm(CBLAS_PARAMETERS);

static volatile int returns;

void call_dgemm_(FORTRAN_PARAMETERS)
{
    dgemm_(FORTRAN_ARGUMENTS);
    returns++;
}

void tail_dgemm_(FORTRAN_PARAMETERS)
{
    dgemm_(FORTRAN_ARGUMENTS);
}

void call_cblas_dgemm(CBLAS_PARAMETERS)
{
    cblas_dgemm(CBLAS_ARGUMENTS);
    returns++;
}

void tail_cblas_dgemm(CBLAS_PARAMETERS)
{
    cblas_dgemm(CBLAS_ARGUMENTS);
}

#ifdef WITH_LAPACK
void dgetrf_(const INTEGER *m, const INTEGER *n, double *a, const INTEGER *lda, INTEGER *pivots,
             INTEGER *info);

void call_dgetrf_(const INTEGER *n, double *a, INTEGER *pivots, INTEGER *info)
{
    dgetrf_(n, n, a, n, pivots, info);
    returns++;
}
#endif
