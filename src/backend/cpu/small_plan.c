#include "backend/cpu/small_plan.h"

#include <string.h>

/* Each of these is one compilation of small_kernels.c. */
be_small_planner be_small_plain_s_plan, be_small_plain_d_plan, be_small_plain_c_plan,
    be_small_plain_z_plan;
#ifdef __x86_64__
be_small_planner be_small_avx2_s_plan, be_small_avx2_d_plan, be_small_avx2_c_plan,
    be_small_avx2_z_plan;
be_small_planner be_small_avx512_s_plan, be_small_avx512_d_plan, be_small_avx512_c_plan,
    be_small_avx512_z_plan;
#endif

be_small_planner be_small_row_plan;

/* A single row has no tiles. */
void be_small_row_plan(be_small_plan *plan)
{
    (void)plan;
}

static void run_steps(const be_gemm_args *call, const void *a, const void *b, void *c,
                      int64_t height, bool packed)
{
    (void)height;
    (void)packed;
    const be_small_plan *plan = (const be_small_plan *)call;
    const be_small_step *end = plan->steps + plan->step_count;
    for (const be_small_step *step = plan->steps; step < end; step++)
        step->tile(call, (const char *)a + step->a_bytes, (const char *)b + step->b_bytes,
                   (char *)c + step->c_bytes, step->height, false);
}

static void run_unplanned(const be_gemm_args *call, const void *a, const void *b, void *c,
                          int64_t height, bool packed)
{
    (void)height;
    (void)packed;
    be_gemm_args whole = *call;
    whole.a = a;
    whole.b = b;
    whole.c = c;
    ((const be_small_plan *)call)->unplanned(&whole);
}

/* Prefetching the next member gains on a Xeon, beyond its L2 cache, about what it loses on an EPYC.
 */
static void run_members(const be_gemm_args *call, const void *a, const void *b, void *c,
                        int64_t height, bool packed)
{
    const be_small_plan *plan = (const be_small_plan *)call;
    const int64_t size = be_element_bytes(call->type);
    const int64_t a_step = plan->batch.a_step * size;
    const int64_t b_step = plan->batch.b_step * size;
    const int64_t c_step = plan->batch.c_step * size;
    for (int64_t left = plan->batch.count; left > 0; left--) {
        plan->member_entry(call, a, b, c, height, packed);
        a = (const char *)a + a_step;
        b = (const char *)b + b_step;
        c = (char *)c + c_step;
    }
}

void be_plan_small(be_small_plan *plan, be_simd simd, const be_gemm_batch *batch)
{
    static be_small_planner *const planners[BE_SIMD_COUNT][BE_TYPE_COUNT] = {
        {be_small_plain_s_plan, be_small_plain_d_plan, be_small_plain_c_plan,
         be_small_plain_z_plan},
#ifdef __x86_64__
        {be_small_avx2_s_plan, be_small_avx2_d_plan, be_small_avx2_c_plan, be_small_avx2_z_plan},
        {be_small_avx512_s_plan, be_small_avx512_d_plan, be_small_avx512_c_plan,
         be_small_avx512_z_plan},
#endif
    };
    const be_gemm_args *call = &batch->first;
    const size_t size = (size_t)be_element_bytes(call->type);
    plan->batch = *batch;
    plan->batch.first.alpha = memcpy(&plan->batch.alpha, call->alpha, size);
    plan->batch.first.beta = memcpy(&plan->batch.beta, call->beta, size);
    plan->step_count = 0;
    planners[simd][call->type](plan);
    const int64_t count = plan->step_count;
    plan->member_entry = count == 0 ? run_unplanned : count == 1 ? plan->steps[0].tile : run_steps;
    plan->entry = batch->count == 1 ? plan->member_entry : run_members;
    plan->height = count == 1 ? plan->steps[0].height : 0;
}
