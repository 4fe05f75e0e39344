#include "device/borrowed.h"

#include "base/numbers.h"
#include "device/transfer.h"
#include "device/views.h"
#include "routines/family.h"
#include "routines/method.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

static void *carve(char *memory, int64_t *used_bytes, int64_t bytes)
{
    *used_bytes += be_round_up(bytes, ALIGNMENT);
    return memory ? memory + *used_bytes - be_round_up(bytes, ALIGNMENT) : NULL;
}

static bool is_array(const be_call *call, int index)
{
    return be_is_used(call, index) && be_operand_kind(call, index) != 't';
}

static int64_t whole_bytes(const be_call *call, int index)
{
    return (int64_t)be_operand_bytes(call, index, BE_WHOLE);
}

/* An integer that does not fit becomes one that names no row. */
static void copy_array(const be_call *call, int index, void *own, bool is_inward)
{
    void *theirs = call->operands[index].elements;
    if (!call->is_ilp64 || be_operand_kind(call, index) != 'i') {
        memcpy(is_inward ? own : theirs, is_inward ? theirs : own,
               (size_t)whole_bytes(call, index));
        return;
    }
    for (int64_t i = 0; i < call->operands[index].rows; i++)
        if (is_inward)
            ((int32_t *)own)[i] = (int32_t)be_clamp(((int64_t *)theirs)[i], INT32_MIN, INT32_MAX);
        else
            ((int64_t *)theirs)[i] = ((int32_t *)own)[i];
}

/* Returns the bytes. */
static int64_t hold_arrays(be_borrowed *borrowed)
{
    const be_call *call = borrowed->call;
    int64_t bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++) {
        if (!is_array(call, i))
            continue;
        void *own = borrowed->on_host.operands[i].elements =
            carve(borrowed->arrays, &bytes, whole_bytes(call, i));
        if (own && call->read[i])
            copy_array(call, i, own, true);
    }
    return bytes;
}

/* A vector with a stride is a row. */
static be_buffer buffer_for(be_borrowed *borrowed, int index)
{
    const be_call *call = &borrowed->on_host;
    const char kind = be_operand_kind(call, index);
    const be_type type = kind == 'i'   ? BE_INT32
                         : kind == 'r' ? be_real_type(call->type)
                                       : call->type;
    const be_block given = call->operands[index];
    const be_block block = given.row_step == 1 ? given : be_transposed(given);
    return be_buffer_of(&borrowed->pool, type, block.rows, block.columns, 1,
                        (be_buffer_copy){block.elements, .leading = block.column_step});
}

/* cuSOLVER may change more than LAPACK would, so it gets a copy. */
static bool is_read_in_mirror(const be_borrowed *borrowed, int index)
{
    const be_call *call = borrowed->call;
    return borrowed->reuse.on_gpu[index] && !call->written[index] &&
           be_routines[call->routine].interface == BE_BLAS;
}

/* Between the two copies of a buffer, wherever `on_host` says that the host's is. */
static be_copy copy_for(const be_buffer *buffer, be_place target, char *on_host)
{
    const int64_t size = be_element_bytes(buffer->type);
    char *places[] = {[BE_ON_HOST] = on_host, [BE_ON_CARD] = buffer->copies[BE_ON_CARD].elements};
    const int64_t run = buffer->rows * size;
    return (be_copy){places[target],
                     be_max(buffer->copies[target].leading * size, run),
                     places[!target],
                     be_max(buffer->copies[!target].leading * size, run),
                     run,
                     buffer->columns};
}

static be_status take_from_mirrors(be_borrowed *borrowed)
{
    be_gpu *gpu = borrowed->gpu;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_MOST_OPERANDS; i++) {
        be_buffer *buffer = &borrowed->each[i];
        be_buffer_copy *copy = &buffer->copies[BE_ON_CARD];
        char *mirrored = borrowed->reuse.on_gpu[i];
        if (is_read_in_mirror(borrowed, i)) {
            *copy =
                (be_buffer_copy){mirrored, buffer->copies[BE_ON_HOST].leading, copy->stride, true};
        } else if (mirrored) {
            const be_copy whole = copy_for(buffer, BE_ON_CARD, mirrored);
            status = gpu->backend->copy(gpu->device, &whole);
            copy->is_valid = true;
        }
    }
    return status;
}

/* The workspace is free before the routine and after it. */
static be_status move_view(be_borrowed *borrowed, int index, be_direction direction)
{
    const be_call *call = borrowed->call;
    be_buffer *buffer = &borrowed->each[index];
    const be_view_mover mover = {borrowed->gpu, call->type, borrowed->workspace,
                                 borrowed->pool.staging_threads};
    const be_block operand = be_view_on_gpu(buffer, call->operands[index]);
    buffer->copies[BE_ON_CARD].is_valid = true;
    return direction == BE_UP
               ? be_upload_view(&mover, &call->views[index], operand, call->read[index])
               : be_download_view(&mover, &call->views[index], operand, call->written[index]);
}

static be_status upload_views(be_borrowed *borrowed)
{
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_MOST_OPERANDS; i++)
        if (be_view_of(borrowed->call, i) && borrowed->call->read[i])
            status = move_view(borrowed, i, BE_UP);
    return status;
}

/* Returns the bytes. */
static int64_t lay_out(be_borrowed *borrowed, char *arena)
{
    int64_t bytes = 0;
    for (int i = 0; i < borrowed->buffers.count; i++) {
        be_buffer *buffer = borrowed->buffers.of[i];
        if (buffer && !is_read_in_mirror(borrowed, i))
            buffer->copies[BE_ON_CARD].elements = carve(arena, &bytes, be_buffer_gpu_bytes(buffer));
    }
    borrowed->workspace = carve(arena, &bytes, borrowed->workspace_bytes);
    borrowed->extra = carve(arena, &bytes, borrowed->extra_bytes);
    return bytes;
}

be_status be_ask_workspace(void *context, const be_call *call, int64_t *bytes)
{
    const be_gpu *gpu = context;
    return gpu->backend->supports(call) ? gpu->backend->workspace(gpu->device, call, bytes)
                                        : BE_ERROR_INPUT;
}

static be_status find_workspace(be_borrowed *borrowed)
{
    be_call shapes = borrowed->on_host;
    for (int i = 0; i < borrowed->buffers.count; i++)
        if (borrowed->buffers.of[i])
            shapes.operands[i] = be_view_on_gpu(borrowed->buffers.of[i], shapes.operands[i]);
    if (be_family_of(&shapes)->method)
        return be_plan_method((be_check_link){borrowed->gpu, .workspace = be_ask_workspace},
                              &shapes, &borrowed->on_host, &borrowed->workspace_bytes);
    return borrowed->gpu->backend->workspace(borrowed->gpu->device, &shapes,
                                             &borrowed->workspace_bytes);
}

static be_status make_room(void *context)
{
    be_borrowed *borrowed = context;
    return be_gpu_reserve(borrowed->gpu, lay_out(borrowed, NULL), borrowed->pool.limit_bytes);
}

be_status be_borrow(be_borrowed *borrowed, be_gpu *gpu, const be_call *call,
                    const be_resources *resources, int64_t extra_bytes)
{
    const int64_t budget = be_device_budget(resources->device_bytes, gpu->info.memory_bytes);
    *borrowed = (be_borrowed){
        .backup = {.gpu = gpu, .call = call, .threads = resources->staging_threads},
        .gpu = gpu,
        .extra_bytes = extra_bytes,
        .call = call,
        .on_host = *call,
        .resources = resources,
        .pool = {.limit_bytes = budget, .staging_threads = resources->staging_threads},
        .buffers = {.pool = &borrowed->pool}};
    borrowed->on_host.is_ilp64 = false;
    borrowed->on_host.views = NULL;
    if (be_call_bytes(call) > (double)budget ||
        !(borrowed->arrays = malloc((size_t)hold_arrays(borrowed) + 1)))
        return BE_ERROR_MEMORY;
    hold_arrays(borrowed);
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (be_is_used(call, i)) {
            borrowed->each[i] = buffer_for(borrowed, i);
            borrowed->buffers.of[i] = &borrowed->each[i];
            borrowed->buffers.count = i + 1;
        }
    be_status status = find_workspace(borrowed);
    if (status != BE_OK)
        return status;
    borrowed->workspace_bytes = be_max(borrowed->workspace_bytes, be_bytes_of_views(call).largest);
    if (lay_out(borrowed, NULL) > budget || !be_reserve_backup(&borrowed->backup))
        return BE_ERROR_MEMORY;
    status = be_mirror_inputs(gpu, call, resources, &borrowed->reuse, make_room, borrowed);
    if (status != BE_OK)
        return status;
    lay_out(borrowed, gpu->arena);
    status = take_from_mirrors(borrowed);
    return status == BE_OK ? upload_views(borrowed) : status;
}

void be_return(be_borrowed *borrowed)
{
    free(borrowed->arrays);
}

bool be_suits_gpu(const be_borrowed *borrowed)
{
    const be_family *family = be_family_of(borrowed->call);
    if (!family->suits_gpu || !be_view_of(borrowed->call, 0))
        return !family->suits_gpu || family->suits_gpu(&borrowed->on_host);
    const be_pair a = be_input_in_memory(borrowed->call, 0);
    be_call stored = borrowed->on_host;
    stored.a = (be_block){a.host, a.rows, a.columns, 1, a.host_leading, 0};
    stored.uplo = a.part == BE_UPPER_PART ? 'U' : 'L';
    return family->suits_gpu(&stored);
}

static be_status fetch_results(be_borrowed *borrowed, bool wants_arrays)
{
    const be_call *call = borrowed->call;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && i < BE_MOST_OPERANDS; i++)
        if (call->written[i] && is_array(call, i) == wants_arrays)
            status = be_view_of(call, i) ? move_view(borrowed, i, BE_DOWN)
                                         : be_buffer_transfer(&borrowed->each[i], borrowed->gpu,
                                                              BE_ON_HOST, call->written[i]);
    return status;
}

be_status be_fetch_arrays(be_borrowed *borrowed)
{
    return fetch_results(borrowed, true);
}

/* A result of which only some columns came down is not kept. */
static be_status keep_results(be_borrowed *borrowed)
{
    const be_call *call = borrowed->call;
    be_status status = BE_OK;
    for (int i = 0; status == BE_OK && borrowed->resources->kept >> i; i++) {
        const be_buffer *buffer = &borrowed->each[i];
        if (!(borrowed->resources->kept >> i & 1) || buffer->columns != call->operands[i].columns)
            continue;
        const be_copy whole = copy_for(buffer, BE_ON_HOST, buffer->copies[BE_ON_HOST].elements);
        status = be_mirror_result(borrowed->gpu, call, i, borrowed->resources, &whole, 1,
                                  &borrowed->reuse);
    }
    return status;
}

be_status be_write_back(be_borrowed *borrowed)
{
    be_call results = *borrowed->call;
    const be_call *call = &results;
    for (int i = 0; be_family_of(call)->method && i < BE_MOST_OPERANDS; i++) {
        results.operands[i].rows = borrowed->on_host.operands[i].rows;
        borrowed->each[i].columns = borrowed->on_host.operands[i].columns;
    }
    be_status status = fetch_results(borrowed, false);
    if (status == BE_OK)
        status = keep_results(borrowed);
    if (status != BE_OK) {
        be_restore_backup(&borrowed->backup);
        return status;
    }
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        if (call->written[i] && is_array(call, i))
            copy_array(call, i, borrowed->on_host.operands[i].elements, false);
    return BE_OK;
}
