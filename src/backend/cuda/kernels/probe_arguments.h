/* What the kernels of the checks take. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_CUDA_KERNELS_PROBE_ARGUMENTS_H
#define BE_BACKEND_CUDA_KERNELS_PROBE_ARGUMENTS_H

#include "routines/block.h"
#include "routines/probe.h"

enum {
    /* The rows of A that a thread block takes: where a column's elements are neighbours, and where
     * a row's are. */
    BE_PROBE_ROWS_ACROSS = 16,
    BE_PROBE_ROWS_ALONG = 4,
    BE_PROBE_THREADS_ACROSS = 1024,
    BE_PROBE_MOST_THREADS_ALONG = 512,
    BE_GRAM_THREADS = 256,
    BE_TRIANGLE_THREADS = 1024,
    BE_REFLECTION_THREADS = 1024
};

typedef struct {
    be_block y, a, x;
    double sign;
    int parts, adds;
} be_probe_arguments;

typedef struct {
    be_block y, v;
    const void *tau;
    double *grams, *triangles, *dots;
    unsigned *arrivals; /* of thread blocks at the end of a panel */
    int64_t splits;
} be_reflection_arguments;

#endif
