/* NVIDIA's drop-in, with its best settings. It reads them only once, so each setting
 * has a child process of its own. */
#ifndef BE_BENCH_NVBLAS_H
#define BE_BENCH_NVBLAS_H

#include "bench/harness.h"

/* Forks the children, which load nothing until they are asked to measure, and end when we do. The
 * process must have one thread, and no CUDA. */
void be_nvblas_fork(const be_bench *bench);

/* Measures a row that be_product_row began with each setting, keeps the fastest, and names it. */
void be_nvblas_measure(const be_bench *bench, be_row *row);

/* Ends the children, which frees their memory on the GPU. */
void be_nvblas_dismiss(void);

#endif
