/* What benchmarks need of a GPU, written the way a first port is: the CUDA runtime, its default
 * stream, and plain cuBLAS. The plug-in exports one symbol, `be_experiments_table`.
 *
 * One thread uses it. A function that returns false leaves the reason in `fault`. */
#ifndef BE_BACKEND_CUDA_EXPERIMENTS_EXPERIMENTS_H
#define BE_BACKEND_CUDA_EXPERIMENTS_EXPERIMENTS_H

#include "routines/gemm_args.h"

#include <limits.h>

enum { BE_EXPERIMENTS_VERSION = 1 };

typedef enum { BE_MATH_NATIVE, BE_MATH_TF32, BE_MATH_EMULATED } be_math;

typedef struct {
    char name[256];
    char nvblas[PATH_MAX]; /* for dlopen: the NVBLAS that goes with our cuBLAS */
} be_traced_gpu;

/* y = x, and then `operations` times y = factor y + addend, modulo 2^32. The factors are data, so
 * that no compiler can fold the steps into one. */
typedef struct {
    int64_t count, operations;
    uint32_t factor, addend;
    bool in_memory; /* whether each step loads and stores y, or keeps it in a register */
    int block;      /* threads to a block; each thread has one element */
} be_iteration;

typedef struct {
    int version;
    const char *(*fault)(void);
    bool (*open)(be_traced_gpu *info);

    /* Device memory. NULL if there is not enough. */
    void *(*allocate)(int64_t bytes);
    void (*release)(void *memory);
    /* cudaMemcpy, either way. An upload may still be under way when it returns. */
    bool (*copy)(void *target, const void *source, int64_t bytes);

    /* False if the GPU or the toolkit lacks that mode. */
    bool (*set_math)(be_math math);
    /* The mantissa bits that the last product was emulated with; negative if it ran natively. */
    int (*emulated_bits)(void);

    /* These only queue their work. `poison` sets every bit, which makes NaN. `gemm` and `add`
     * (z = x + y) take float and double, `gemm` no transposes, and `add` a multiple of 4 elements.
     */
    bool (*poison)(void *memory, int64_t bytes);
    bool (*gemm)(const be_gemm_args *call);
    bool (*add)(be_type type, void *z, const void *x, const void *y, int64_t count);
    bool (*iterate)(const be_iteration *iteration, uint32_t *y, const uint32_t *x);
    bool (*start_clock)(void);

    /* These wait for all that was queued. `seconds` is by the GPU's own clock. */
    bool (*stop_clock)(double *seconds);
    bool (*finish)(void);
} be_experiments;

#endif
