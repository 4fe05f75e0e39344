/* Where a simulation's kernels run: on the calling thread, or on the GPU.
 *
 * The first failure sticks. Every later call but release and close then does nothing, so a caller
 * queues its work, and asks once. One thread at a time uses a processor; for the GPU, any. */
#ifndef BE_DQMC_ENGINE_PROCESSOR_H
#define BE_DQMC_ENGINE_PROCESSOR_H

#include "backend/backend.h"
#include "dqmc/kernels/kernels.h"

#include <breakeven/timer.h>

typedef struct be_processor be_processor;

/* The CPU's kernels call the system's BLAS, which the caller should hold to one thread. Opening the
 * GPU is slow, and a machine's ranks take those that CUDA shows in turn. Several processors work
 * side by side on one GPU, and one thread at a time opens them. */
be_status be_processor_open_cpu(be_processor **processor, be_error *error);
be_status be_processor_open_gpu(be_processor **processor, be_error *error);

/* Accepts NULL. Its memory must have been released. */
void be_processor_close(be_processor *processor);

/* NULL for the CPU. */
const be_device_info *be_processor_gpu(const be_processor *processor);

/* Memory that only kernels, put and get may touch, aligned to 64 bytes. NULL after a failure. */
void *be_processor_allocate(be_processor *processor, int64_t bytes);
/* Waits for queued work. Accepts NULL. */
void be_processor_release(be_processor *processor, void *memory);

/* Each waits for queued work, and then for its own copy. */
void be_processor_put(be_processor *processor, void *target, const void *source, int64_t bytes);
void be_processor_get(be_processor *processor, void *target, const void *source, int64_t bytes);

/* These queue a kernel on the GPU, or run it on the CPU. The first takes the back end's routines.
 * The second takes the simulator's own kernels, with `blocks` as the call's operands. */
void be_processor_run(be_processor *processor, const be_call *call);
void be_processor_run_own(be_processor *processor, be_dqmc_kernel kernel, be_call *call,
                          const be_block *blocks);

/* Runs a routine of the back end on the GPU, on packed operands in host memory, and waits for it.
 * Operand i has `bytes[i]`, and is copied back if bit i of `results` is set. */
void be_processor_run_with_copies(be_processor *gpu, const be_call *call,
                                  const int64_t bytes[BE_MOST_OPERANDS], unsigned results);

/* Whether a GPU has the resources for a call of those shapes. Its `batch` is 0, and nothing runs.
 */
bool be_processor_can_run(be_processor *processor, be_dqmc_kernel kernel, const be_call *call);

/* C = alpha A B + beta C, in BE_DOUBLE or BE_COMPLEX_DOUBLE; and a be_formula of doubles. */
void be_processor_multiply(be_processor *processor, be_type type, int64_t batch, be_block c,
                           double alpha, be_block a, be_block b, double beta);
void be_processor_map(be_processor *processor, int64_t batch, be_formula formula, double alpha,
                      double beta, const be_block *blocks);

/* BE_FILL, BE_SCALE, BE_ADD or BE_TIMES in either type. Alpha and beta are factors[0] for the real
 * parts, and factors[1] for the imaginary ones. The second input of BE_TIMES holds doubles. */
void be_processor_combine(be_processor *processor, be_type type, int64_t batch, be_formula formula,
                          const double factors[2], const be_block *blocks);

/* These return the first failure so far. be_processor_finish waits for queued work first. */
be_status be_processor_status(const be_processor *processor, be_error *error);
be_status be_processor_finish(be_processor *processor, be_error *error);

/* Forgets a BE_ERROR_MEMORY, so that a smaller request can follow. */
void be_processor_recover(be_processor *processor);

/* While the profile is on, each stretch from begin to end adds to the region of that name. They
 * nest. On the GPU a stretch costs a few microseconds, which a single small walker feels. */
void be_processor_profile(be_processor *processor, bool is_on);
void be_processor_begin(be_processor *processor, const char *name, double flops, double bytes);
void be_processor_end(be_processor *processor, const char *name);

/* Waits for queued work, and gives the first region, or NULL. They last until reset or close. */
const be_region *be_processor_regions(be_processor *processor);
void be_processor_reset_regions(be_processor *processor);

#endif
