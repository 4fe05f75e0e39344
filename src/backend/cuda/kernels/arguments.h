/* What the kernels of linear algebra take. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_CUDA_KERNELS_ARGUMENTS_H
#define BE_BACKEND_CUDA_KERNELS_ARGUMENTS_H

#include "routines/block.h"
#include "routines/kernel_options.h"

/* A GPU takes about a hundred instructions to divide 64-bit integers. */
typedef struct {
    int64_t value;
    uint64_t reciprocal;
} be_divisor;

static inline be_divisor be_divisor_of(int64_t value)
{
    const be_divisor divisor = {value, UINT64_MAX / (uint64_t)value};
    return divisor;
}

enum { BE_ELEMENT_THREADS = 256, BE_PACK_BYTES = 16 };

/* Thread number t works on place t % per_column of a column, and so on through columns and
 * members, while t < threads. */
typedef struct {
    be_block blocks[4];
    be_divisor per_column, columns;
    int64_t threads;
    double alpha, beta;
    int formula;
} be_element_arguments;

enum {
    BE_LEAF = 32,          /* the largest triangle that one kernel solves or factors */
    BE_LEAF_COLUMNS = 128, /* of B, for each thread block of a solve */
    BE_MOST_THREADS = 1024,
    /* A thread has registers for BE_LEAF elements of a panel in a block of half that many threads,
     * and for half of those in a full one. It holds one, two or four rows. */
    BE_TALLEST_PANEL = 4 * BE_MOST_THREADS,
    BE_MOST_SWAPS = 256,
    BE_SWAPPED_COLUMNS = 32, /* for each thread block */
    BE_MOST_QR_THREADS = 512
};

/* Complex doubles take twice the registers, so their leaves and panels are half as wide. */
#define BE_LEAF_FOR(element_bytes) ((element_bytes) > 8 ? BE_LEAF / 2 : BE_LEAF)

/* Each member has `parts` thread blocks. */
typedef struct {
    be_block blocks[3];
    int parts;
    int offset;    /* of the blocks, along the diagonal of the whole matrix */
    int first_row; /* of a part of the swaps */
    int options;
} be_member_arguments;

#endif
