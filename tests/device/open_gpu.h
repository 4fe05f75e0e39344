/* The GPU of a test program: the simulated device or the GPU. */
#ifndef BE_TESTS_GPU_H
#define BE_TESTS_GPU_H

#include "device/hybrid.h"
#include "support/problem.h"
#include "support/sim.h"

extern be_gpu gpu;
extern be_sim *sim; /* NULL on the GPU */

/* `candidate` is "sim" or "cuda". */
be_status open_gpu(const char *candidate, be_error *error);

/* Pins memory as the program would: on the GPU, in a context that is not ours. */
void pin(const void *memory, int64_t bytes);
void unpin(const void *memory);

/* Those of BE_PINNED_A, B and C, and not a byte more. */
void pin_matrices(const be_gemm_args *call, unsigned matrices);
void unpin_matrices(const be_gemm_args *call, unsigned matrices);

/* The small kernels, which add their work to host_flops. */
extern const be_host_multiplier host;
extern double host_flops;

#endif
