/* The host's share of a transfer: moving columns between the program's memory and staging. */
#ifndef BE_BACKEND_CPU_COPY_H
#define BE_BACKEND_CPU_COPY_H

#include "routines/gemm_args.h"

/* Copies past the caches, which also speeds up the GPU's reads: a line that is dirty in a core's
 * cache crosses the link at half the rate. `ahead` is what will be read next, and need not be
 * valid. Call be_stream_fence before anyone else is told of the data. */
void be_stream_copy(void *target, const void *source, int64_t bytes, const void *ahead);
void be_stream_fence(void);

/* target = source + beta target, over `count` elements. */
void be_add_scaled(be_type type, void *target, const void *source, int64_t count, const void *beta);

/* C = beta C, which is all that a GEMM does when it has nothing to multiply. */
void be_scale_c(const be_gemm_args *call);

#endif
