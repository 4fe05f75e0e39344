/* C = A B on random square matrices of float or double, as a task. */
#ifndef BE_BENCH_PRODUCT_H
#define BE_BENCH_PRODUCT_H

#include "bench/task.h"

/* Starts zeroed. The matrices are made when they are first needed, and kept while they serve. */
typedef struct {
    be_task task;
    be_gemm_args call;
    const be_blas_gemm *routine;
} be_product;

/* A row for `repeats` products of size n; 0 stands for one. */
be_row be_product_row(be_type type, int64_t n, int64_t repeats);

/* For a task whose `state` begins with a be_product, of any shape. */
double be_product_error(const be_task *task);

/* Each of these measures a row that be_product_row began. */

/* On the bench's BLAS, or on a stand-in that is about as fast. A product that would take too long
 * is extrapolated from a block of C. */
void be_product_on_cpu(be_product *product, be_bench *bench, const be_blas_gemm *routines,
                       be_row *row);
/* On a library with BLAS's interface, always whole. `routines` is indexed by type. */
void be_product_on_library(be_product *product, const be_bench *bench, const be_blas_gemm *routines,
                           be_row *row);
/* On cuBLAS. */
void be_product_on_gpu(be_product *product, const be_bench *bench, be_arrangement place,
                       be_math math, be_row *row);

void be_product_release(be_product *product);

#endif
