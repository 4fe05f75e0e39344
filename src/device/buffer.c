#include "device/buffer.h"

#include "base/numbers.h"
#include "base/words.h"
#include "device/shared_gpu.h"
#include "device/transfer.h"
#include "policy/predict.h"

be_buffer be_buffer_of(be_buffer_pool *pool, be_type type, int64_t rows, int64_t columns,
                       int64_t batch, be_buffer_copy host)
{
    const int64_t padded = be_padded_rows(type, be_max(1, rows));
    host.is_valid = true;
    return (be_buffer){pool,
                       type,
                       rows,
                       columns,
                       batch,
                       {host, {.leading = padded, .stride = padded * columns}},
                       .pin = BE_ANYWHERE};
}

be_matrix_part be_needed_part(const be_call *call, const be_buffers *buffers, int index)
{
    const be_buffer *buffer = buffers->of[index];
    const be_block *operand = &call->operands[index];
    if (!buffer || call->read[index])
        return call->read[index];
    return operand->rows * operand->columns * call->batch ==
                   buffer->rows * buffer->columns * buffer->batch
               ? BE_NO_PART
               : BE_WHOLE;
}

be_place be_pin_of(const be_call *call, const be_buffers *buffers)
{
    /* A product's result comes last, and a kernel's first. */
    const int first = call->routine == BE_GEMM ? buffers->count - 1 : 0;
    for (int i = 0; i < buffers->count; i++) {
        const be_buffer *buffer = buffers->of[(first + i) % buffers->count];
        if (buffer && buffer->pin != BE_ANYWHERE)
            return buffer->pin;
    }
    return BE_ANYWHERE;
}

bool be_is_first_in_buffer(const be_buffers *buffers, int index)
{
    int first = 0;
    while (buffers->of[first] != buffers->of[index])
        first++;
    return buffers->of[index] && first == index;
}

/* A step of some rows and some columns. */
static int64_t step_on_gpu(const be_buffer *buffer, int64_t step)
{
    const int64_t leading = buffer->copies[BE_ON_HOST].leading;
    return step % leading + step / leading * buffer->copies[BE_ON_CARD].leading;
}

be_block be_view_on_gpu(const be_buffer *buffer, be_block on_host)
{
    const be_buffer_copy *host = &buffer->copies[BE_ON_HOST];
    const be_buffer_copy *gpu = &buffer->copies[BE_ON_CARD];
    const int64_t size = be_element_bytes(buffer->type);
    const int64_t offset = ((char *)on_host.elements - host->elements) / size;
    const int64_t member = buffer->batch > 1 && host->stride > 0 ? offset / host->stride : 0;
    const int64_t first =
        member * gpu->stride + step_on_gpu(buffer, offset - member * host->stride);
    return (be_block){gpu->elements ? gpu->elements + first * size : NULL,
                      on_host.rows,
                      on_host.columns,
                      step_on_gpu(buffer, on_host.row_step),
                      step_on_gpu(buffer, on_host.column_step),
                      on_host.member_step ? gpu->stride : 0};
}

be_status be_buffer_transfer(be_buffer *buffer, be_gpu *gpu, be_place target, be_matrix_part part)
{
    const be_buffer_copy *host = &buffer->copies[BE_ON_HOST];
    const be_buffer_copy *other = &buffer->copies[BE_ON_CARD];
    be_region_label region = {buffer->pool->regions, "transfer",
                              target == BE_ON_CARD ? "to the card" : "to the host"};
    /* A profile is to show all of the copying, and none of the wait for earlier work. */
    const bool is_timed = region.regions;
    be_status status = is_timed ? gpu->backend->finish(gpu->device) : BE_OK;
    if (is_timed)
        region = be_open_region(region, 0, (double)be_buffer_gpu_bytes(buffer), NULL);
    if (status == BE_OK)
        status =
            be_transfer(gpu, target == BE_ON_CARD ? BE_UP : BE_DOWN,
                        &(be_pair){host->elements, other->elements, host->leading, other->leading,
                                   buffer->rows, buffer->columns, be_element_bytes(buffer->type),
                                   part, buffer->batch, host->stride},
                        buffer->pool->staging_threads);
    if (status == BE_OK && is_timed)
        status = gpu->backend->finish(gpu->device);
    be_end_region_of(&region);
    buffer->copies[target].is_valid = status == BE_OK;
    return status;
}

static void unlist(be_buffer *buffer)
{
    be_buffer_pool *pool = buffer->pool;
    *(buffer->older ? &buffer->older->newer : &pool->oldest) = buffer->newer;
    *(buffer->newer ? &buffer->newer->older : &pool->newest) = buffer->older;
    buffer->older = buffer->newer = NULL;
}

static void list_as_newest(be_buffer *buffer)
{
    be_buffer_pool *pool = buffer->pool;
    buffer->older = pool->newest;
    *(pool->newest ? &pool->newest->newer : &pool->oldest) = buffer;
    pool->newest = buffer;
}

/* `gpu` is NULL if it is gone. */
static be_status drop_gpu_copy(be_buffer *buffer, be_gpu *gpu)
{
    be_buffer_copy *copy = &buffer->copies[BE_ON_CARD];
    if (!copy->elements)
        return BE_OK;
    be_status status = gpu ? gpu->backend->finish(gpu->device) : BE_OK;
    if (gpu && status == BE_OK)
        status = gpu->backend->release(gpu->device, copy->elements);
    unlist(buffer);
    buffer->pool->gpu_bytes -= be_buffer_gpu_bytes(buffer);
    copy->elements = NULL;
    copy->is_valid = false;
    return status;
}

static be_status evict_one(be_buffer_pool *pool, be_gpu *gpu)
{
    be_buffer *victim = pool->oldest;
    while (victim && (victim->is_in_use || victim->pin == BE_ON_CARD))
        victim = victim->newer;
    if (!victim)
        return BE_ERROR_MEMORY;
    const bool is_only_copy =
        victim->copies[BE_ON_CARD].is_valid && !victim->copies[BE_ON_HOST].is_valid;
    const be_status status =
        is_only_copy ? be_buffer_transfer(victim, gpu, BE_ON_HOST, BE_WHOLE) : BE_OK;
    return status == BE_OK ? drop_gpu_copy(victim, gpu) : status;
}

be_status be_make_room(be_buffer_pool *pool, be_gpu *gpu, int64_t bytes, int64_t limit_bytes)
{
    const int64_t budget = be_device_budget(limit_bytes, gpu->info.memory_bytes);
    be_status status = pool->pinned_bytes + bytes > budget ? BE_ERROR_MEMORY : BE_OK;
    while (status == BE_OK && pool->gpu_bytes + bytes > budget)
        status = evict_one(pool, gpu);
    return status;
}

/* Others may have filled the GPU, so a failed allocation evicts too. */
static be_status allocate(be_buffer *buffer, be_gpu *gpu)
{
    be_buffer_pool *pool = buffer->pool;
    const int64_t bytes = be_buffer_gpu_bytes(buffer);
    /* CUDA copies no rectangle whose columns are further apart than this. */
    if (buffer->copies[BE_ON_CARD].leading * be_element_bytes(buffer->type) > INT32_MAX)
        return BE_ERROR_MEMORY;
    void *memory = NULL;
    be_status status = be_make_room(pool, gpu, bytes, pool->limit_bytes);
    while (status == BE_OK && (status = gpu->backend->allocate(gpu->device, be_max(1, bytes),
                                                               &memory)) == BE_ERROR_MEMORY)
        status = evict_one(pool, gpu);
    if (status != BE_OK)
        return status;
    buffer->copies[BE_ON_CARD].elements = memory;
    pool->gpu_bytes += bytes;
    list_as_newest(buffer);
    return BE_OK;
}

static be_status send(be_buffer *buffer, be_gpu *gpu, be_matrix_part part)
{
    const be_buffer_copy *copy = &buffer->copies[BE_ON_CARD];
    const be_status status = copy->elements ? BE_OK : allocate(buffer, gpu);
    if (status != BE_OK)
        return status;
    if (buffer->newer) {
        unlist(buffer);
        list_as_newest(buffer);
    }
    return part != BE_NO_PART && !copy->is_valid ? be_buffer_transfer(buffer, gpu, BE_ON_CARD, part)
                                                 : BE_OK;
}

/* Finds out first whether all can fit, so as not to evict in vain. */
be_status be_acquire_buffers(be_gpu *gpu, const be_call *call, const be_buffers *buffers,
                             be_call *on_gpu)
{
    int64_t bytes = buffers->pool->pinned_bytes;
    *on_gpu = *call;
    for (int i = 0; i < buffers->count; i++) {
        if (be_needed_part(call, buffers, i) && be_buffer_is_lost(buffers->of[i]))
            return BE_ERROR_INPUT;
        if (be_is_first_in_buffer(buffers, i) && buffers->of[i]->pin != BE_ON_CARD)
            bytes += be_buffer_gpu_bytes(buffers->of[i]);
    }
    be_status status = bytes > be_device_budget(buffers->pool->limit_bytes, gpu->info.memory_bytes)
                           ? BE_ERROR_MEMORY
                           : BE_OK;
    for (int i = 0; i < buffers->count; i++)
        if (buffers->of[i])
            buffers->of[i]->is_in_use = true;
    for (int i = 0; status == BE_OK && i < buffers->count; i++)
        if (buffers->of[i])
            status = send(buffers->of[i], gpu, be_needed_part(call, buffers, i));
    for (int i = 0; i < buffers->count; i++)
        if (buffers->of[i]) {
            buffers->of[i]->is_in_use = false;
            on_gpu->operands[i] = be_view_on_gpu(buffers->of[i], call->operands[i]);
        }
    return status;
}

be_status be_buffer_fetch(be_buffer *buffer, be_error *error)
{
    if (buffer->copies[BE_ON_HOST].is_valid)
        return BE_OK;
    be_gpu *gpu = buffer->copies[BE_ON_CARD].is_valid ? be_gpu_enter() : NULL;
    if (gpu &&
        be_gpu_leave(gpu, be_buffer_transfer(buffer, gpu, BE_ON_HOST, BE_WHOLE), NULL) == BE_OK)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_DEVICE, "a matrix was lost with the GPU: %s",
                   be_gpu_absence().message);
}

be_status be_buffer_lend(be_buffer *buffer, bool needs_values, bool writes, be_error *error)
{
    const be_status status = needs_values ? be_buffer_fetch(buffer, error) : BE_OK;
    if (status != BE_OK)
        return status;
    if (needs_values && buffer->is_unseen)
        be_charge_visit(&buffer->rent, BE_ON_HOST);
    /* Any number of writes between two operations cost one upload. */
    if (writes && !buffer->is_rewritten)
        be_charge_visit(&buffer->rent, BE_ON_CARD);
    if (writes)
        be_buffer_note_result(buffer, BE_ON_HOST);
    buffer->is_rewritten |= writes;
    buffer->is_unseen = false;
    return BE_OK;
}

void be_buffer_leave_gpu(be_buffer *buffer)
{
    be_gpu *gpu = buffer->copies[BE_ON_CARD].elements ? be_gpu_enter() : NULL;
    const be_status status = drop_gpu_copy(buffer, gpu);
    if (gpu)
        be_gpu_leave(gpu, status, NULL);
}

static be_status move_to_gpu(be_buffer *buffer, be_error *error)
{
    if (be_buffer_is_lost(buffer))
        return be_buffer_fetch(buffer, error);
    be_shared_gpu_start_now();
    be_gpu *gpu = be_gpu_enter();
    if (!gpu)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "no usable GPU: %s", be_gpu_absence().message);
    const be_status status = be_gpu_leave(gpu, send(buffer, gpu, BE_WHOLE), error);
    if (status == BE_ERROR_MEMORY)
        be_describe(error, "the GPU has no room for %s, beside %s of pinned matrices",
                    be_say_bytes((double)be_buffer_gpu_bytes(buffer)).text,
                    be_say_bytes((double)buffer->pool->pinned_bytes).text);
    return status;
}

void be_buffer_set_pin(be_buffer *buffer, be_place place)
{
    buffer->pool->pinned_bytes +=
        ((place == BE_ON_CARD) - (buffer->pin == BE_ON_CARD)) * be_buffer_gpu_bytes(buffer);
    buffer->pin = place;
}

be_status be_buffer_pin(be_buffer *buffer, be_place place, be_error *error)
{
    const be_status status = place == BE_ON_CARD   ? move_to_gpu(buffer, error)
                             : place == BE_ON_HOST ? be_buffer_fetch(buffer, error)
                                                   : BE_OK;
    if (status != BE_OK)
        return status;
    be_buffer_set_pin(buffer, place);
    /* The matrix is safe on the host, whatever becomes of the GPU. */
    if (place == BE_ON_HOST)
        be_buffer_leave_gpu(buffer);
    return BE_OK;
}
