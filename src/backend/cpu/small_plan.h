/* A batch of small products whose kernels were chosen beforehand, for matrices that are named
 * later. */
#ifndef BE_BACKEND_CPU_SMALL_PLAN_H
#define BE_BACKEND_CPU_SMALL_PLAN_H

#include "backend/cpu/small.h"
#include "routines/call.h"

/* Computes a part of C that has `height` reals in each column. `call` gives all but the matrices.
 */
typedef void be_small_tile(const be_gemm_args *call, const void *a, const void *b, void *c,
                           int64_t height, bool packed);

typedef struct {
    be_small_tile *tile;
    int64_t a_bytes, b_bytes, c_bytes; /* from the first element of each matrix */
    int64_t height;
} be_small_step;

/* Past this many tiles, finding them anew takes no time that shows. */
enum { BE_MOST_SMALL_STEPS = 32 };

/* `batch` points into the struct, so it is not to be copied. It is the first member, so that an
 * `entry` which is more than one tile can find the rest. */
typedef struct {
    be_gemm_batch batch;
    be_small_tile *entry, *member_entry;
    int64_t height;
    be_small_gemm *unplanned;
    int64_t step_count;
    be_small_step steps[BE_MOST_SMALL_STEPS];
} be_small_plan;

/* Whether our kernels are the ones to use, where no measurement says. */
static inline bool be_suits_small_kernels(const be_gemm_args *call)
{
    return be_gemm_flops(call) <= 2 * 64 * 64 * 64;
}

/* Takes any valid batch, and ignores its matrices. `simd` must not exceed be_best_simd(). */
void be_plan_small(be_small_plan *plan, be_simd simd, const be_gemm_batch *batch);

/* Gives the bits that be_small_kernel() would. Any number of threads may share a plan. */
static inline void be_run_small(const be_small_plan *plan, const void *a, const void *b, void *c)
{
    plan->entry(&plan->batch.first, a, b, c, plan->height, false);
}

/* What each compilation of small_kernels.c adds to a plan: its steps, or none if it has no list. */
typedef void be_small_planner(be_small_plan *plan);

#endif
