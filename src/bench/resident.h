/* The public library's operations on matrices pinned to the GPU. Each is first checked against the
 * host. Both functions record their rows, and need a GPU. */
#ifndef BE_BENCH_RESIDENT_H
#define BE_BENCH_RESIDENT_H

#include "bench/harness.h"

/* be_gemm, taking turns with bare cuBLAS. */
void be_bench_resident_gemm(be_bench *bench, be_type type, int64_t n);

/* Every other operation on a batch of n x n doubles, and a plain copy of as many bytes. */
void be_bench_resident_batch(be_bench *bench, int64_t n, int64_t batch);

#endif
