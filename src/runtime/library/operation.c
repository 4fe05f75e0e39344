#include "runtime/library/operation.h"

#include "backend/cpu/kernels/kernels.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/library/entry.h"
#include "runtime/library/sharing.h"
#include "runtime/library/shortcut.h"
#include "timing/clock.h"

#include <math.h>

BE_ALWAYS_INLINE be_block block_of(const be_operation *operation, int index, be_place place,
                                   const be_block *first)
{
    const be_matrix *matrix = operation->matrices[index];
    const be_role role = operation->signature->operands[index].role;
    const be_block stored = {be_member_at(matrix, place, 0),
                             matrix->rows.count,
                             matrix->columns.count,
                             1,
                             matrix->storage->sides[place].leading,
                             be_member_step(matrix, place)};
    if (role == BE_AS_GIVEN || role == BE_TRIANGLE)
        return matrix->layout == BE_ROW_MAJOR ? be_transposed(stored) : stored;
    if (role == BE_TURNED || role == BE_TURNED_TRIANGLE)
        return matrix->layout == BE_ROW_MAJOR ? stored : be_transposed(stored);
    if (role == BE_ITS_DIAGONAL)
        return be_diagonal_of(stored);
    const be_block vector = stored.columns == 1 ? stored : be_transposed(stored);
    if (index == 0 || operation->signature->kernel != be_kernel_map)
        return vector;
    return role == BE_ROW_VALUES ? be_repeated(vector, first->columns)
                                 : be_transposed(be_repeated(vector, first->rows));
}

BE_ALWAYS_INLINE be_kernel_call call_of(const be_operation *operation, be_place place,
                                        be_block blocks[BE_MOST_OPERANDS])
{
    const be_signature *signature = operation->signature;
    blocks[0] = block_of(operation, 0, place, NULL);
    for (int i = 1; i < signature->count; i++)
        blocks[i] = block_of(operation, i, place, blocks);
    return (be_kernel_call){signature->kernel,
                            be_type_of(operation),
                            signature->options,
                            operation->matrices[0]->members.count,
                            {operation->alpha[0], operation->alpha[1]},
                            {operation->beta[0], operation->beta[1]},
                            blocks,
                            NULL};
}

static be_estimate *estimate_of(const be_operation *operation, be_context *context)
{
    const be_signature *signature = operation->signature;
    const be_matrix *first = operation->matrices[0];
    const be_gemm_call *product = operation->product ? &operation->product->first : NULL;
    const bool is_turned = signature->operands[0].role == BE_TURNED;
    const be_type type = be_type_of(operation);
    const int options = product ? (int)(product->op_a * 4 + product->op_b) : signature->options;
    const bool multiplies = product && signature->operands[1].access != BE_IGNORES;
    const be_work_key key = {
        is_turned ? be_columns_of(first) : be_rows_of(first),
        is_turned ? be_rows_of(first) : be_columns_of(first), multiplies ? product->k : 0,
        first->members.count,
        ((int64_t)options * BE_KERNEL_COUNT + signature->kernel) * BE_TYPE_COUNT + type + 1};
    bool is_new = false;
    be_estimate *estimate = be_find_estimate(context, &key, &is_new);
    if (is_new) {
        const be_resources resources =
            be_resources_now(context->blas, 0, context->card_limit_bytes);
        be_estimate_work(estimate, &context->profile, &resources, context->allowance,
                         signature->kernel, signature->options, type, product);
    }
    return estimate;
}

/* Each storage of an operation once, the first result's first. */
typedef struct {
    int count;
    struct {
        be_storage *storage;
        bool is_needed, is_written;
    } of[BE_MOST_OPERANDS];
} operands;

static void gather(const be_operation *operation, operands *all)
{
    *all = (operands){0};
    for (int i = 0; i < operation->signature->count; i++) {
        const be_matrix *matrix = operation->matrices[i];
        const be_access access = operation->signature->operands[i].access;
        if (access == BE_IGNORES)
            continue;
        int place = 0;
        while (place < all->count && all->of[place].storage != matrix->storage)
            place++;
        all->count += place == all->count;
        all->of[place].storage = matrix->storage;
        all->of[place].is_needed |= access != BE_WRITES || !be_is_whole(matrix);
        all->of[place].is_written |= access != BE_READS;
    }
}

static void note_writes(const operands *all, be_place place)
{
    for (int i = 0; i < all->count; i++)
        if (all->of[i].is_written)
            be_storage_note_result(all->of[i].storage, place);
}

static be_tenant tenant_of(const operands *all, int index)
{
    be_storage *storage = all->of[index].storage;
    be_tenant tenant = {.rent = &storage->rent};
    for (be_place place = BE_ON_HOST; place <= BE_ON_CARD; place++)
        if (all->of[index].is_needed && !storage->sides[place].is_current)
            tenant.move_seconds[place] = storage->rent.trip_seconds[place];
    /* A result that the host has been looking at will have to come back. */
    if (all->of[index].is_written && storage->sides[BE_ON_HOST].is_current)
        tenant.move_seconds[BE_ON_CARD] += storage->rent.trip_seconds[BE_ON_HOST];
    return tenant;
}

/* Whether the card is up. If not, what it would have saved counts towards its start. */
static bool wish_for_card(be_context *context, double saved_seconds)
{
    const be_gpu_state state = be_shared_gpu_state();
    context->lacks_card = state > BE_GPU_READY;
    if (state == BE_GPU_COLD) {
        context->forgone_seconds += saved_seconds;
        if (context->forgone_seconds >= context->profile.machine.gpu.start_seconds) {
            be_shared_gpu_guard_exit();
            be_shared_gpu_start_soon();
        }
    }
    return state == BE_GPU_READY;
}

/* The first pin among the operands. */
static be_place pin_of(const operands *all)
{
    for (int i = 0; i < all->count; i++)
        if (all->of[i].storage->pin != BE_ANYWHERE)
            return all->of[i].storage->pin;
    return BE_ANYWHERE;
}

static void consider_sharing(be_context *context, const operands *all, be_estimate *estimate)
{
    be_offer_sharing(estimate, false);
    const double saved_seconds = estimate->seconds[estimate->best] - estimate->split.seconds;
    be_offer_sharing(estimate,
                     pin_of(all) == BE_ANYWHERE && wish_for_card(context, fmax(saved_seconds, 0)));
}

static be_place choose(be_context *context, const operands *all, const be_estimate *estimate)
{
    const double seconds[2] = {estimate->seconds[estimate->best], estimate->card_seconds};
    if (isinf(seconds[BE_ON_CARD]))
        return BE_ON_HOST;
    if (pin_of(all) != BE_ANYWHERE)
        return pin_of(all);
    be_tenant tenants[BE_MOST_OPERANDS];
    for (int i = 0; i < all->count; i++) {
        tenants[i] = tenant_of(all, i);
        all->of[i].storage->is_rewritten = false;
    }
    return be_place_operation(seconds, tenants, all->count) == BE_ON_CARD &&
                   wish_for_card(context, seconds[BE_ON_HOST] - seconds[BE_ON_CARD])
               ? BE_ON_CARD
               : BE_ON_HOST;
}

/* Finds out first whether all can fit, so as not to evict in vain. */
static be_status send(be_context *context, const operands *all, be_gpu *gpu)
{
    int64_t bytes = context->pinned_bytes;
    for (int i = 0; i < all->count; i++) {
        const be_storage *storage = all->of[i].storage;
        if (be_storage_is_lost(storage) && all->of[i].is_needed)
            return BE_ERROR_INPUT;
        bytes += storage->pin == BE_ON_CARD ? 0 : be_storage_card_bytes(storage);
    }
    be_status status = bytes > be_device_budget(context->card_limit_bytes, gpu->info.memory_bytes)
                           ? BE_ERROR_MEMORY
                           : BE_OK;
    for (int i = 0; i < all->count; i++)
        all->of[i].storage->is_in_use = true;
    for (int i = 0; status == BE_OK && i < all->count; i++)
        status = be_storage_send(all->of[i].storage, gpu, all->of[i].is_needed);
    for (int i = 0; i < all->count; i++)
        all->of[i].storage->is_in_use = false;
    return status;
}

/* A card that refuses the precision multiplies natively. */
static be_status run_in_precision(be_gpu *gpu, const be_kernel_call *call, be_precision precision)
{
    const be_backend *backend = gpu->backend;
    if (precision == BE_PRECISION_NATIVE)
        return backend->run(gpu->device, call);
    if (backend->set_precision(gpu->device, precision) == BE_ERROR_DEVICE)
        return BE_ERROR_DEVICE;
    const be_status status = backend->run(gpu->device, call);
    return status == BE_ERROR_DEVICE ||
                   backend->set_precision(gpu->device, BE_PRECISION_NATIVE) != BE_OK
               ? BE_ERROR_DEVICE
               : status;
}

static bool try_card(const be_operation *operation, be_context *context, const operands *all,
                     const be_estimate *estimate)
{
    be_gpu *gpu = be_card_enter();
    if (!gpu)
        return false;
    be_status status = send(context, all, gpu);
    if (status == BE_OK) {
        be_block blocks[BE_MOST_OPERANDS] = {0};
        const be_kernel_call call = call_of(operation, BE_ON_CARD, blocks);
        const be_entry entry = be_begin_entry(context, operation->signature->name, "on the card",
                                              estimate->flops, estimate->bytes, gpu);
        context->has_queued = true;
        status = run_in_precision(gpu, &call, estimate->precision);
        be_end_entry(&entry);
    }
    if (status == BE_OK)
        note_writes(all, BE_ON_CARD);
    return be_card_leave(gpu, status, NULL) == BE_OK;
}

BE_ALWAYS_INLINE be_status work_on_host(const be_operation *operation, be_route route,
                                        be_error *error)
{
    if (operation->product) {
        (route == BE_ROUTE_SMALL ? be_multiply_small : be_multiply_by_blas)(operation->product);
        return BE_OK;
    }
    be_block blocks[BE_MOST_OPERANDS];
    const be_kernel_call call = call_of(operation, BE_ON_HOST, blocks);
    return be_cpu_run(&call, error);
}

static be_status work_and_learn(const be_operation *operation, be_estimate *estimate,
                                be_error *error)
{
    be_context *context = operation->matrices[0]->storage->context;
    bool is_timed = false;
    const be_route route = be_next_route(estimate, &is_timed);
    const be_entry entry = be_begin_entry(context, operation->signature->name,
                                          route == BE_ROUTE_HYBRID ? "on both" : "on the host",
                                          estimate->flops, estimate->bytes, NULL);
    const int64_t start = is_timed ? be_now_nanoseconds() : 0;
    be_status status = BE_OK;
    if (route == BE_ROUTE_HYBRID)
        be_share_with_card(context, &operation->product->first, estimate);
    else
        status = work_on_host(operation, route, error);
    if (is_timed && status == BE_OK)
        be_observe_route(estimate, route, (double)(be_now_nanoseconds() - start + 1) * 1e-9);
    be_end_entry(&entry);
    return status;
}

static be_status place_and_run(const be_operation *operation, be_context *context,
                               be_estimate *estimate, be_error *error)
{
    operands all;
    gather(operation, &all);
    if (!isinf(estimate->split.seconds))
        consider_sharing(context, &all, estimate);
    if (choose(context, &all, estimate) == BE_ON_CARD &&
        try_card(operation, context, &all, estimate))
        return BE_OK;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < all.count; i++)
        status = all.of[i].is_needed ? be_storage_fetch(all.of[i].storage, error) : BE_OK;
    if (status != BE_OK) {
        /* What the results hold now is not what the caller will take them for. */
        note_writes(&all, BE_ANYWHERE);
        return status;
    }
    status = work_and_learn(operation, estimate, error);
    if (status == BE_OK)
        note_writes(&all, BE_ON_HOST);
    return status;
}

BE_ALWAYS_INLINE bool have_settled(const be_operation *operation, const be_context *context)
{
    for (int i = 0; i < operation->signature->count; i++)
        if (!be_has_settled(operation->matrices[i]->storage, context))
            return false;
    return !context->regions;
}

/* Less than it takes to look up what is known of it. */
BE_ALWAYS_INLINE bool is_trifling(const be_operation *operation)
{
    const be_matrix *first = operation->matrices[0];
    return operation->signature->kernel == be_kernel_map &&
           first->rows.count * first->columns.count * first->members.count <=
               BE_MOST_TRIFLING_ELEMENTS;
}

static bool is_for_the_host(const be_estimate *estimate)
{
    return estimate->card_seconds >= estimate->seconds[estimate->best] &&
           isinf(estimate->split.seconds);
}

be_status be_run_operation(const be_operation *operation, be_error *error)
{
    be_context *context = operation->matrices[0]->storage->context;
    const bool is_settled = have_settled(operation, context);
    be_status status = BE_OK;
    if (is_settled && is_trifling(operation)) {
        status = work_on_host(operation, BE_ROUTE_CPU, error);
    } else {
        be_estimate *estimate = estimate_of(operation, context);
        if (!is_settled || !is_for_the_host(estimate))
            return place_and_run(operation, context, estimate, error);
        status = work_and_learn(operation, estimate, error);
    }
    for (int i = 0; i < operation->signature->count; i++)
        if (operation->signature->operands[i].access >= BE_WRITES)
            be_storage_note_result(operation->matrices[i]->storage, BE_ON_HOST);
    return status;
}

be_route be_settled_route(const be_operation *operation)
{
    be_context *context = operation->matrices[0]->storage->context;
    if (!have_settled(operation, context))
        return BE_ROUTE_COUNT;
    const be_estimate *estimate = estimate_of(operation, context);
    return be_is_decided(estimate) && is_for_the_host(estimate) ? estimate->best : BE_ROUTE_COUNT;
}
