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

/* Cuts 0 to `count` into one part for each of at most `threads` threads, which stay, so that
 * starting them is not part of what is timed. Parts start at multiples of `grain`. */
typedef void be_loop_body(const void *state, be_range part);
void be_parallel_for(int64_t threads, int64_t count, int64_t grain, be_loop_body *body,
                     const void *state);

#endif
