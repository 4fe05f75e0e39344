#include "runtime/library/operation.h"

#include "base/numbers.h"
#include "model/placement.h"
#include "runtime/shared_gpu.h"

#include <math.h>

be_matrix be_whole_of(be_storage *storage, be_layout layout)
{
    if (!storage)
        return (be_matrix){0};
    return (be_matrix){
        storage, layout, {0, storage->rows}, {0, storage->columns}, {0, storage->batch}};
}

bool be_is_whole(const be_matrix *matrix)
{
    const be_storage *storage = matrix->storage;
    return matrix->rows.count == storage->rows && matrix->columns.count == storage->columns &&
           matrix->members.count == storage->batch;
}

static bool meet(be_range one, be_range other)
{
    return be_max(one.first, other.first) <
           be_min(one.first + one.count, other.first + other.count);
}

bool be_overlap(const be_matrix *one, const be_matrix *other)
{
    return one->storage == other->storage && meet(one->rows, other->rows) &&
           meet(one->columns, other->columns) && meet(one->members, other->members);
}

char *be_member_at(const be_matrix *matrix, be_place place, int64_t member)
{
    const be_side *side = &matrix->storage->sides[place];
    const int64_t index = matrix->members.first + (matrix->members.count > 1 ? member : 0);
    return side->elements +
           (index * side->stride + matrix->columns.first * side->leading + matrix->rows.first) *
               be_element_bytes(matrix->storage->type);
}

/* Each storage of an operation once, the result's first. */
typedef struct {
    int count;
    be_storage *storages[1 + BE_MOST_INPUTS];
    bool needs_values[1 + BE_MOST_INPUTS];
} operands;

static operands gather(const be_operation *operation)
{
    const be_matrix *result = operation->result;
    operands all = {1, {result->storage}, {operation->reads_result || !be_is_whole(result)}};
    for (int i = 0; i < BE_MOST_INPUTS && operation->inputs[i]; i++) {
        int place = 0;
        while (place < all.count && all.storages[place] != operation->inputs[i]->storage)
            place++;
        all.count += place == all.count;
        all.storages[place] = operation->inputs[i]->storage;
        all.needs_values[place] = true;
    }
    return all;
}

static be_tenant tenant_of(const operands *all, int index, int threads)
{
    be_storage *storage = all->storages[index];
    const be_gpu_profile *gpu = &storage->context->profile.machine.gpu;
    const double bytes = (double)be_storage_card_bytes(storage);
    const bool on_host = storage->sides[BE_ON_HOST].is_current;
    const bool on_card = storage->sides[BE_ON_CARD].is_current;
    const double down = be_staged_seconds(gpu, BE_DOWN, bytes, threads);
    be_tenant tenant = {.rent_seconds = storage->rent_seconds};
    if (all->needs_values[index] && !on_host)
        tenant.move_seconds[BE_ON_HOST] = down;
    if (all->needs_values[index] && !on_card)
        tenant.move_seconds[BE_ON_CARD] = be_staged_seconds(gpu, BE_UP, bytes, threads);
    /* A result that the host has been looking at will have to come back. */
    if (index == 0 && on_host)
        tenant.move_seconds[BE_ON_CARD] += down;
    return tenant;
}

static be_place choose(const be_operation *operation, const operands *all)
{
    be_context *context = all->storages[0]->context;
    if (isinf(operation->work_seconds[BE_ON_CARD]))
        return BE_ON_HOST;
    for (int i = 0; i < all->count; i++)
        if (all->storages[i]->pin != BE_ANYWHERE)
            return all->storages[i]->pin;
    const be_gpu_state state = be_shared_gpu_state();
    if (state == BE_GPU_COLD) {
        context->forgone_seconds +=
            fmax(0, operation->work_seconds[BE_ON_HOST] - operation->work_seconds[BE_ON_CARD]);
        if (context->forgone_seconds >= context->profile.machine.gpu.start_seconds) {
            be_shared_gpu_guard_exit();
            be_shared_gpu_start_soon();
        }
    }
    if (state != BE_GPU_READY)
        return BE_ON_HOST;
    be_tenant tenants[1 + BE_MOST_INPUTS];
    const int threads = be_context_resources(context).staging_threads;
    for (int i = 0; i < all->count; i++)
        tenants[i] = tenant_of(all, i, threads);
    return be_place_operation(operation->work_seconds, tenants, all->count);
}

/* Finds out first whether all can fit, so as not to evict in vain. */
static be_status send(const operands *all, be_gpu *gpu)
{
    be_context *context = all->storages[0]->context;
    int64_t bytes = context->pinned_bytes;
    for (int i = 0; i < all->count; i++) {
        const be_storage *storage = all->storages[i];
        if (be_storage_is_lost(storage) && all->needs_values[i])
            return BE_ERROR_INPUT;
        bytes += storage->pin == BE_ON_CARD ? 0 : be_storage_card_bytes(storage);
    }
    be_status status = bytes > be_device_budget(context->card_limit_bytes, gpu->info.memory_bytes)
                           ? BE_ERROR_MEMORY
                           : BE_OK;
    for (int i = 0; i < all->count; i++)
        all->storages[i]->is_in_use = true;
    for (int i = 0; status == BE_OK && i < all->count; i++)
        status = be_storage_send(all->storages[i], gpu, all->needs_values[i]);
    for (int i = 0; i < all->count; i++)
        all->storages[i]->is_in_use = false;
    return status;
}

static bool try_card(const be_operation *operation, const operands *all)
{
    be_gpu *gpu = be_card_enter();
    if (!gpu)
        return false;
    be_storage *result = all->storages[0];
    be_status status = send(all, gpu);
    if (status == BE_OK) {
        result->context->has_queued = true;
        status = operation->on_card(operation->arguments, gpu);
        /* A failure may have left the result half written. */
        result->sides[BE_ON_CARD].is_current = false;
    }
    if (status == BE_OK)
        be_storage_note_write(result, BE_ON_CARD);
    return be_card_leave(gpu, status, NULL) == BE_OK;
}

be_status be_run_operation(const be_operation *operation, be_error *error)
{
    const operands all = gather(operation);
    if (choose(operation, &all) == BE_ON_CARD && try_card(operation, &all))
        return BE_OK;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < all.count; i++)
        status = all.needs_values[i] ? be_storage_fetch(all.storages[i], error) : BE_OK;
    if (status != BE_OK) {
        /* What the result holds now is not what the caller will take it for. */
        be_storage_note_write(all.storages[0], BE_ANYWHERE);
        return status;
    }
    operation->on_host(operation->arguments);
    be_storage_note_write(all.storages[0], BE_ON_HOST);
    return BE_OK;
}
