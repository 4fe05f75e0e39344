/* C never goes up: beta is applied on the host as each chunk lands. That saves a trip over the
 * link, and keeps the old C until the new one has arrived. */
#include "runtime/offload.h"

#include "base/numbers.h"

#include <stddef.h>

static int64_t count_tiles(const be_gemm_call *call, const be_plan *plan)
{
    return be_divide_up(call->m, plan->m) * be_divide_up(call->n, plan->n);
}

static be_range range_of(int64_t index, int64_t size, int64_t total)
{
    return (be_range){index * size, be_min(size, total - index * size)};
}

/* A block of C, over the whole depth. */
static be_gemm_call tile_of(const be_gemm_call *call, const be_plan *plan, int64_t index)
{
    const int64_t down = be_divide_up(call->m, plan->m);
    return be_gemm_part(call, range_of(index % down, plan->m, call->m),
                        range_of(index / down, plan->n, call->n), (be_range){0, call->k});
}

static be_copy copy_of(be_type type, const void *target, int64_t target_leading, const void *source,
                       int64_t source_leading, int64_t rows, int64_t columns)
{
    const int64_t size = be_element_bytes(type);
    return (be_copy){(void *)target,        target_leading * size, source,
                     source_leading * size, rows * size,           columns};
}

/* On the card A and B lie as they do on the host. The strips of C lie end to end, so that each
 * comes down in one run. */
static int build_stages(const be_gpu *gpu, const be_plan *plan, const be_gemm_call *block,
                        bool is_first, bool is_last, be_stage stages[BE_MOST_STEPS])
{
    const be_type type = block->type;
    const be_range depth = {0, block->k};
    be_gemm_call mirror = *block;
    mirror.a = gpu->arena;
    mirror.b = gpu->arena + plan->a_bytes;
    mirror.lda = be_padded_rows(type, be_stored_rows_a(block));
    mirror.ldb = be_padded_rows(type, be_stored_rows_b(block));
    mirror.beta = is_first ? be_zero() : be_one(type);
    char *strip = gpu->arena + plan->a_bytes + plan->b_bytes;

    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, block->m, block->n, steps);
    for (int i = 0; i < count; i++) {
        const be_gemm_call host = be_gemm_part(block, steps[i].rows, steps[i].columns, depth);
        be_gemm_call card = be_gemm_part(&mirror, steps[i].rows, steps[i].columns, depth);
        card.c = strip;
        card.ldc = be_padded_rows(type, card.m);
        strip += card.ldc * card.n * be_element_bytes(type);
        stages[i].product = card;
        stages[i].upload = steps[i].sends_a
                               ? copy_of(type, card.a, card.lda, host.a, host.lda,
                                         be_stored_rows_a(&host), be_stored_columns_a(&host))
                               : copy_of(type, card.b, card.ldb, host.b, host.ldb,
                                         be_stored_rows_b(&host), be_stored_columns_b(&host));
        stages[i].download =
            copy_of(type, host.c, host.ldc, card.c, card.ldc, host.m, is_last ? host.n : 0);
    }
    return count;
}

static be_status offload_tile(be_gpu *gpu, const be_gemm_call *tile, int threads,
                              be_progress *progress)
{
    const be_plan *plan = &progress->plan;
    const int64_t layers = be_divide_up(tile->k, plan->k);
    be_stage stages[BE_MOST_STEPS];
    be_job job = {.stages = stages, .threads = threads, .type = tile->type};
    /* beta == 0 means "do not read C": it may hold NaN. */
    job.beta = be_scalar_is(tile->type, tile->beta, 0) ? NULL : tile->beta;
    be_status status = BE_OK;
    for (int64_t layer = 0; status == BE_OK && layer < layers; layer++) {
        const be_gemm_call block =
            be_gemm_part(tile, (be_range){0, tile->m}, (be_range){0, tile->n},
                         range_of(layer, plan->k, tile->k));
        job.count = build_stages(gpu, plan, &block, layer == 0, layer == layers - 1, stages);
        status = be_run_job(gpu, &job, &progress->landed);
    }
    return status;
}

/* Too little memory means smaller blocks. Growing by doubling spares a program with rising sizes an
 * allocation at each call. */
static be_status make_room(be_gpu *gpu, const be_gemm_call *call, int64_t budget, be_plan *plan)
{
    be_status status = BE_ERROR_MEMORY;
    while (status == BE_ERROR_MEMORY && be_plan_product(call, budget, plan)) {
        const int64_t needed = plan->a_bytes + plan->b_bytes + plan->c_bytes;
        if (needed <= gpu->arena_bytes)
            return BE_OK;
        const int64_t ample = be_clamp(be_min(2 * gpu->arena_bytes, BE_GIB), needed, budget);
        status = be_gpu_reserve(gpu, ample);
        budget = ample > needed ? needed : needed / 2;
    }
    return status;
}

be_status be_offload(be_gpu *gpu, const be_gemm_call *call, const be_resources *resources,
                     be_progress *progress)
{
    *progress = (be_progress){0};
    be_status status = gpu->backend->enter(gpu->device);
    if (status != BE_OK)
        return status;
    const int64_t budget = be_device_budget(resources->device_bytes, gpu->info.memory_bytes);
    status = make_room(gpu, call, budget, &progress->plan);
    while (status == BE_OK && progress->tiles < count_tiles(call, &progress->plan)) {
        const be_gemm_call tile = tile_of(call, &progress->plan, progress->tiles);
        status = offload_tile(gpu, &tile, resources->staging_threads, progress);
        if (status == BE_OK) {
            progress->tiles++;
            progress->landed = (be_cursor){0};
        }
    }
    gpu->backend->leave(gpu->device);
    return status;
}

void be_finish_offload(const be_gemm_call *call, const be_progress *progress,
                       void (*multiply)(const void *context, const be_gemm_call *part),
                       const void *context)
{
    const be_plan *plan = &progress->plan;
    const be_cursor landed = progress->landed;
    if (progress->tiles == 0 && landed.stage == 0 && landed.column == 0) {
        multiply(context, call);
        return;
    }
    const be_gemm_call torn = tile_of(call, plan, progress->tiles);
    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, torn.m, torn.n, steps);
    for (int i = landed.stage; i < count; i++) {
        const int64_t done = i == landed.stage ? landed.column : 0;
        const be_range columns = {steps[i].columns.first + done, steps[i].columns.count - done};
        const be_gemm_call part =
            be_gemm_part(&torn, steps[i].rows, columns, (be_range){0, torn.k});
        if (part.n > 0)
            multiply(context, &part);
    }
    for (int64_t index = progress->tiles + 1; index < count_tiles(call, plan); index++) {
        const be_gemm_call tile = tile_of(call, plan, index);
        multiply(context, &tile);
    }
}
