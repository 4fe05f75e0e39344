/* Defines an exported Fortran GEMM that hands plain products to this file's `multiply`. */
#ifndef BE_TESTS_BENCH_FORTRAN_GEMM_H
#define BE_TESTS_BENCH_FORTRAN_GEMM_H

#include "routines/gemm_args.h"

#include <breakeven/export.h>

#define FORTRAN_GEMM(name, type)                                                                   \
    BE_EXPORT void name(const char *transa, const char *transb, const int *m, const int *n,        \
                        const int *k, const void *alpha, const void *a, const int *lda,            \
                        const void *b, const int *ldb, const void *beta, void *c, const int *ldc)  \
    {                                                                                              \
        multiply(&(be_gemm_args){type, *transa != 'N', *transb != 'N', *m, *n, *k, *lda, *ldb,     \
                                 *ldc, alpha, beta, a, b, c});                                     \
    }

#endif
