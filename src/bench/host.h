/* What benchmarks need to know about the host. */
#ifndef BE_BENCH_HOST_H
#define BE_BENCH_HOST_H

#include "backend/cpu/blas.h"

/* The library, and the kernels that it chose, where it tells. */
be_error be_host_blas(const be_blas *blas);

/* The file that holds the library's code, or NULL. */
const char *be_host_blas_file(const be_blas *blas);

/* Waits, for a moment at most, until this process's other threads are idle. A BLAS's workers spin
 * for a while after each call, and would slow whatever is timed next. */
void be_host_settle(void);

#endif
