/* C never goes up: beta is applied on the host as each chunk lands. That saves a trip over the
 * link, and keeps the old C until the new one has arrived. */
#include "device/product.h"

#include "base/numbers.h"

#include <stddef.h>
#include <string.h>

/* The GPU's copy engine is slow on short runs, and takes no pitch of 2 GiB. */
static bool crosses_directly(const be_gpu *gpu, be_type type, const void *matrix, int64_t leading,
                             int64_t rows, int64_t columns)
{
    const int64_t least_run_bytes = 256;
    const int64_t size = be_element_bytes(type);
    return (rows * size >= least_run_bytes || rows == leading) && leading <= INT32_MAX / size &&
           gpu->backend->is_pinned(gpu->device, matrix, ((columns - 1) * leading + rows) * size);
}

unsigned be_pinned_matrices(const be_gpu *gpu, const be_gemm_args *call)
{
    const be_type type = call->type;
    const bool a = crosses_directly(gpu, type, call->a, call->lda, be_stored_rows_a(call),
                                    be_stored_columns_a(call));
    const bool b = crosses_directly(gpu, type, call->b, call->ldb, be_stored_rows_b(call),
                                    be_stored_columns_b(call));
    const bool c = be_scalar_is(type, call->beta, 0) &&
                   crosses_directly(gpu, type, call->c, call->ldc, call->m, call->n);
    return (a ? BE_PINNED_A : 0U) | (b ? BE_PINNED_B : 0U) | (c ? BE_PINNED_C : 0U);
}

static int64_t count_tiles(const be_gemm_args *call, const be_plan *plan)
{
    return be_divide_up(call->m, plan->m) * be_divide_up(call->n, plan->n);
}

static be_range range_of(int64_t index, int64_t size, int64_t total)
{
    return (be_range){index * size, be_min(size, total - index * size)};
}

/* A block of C, over the whole depth. */
static be_gemm_args tile_of(const be_gemm_args *call, const be_plan *plan, int64_t index)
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

/* On the GPU A and B lie as they do on the host. The strips of C lie end to end, so that each
 * comes down in one run. */
static int build_stages(be_offloading *work, const be_gemm_args *block, bool is_first, bool is_last)
{
    const be_gpu *gpu = work->gpu;
    const be_plan *plan = &work->progress.plan;
    be_stage *stages = work->stages;
    const be_type type = block->type;
    const be_range depth = {0, block->k};
    be_gemm_args whole = *block;
    whole.a = gpu->arena;
    whole.b = gpu->arena + plan->a_bytes;
    whole.lda = be_padded_rows(type, be_stored_rows_a(block));
    whole.ldb = be_padded_rows(type, be_stored_rows_b(block));
    if (plan->has_a) {
        whole.a = work->progress.reuse.on_gpu[0];
        whole.lda = block->lda;
    }
    if (plan->has_b) {
        whole.b = work->progress.reuse.on_gpu[1];
        whole.ldb = block->ldb;
    }
    whole.beta = is_first ? be_zero() : be_one(type);
    char *strip = gpu->arena + plan->a_bytes + plan->b_bytes;

    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, block->m, block->n, steps);
    for (int i = 0; i < count; i++) {
        const be_gemm_args host = be_gemm_part(block, steps[i].rows, steps[i].columns, depth);
        be_gemm_args on_gpu = be_gemm_part(&whole, steps[i].rows, steps[i].columns, depth);
        on_gpu.c = strip;
        on_gpu.ldc = be_padded_rows(type, on_gpu.m);
        strip += on_gpu.ldc * on_gpu.n * be_element_bytes(type);
        stages[i] =
            (be_stage){.product = on_gpu,
                       .is_source_pinned =
                           work->resources.pinned & (steps[i].sends_a ? BE_PINNED_A : BE_PINNED_B),
                       .upload = steps[i].sends_a
                                     ? copy_of(type, on_gpu.a, on_gpu.lda, host.a, host.lda,
                                               be_stored_rows_a(&host), be_stored_columns_a(&host))
                                     : copy_of(type, on_gpu.b, on_gpu.ldb, host.b, host.ldb,
                                               be_stored_rows_b(&host), be_stored_columns_b(&host)),
                       .download = copy_of(type, host.c, host.ldc, on_gpu.c, on_gpu.ldc, host.m,
                                           is_last ? host.n : 0)};
        if (steps[i].sends_a ? plan->has_a : plan->has_b)
            stages[i].upload = (be_copy){0};
    }
    return count;
}

static void begin_block(be_offloading *work)
{
    const be_plan *plan = &work->progress.plan;
    const be_gemm_args tile = tile_of(&work->call, plan, work->progress.tiles);
    const int64_t layers = be_divide_up(tile.k, plan->k);
    const bool is_last = work->layer == layers - 1;
    const be_gemm_args block = be_gemm_part(&tile, (be_range){0, tile.m}, (be_range){0, tile.n},
                                            range_of(work->layer, plan->k, tile.k));
    /* beta == 0 means "do not read C": it may hold NaN. */
    const void *beta = be_scalar_is(tile.type, tile.beta, 0) ? NULL : tile.beta;
    work->job =
        (be_job){.stages = work->stages,
                 .count = build_stages(work, &block, work->layer == 0, is_last),
                 .threads = work->resources.staging_threads,
                 .type = tile.type,
                 .beta = beta,
                 .is_target_pinned = is_last && !beta && work->resources.pinned & BE_PINNED_C,
                 .precision = work->resources.precision};
    work->layer = is_last ? 0 : work->layer + 1;
    work->queued_share += be_gemm_flops(&block) / be_gemm_flops(&work->call);
    be_pipeline_begin(&work->pipeline, work->gpu, &work->job);
}

static void end_block(be_offloading *work)
{
    const be_pipeline *run = &work->pipeline;
    be_pipeline_end(&work->pipeline);
    work->status = run->status;
    work->unattended_seconds += run->unattended_seconds;
    work->progress.is_native |= run->is_native;
    if (run->status != BE_OK)
        work->progress.landed = run->landed;
    else if (work->layer == 0)
        work->progress.tiles++;
}

/* Too little memory means smaller blocks. Growing by doubling spares a program with rising sizes an
 * allocation at each call. */
static be_status make_room(void *context)
{
    be_offloading *work = context;
    be_gpu *gpu = work->gpu;
    const be_gemm_args *call = &work->call;
    const int64_t limit = be_device_budget(work->resources.device_bytes, gpu->info.memory_bytes);
    const unsigned resident = work->progress.reuse.mirrored;
    be_plan *plan = &work->progress.plan;
    be_status status = BE_ERROR_MEMORY;
    gpu->uses++;
    for (int64_t budget = limit;
         status == BE_ERROR_MEMORY && be_plan_product(call, budget, plan);) {
        be_plan_for_resident(call, resident, plan);
        const int64_t needed = plan->a_bytes + plan->b_bytes + plan->c_bytes;
        if (needed <= gpu->arena_bytes)
            return BE_OK;
        const int64_t spare = be_max(be_min(budget, limit - gpu->mirrors.bytes), needed);
        const int64_t ample = be_clamp(be_min(2 * gpu->arena_bytes, BE_GIB), needed, spare);
        status = be_gpu_reserve(gpu, ample, limit);
        if (status == BE_ERROR_MEMORY && resident)
            break;
        budget = ample > needed ? needed : needed / 2;
    }
    return status;
}

/* Only a product of one block can read its operands in their mirrors. */
static be_status prepare(be_offloading *work)
{
    be_resources *resources = &work->resources;
    be_plan *plan = &work->progress.plan;
    const be_call call = be_gemm_call(&work->call);
    const int64_t budget = be_device_budget(resources->device_bytes, work->gpu->info.memory_bytes);
    if (resources->resident &&
        !(be_plan_product(&work->call, budget, plan) && be_is_one_block(&work->call, plan)))
        resources->resident = 0;
    return be_mirror_inputs(work->gpu, &call, resources, &work->progress.reuse, make_room, work);
}

/* The arena still has the strips of a product that was one block. All of C has landed by now. */
static be_status keep_result(be_offloading *work)
{
    const int c = 2;
    if (!(work->resources.kept >> c & 1) || !be_is_one_block(&work->call, &work->progress.plan))
        return BE_OK;
    const be_call call = be_gemm_call(&work->call);
    be_copy pieces[BE_MOST_STEPS];
    for (int i = 0; i < work->job.count; i++)
        pieces[i] = work->stages[i].download;
    return be_mirror_result(work->gpu, &call, c, &work->resources, pieces, work->job.count,
                            &work->progress.reuse);
}

void be_offload_begin(be_offloading *work, be_gpu *gpu, const be_gemm_args *call,
                      const be_resources *resources, bool lets_go)
{
    /* The stages and the pipeline are large, and are filled for each block. */
    memset(work, 0, offsetof(be_offloading, stages));
    work->gpu = gpu;
    work->call = *call;
    work->resources = *resources;
    work->lets_go = lets_go;
}

static void go_on(be_offloading *work, bool only_looks)
{
    be_progress *progress = &work->progress;
    if (work->is_away) {
        if (only_looks && !work->gpu->abandoned && be_pipeline_is_busy(&work->pipeline))
            return;
        work->is_away = false;
        end_block(work);
    } else {
        work->status = prepare(work);
        if (work->status == BE_OK && work->resources.pinned == BE_ALL_PINNED)
            be_plan_for_pinned(work->call.type, &progress->plan);
    }
    while (work->status == BE_OK && progress->tiles < count_tiles(&work->call, &progress->plan)) {
        begin_block(work);
        if (work->lets_go)
            be_pipeline_feed(&work->pipeline);
        work->is_away = work->lets_go && work->pipeline.status == BE_OK;
        if (work->is_away)
            return;
        end_block(work);
    }
    if (work->status == BE_OK)
        work->status = keep_result(work);
}

void be_offload_attend(be_offloading *work, bool only_looks)
{
    be_gpu *gpu = work->gpu;
    /* While the host was away, exit() may have torn the driver down. */
    const bool owes_c = work->is_away && work->job.is_target_pinned;
    work->status =
        gpu->abandoned && !owes_c ? BE_ERROR_UNAVAILABLE : gpu->backend->enter(gpu->device);
    if (work->status != BE_OK) {
        work->is_away = false;
        return;
    }
    go_on(work, only_looks);
    gpu->backend->leave(gpu->device);
}

be_status be_offload(be_gpu *gpu, const be_gemm_args *call, const be_resources *resources,
                     be_progress *progress)
{
    be_offloading work;
    be_offload_begin(&work, gpu, call, resources, false);
    be_offload_attend(&work, false);
    *progress = work.progress;
    return work.status;
}

void be_finish_offload(const be_gemm_args *call, const be_progress *progress,
                       be_host_multiplier host)
{
    const be_plan *plan = &progress->plan;
    const be_cursor landed = progress->landed;
    if (progress->tiles == 0 && landed.stage == 0 && landed.column == 0) {
        host.multiply(host.context, call);
        return;
    }
    if (progress->tiles == count_tiles(call, plan))
        return;
    const be_gemm_args torn = tile_of(call, plan, progress->tiles);
    be_step steps[BE_MOST_STEPS];
    const int count = be_plan_steps(plan, torn.m, torn.n, steps);
    for (int i = landed.stage; i < count; i++) {
        const int64_t done = i == landed.stage ? landed.column : 0;
        const be_range columns = {steps[i].columns.first + done, steps[i].columns.count - done};
        const be_gemm_args part =
            be_gemm_part(&torn, steps[i].rows, columns, (be_range){0, torn.k});
        if (part.n > 0)
            host.multiply(host.context, &part);
    }
    for (int64_t index = progress->tiles + 1; index < count_tiles(call, plan); index++) {
        const be_gemm_args tile = tile_of(call, plan, index);
        host.multiply(host.context, &tile);
    }
}
