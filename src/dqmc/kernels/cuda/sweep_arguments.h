/* What the sweep's launchers hand to their kernels. C and CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_CUDA_SWEEP_ARGUMENTS_H
#define BE_DQMC_KERNELS_CUDA_SWEEP_ARGUMENTS_H

#include "dqmc/kernels/number.h"
#include "dqmc/kernels/sweep.h"
#include "routines/block.h"

enum { BE_SWEEP_THREADS = 256, BE_PROPAGATE_THREADS = 128 };

/* A lattice's sides are cut into pieces of 8. Up to this many, the factors sit in shared memory. */
enum { BE_MOST_SHARED_PIECES = 4 };

typedef struct {
    be_block to[2], from[2], factors, growth, fields;
    be_kronecker shape;
    double alpha;
    int options, spins;
    int width;      /* the vectors that are staged at once: a power of two */
    int stride;     /* between them in shared memory; 0 if they are columns, and are not staged */
    int per_block;  /* vectors */
    int per_matrix; /* blocks */
    int is_paired;  /* whether two neighbours along x can be moved in one access */
    int goes_back;
} be_propagate_arguments;

/* The kernel's blocks, as the table lists them. */
typedef struct {
    be_block blocks[8];
    be_draw draw;
    int options, goes_back;
    int64_t batch;
} be_flip_arguments;

enum { BE_UPDATE_COLUMNS = 64 / BE_PARTS };

/* The rows that a block of threads updates at a time. A long update, of BE_MOST_DELAYED squares,
 * has a multiprocessor's shared memory to itself, and so has the registers for more rows. */
enum { BE_UPDATE_ROWS = 128, BE_LONG_UPDATE_ROWS = 256 };

/* What a multiple of 16 numbers must be padded by, for two rows of four pairs each to fall into
 * different banks of shared memory. */
enum { BE_BANK_PADDING = BE_PARTS == 1 ? 8 : 1 };

typedef struct {
    be_block to, from, panels, squares, changes;
    int first, first_column; /* as in be_update_place */
    int tiles, bands, band_rows;
    int goes_back;
} be_update_arguments;

enum { BE_STACK_COLUMNS = 8 };

/* The pieces of 8 columns that the registers hold, if a warp has 32 rows so many times over. */
#define BE_PANEL_PIECES(depth) (BE_PARTS == 2 ? 4 >> ((depth)-1) : (depth) < 3 ? 4 : 3)

/* Between the rows of a piece in shared memory, so that they fall into different banks. */
enum { BE_PIECE_STRIDE = 8 + 2 / BE_PARTS };

typedef struct {
    be_block blocks[7];
    double alpha, beta;
    int options;
    int groups; /* blocks of threads for each member */
} be_stack_arguments;

#endif
