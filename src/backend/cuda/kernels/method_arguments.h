/* What the kernels of the methods take. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_CUDA_KERNELS_METHOD_ARGUMENTS_H
#define BE_BACKEND_CUDA_KERNELS_METHOD_ARGUMENTS_H

#include "routines/block.h"

/* A thread block rearranges a square tile, or normalises one vector. */
enum { BE_METHOD_THREADS = 256, BE_REARRANGED_SIDE = 32 };

typedef struct {
    be_block r, x;
    const double *row_factors, *column_factors;
    const int32_t *row_order, *column_order;
    double alpha, beta;
    int parts;
} be_rearrange_arguments;

typedef struct {
    be_block v;
    const void *wi;
} be_normalise_arguments;

#endif
