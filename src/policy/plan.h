/* How a product in host memory is cut up for the GPU. The pipeline follows a plan, and the model
 * times the same one.
 *
 * A block is as much of the product as fits in device memory. Within a block, panels of A and of B
 * go up in turn. Each completes a strip along the edge of a growing rectangle of C, so products and
 * downloads start long before either matrix has arrived. */
#ifndef BE_POLICY_PLAN_H
#define BE_POLICY_PLAN_H

#include "routines/gemm_args.h"

enum {
    BE_MOST_PANELS = 16, /* of each of A and B, in a block */
    BE_MOST_STEPS = 2 * BE_MOST_PANELS,
    BE_LONGEST_COLUMN_BYTES = 2 << 20
};

typedef struct {
    int64_t m, n, k; /* of a block; the last ones may be smaller */
    int64_t panel;   /* rows of op(A), or columns of op(B) */
    int64_t a_bytes, b_bytes, c_bytes;
    bool has_a, has_b; /* on the GPU already, and so one panel that takes no memory */
} be_plan;

/* The call must multiply. False if nothing useful fits in `memory_bytes`. The plan depends on
 * nothing else, so neither does the order of summation. */
bool be_plan_product(const be_gemm_args *call, int64_t memory_bytes, be_plan *plan);

/* Gives a plan the panels that suit matrices which all cross the link without staging. */
void be_plan_for_pinned(be_type type, be_plan *plan);

/* `resident` has a bit for A and one for B. They count only in a product that is one block. */
void be_plan_for_resident(const be_gemm_args *call, unsigned resident, be_plan *plan);

static inline bool be_is_one_block(const be_gemm_args *call, const be_plan *plan)
{
    return plan->m == call->m && plan->n == call->n && plan->k == call->k;
}

/* The leading dimension on the GPU, and in staging, of a matrix with that many rows. */
int64_t be_padded_rows(be_type type, int64_t rows);

typedef struct {
    bool sends_a;           /* whether the panel is those rows of op(A), or columns of op(B) */
    be_range rows, columns; /* the strip of C; the first one has no columns */
} be_step;

/* Fills in the steps of a block of m x n, and returns their number. */
int be_plan_steps(const be_plan *plan, int64_t m, int64_t n, be_step steps[BE_MOST_STEPS]);

#endif
