#include "runtime/library/storage.h"

#include "base/numbers.h"
#include "base/words.h"
#include "runtime/card/shared_gpu.h"
#include "runtime/library/transfer.h"

#include <stdlib.h>

be_storage *be_storage_make(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_side host)
{
    be_storage *storage = malloc(sizeof *storage);
    char *own_memory = NULL;
    /* calloc leaves large blocks untouched, but aligns them to no cache line. */
    const size_t line = 64;
    if (storage && !host.elements &&
        (own_memory = calloc((size_t)(host.stride * batch * be_element_bytes(type)) + line, 1)))
        host.elements = own_memory + -(uintptr_t)own_memory % line;
    if (!storage || !host.elements) {
        free(storage);
        return NULL;
    }
    const int64_t padded = be_padded_rows(type, be_max(1, rows));
    host.is_current = true;
    context->references++;
    *storage = (be_storage){.context = context,
                            .references = 1,
                            .type = type,
                            .rows = rows,
                            .columns = columns,
                            .batch = batch,
                            .sides = {host, {.leading = padded, .stride = padded * columns}},
                            .own_memory = own_memory,
                            .pin = BE_ANYWHERE};
    const be_gpu_profile *gpu = &context->profile.machine.gpu;
    const double bytes = (double)be_storage_card_bytes(storage);
    const int threads = be_resources_now(context->blas, 0, 0).staging_threads;
    storage->rent.trip_seconds[BE_ON_HOST] = be_staged_seconds(gpu, BE_DOWN, bytes, threads);
    storage->rent.trip_seconds[BE_ON_CARD] = be_staged_seconds(gpu, BE_UP, bytes, threads);
    return storage;
}

static void unlist(be_storage *storage)
{
    be_context *context = storage->context;
    *(storage->older ? &storage->older->newer : &context->oldest) = storage->newer;
    *(storage->newer ? &storage->newer->older : &context->newest) = storage->older;
    storage->older = storage->newer = NULL;
}

static void list_as_newest(be_storage *storage)
{
    be_context *context = storage->context;
    storage->older = context->newest;
    *(context->newest ? &context->newest->newer : &context->oldest) = storage;
    context->newest = storage;
}

be_status be_storage_drop_card(be_storage *storage, be_gpu *gpu)
{
    be_side *card = &storage->sides[BE_ON_CARD];
    if (!card->elements)
        return BE_OK;
    be_status status = gpu ? gpu->backend->finish(gpu->device) : BE_OK;
    if (gpu && status == BE_OK)
        status = gpu->backend->release(gpu->device, card->elements);
    unlist(storage);
    storage->context->card_bytes -= be_storage_card_bytes(storage);
    card->elements = NULL;
    card->is_current = false;
    return status;
}

static be_status evict_one(be_context *context, be_gpu *gpu)
{
    be_storage *victim = context->oldest;
    while (victim && (victim->is_in_use || victim->pin == BE_ON_CARD))
        victim = victim->newer;
    if (!victim)
        return BE_ERROR_MEMORY;
    const bool is_only_copy =
        victim->sides[BE_ON_CARD].is_current && !victim->sides[BE_ON_HOST].is_current;
    const be_status status = is_only_copy ? be_transfer(victim, gpu, BE_ON_HOST) : BE_OK;
    return status == BE_OK ? be_storage_drop_card(victim, gpu) : status;
}

be_status be_make_room(be_context *context, be_gpu *gpu, int64_t bytes, int64_t limit_bytes)
{
    const int64_t budget = be_device_budget(limit_bytes, gpu->info.memory_bytes);
    be_status status = context->pinned_bytes + bytes > budget ? BE_ERROR_MEMORY : BE_OK;
    while (status == BE_OK && context->card_bytes + bytes > budget)
        status = evict_one(context, gpu);
    return status;
}

/* Others may have filled the card, so a failed allocation evicts too. */
static be_status allocate(be_storage *storage, be_gpu *gpu)
{
    be_context *context = storage->context;
    const int64_t bytes = be_storage_card_bytes(storage);
    /* CUDA copies no rectangle whose columns are further apart than this. */
    if (storage->sides[BE_ON_CARD].leading * be_element_bytes(storage->type) > INT32_MAX)
        return BE_ERROR_MEMORY;
    void *memory = NULL;
    be_status status = be_make_room(context, gpu, bytes, context->card_limit_bytes);
    while (status == BE_OK && (status = gpu->backend->allocate(gpu->device, be_max(1, bytes),
                                                               &memory)) == BE_ERROR_MEMORY)
        status = evict_one(context, gpu);
    if (status != BE_OK)
        return status;
    storage->sides[BE_ON_CARD].elements = memory;
    context->card_bytes += bytes;
    list_as_newest(storage);
    return BE_OK;
}

be_status be_storage_send(be_storage *storage, be_gpu *gpu, bool needs_values)
{
    const be_side *card = &storage->sides[BE_ON_CARD];
    const be_status status = card->elements ? BE_OK : allocate(storage, gpu);
    if (status != BE_OK)
        return status;
    unlist(storage);
    list_as_newest(storage);
    return needs_values && !card->is_current ? be_transfer(storage, gpu, BE_ON_CARD) : BE_OK;
}

be_status be_storage_fetch(be_storage *storage, be_error *error)
{
    if (storage->sides[BE_ON_HOST].is_current)
        return BE_OK;
    be_gpu *gpu = storage->sides[BE_ON_CARD].is_current ? be_card_enter() : NULL;
    if (gpu && be_card_leave(gpu, be_transfer(storage, gpu, BE_ON_HOST), NULL) == BE_OK)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_DEVICE, "a matrix was lost with the card: %s",
                   be_card_absence().message);
}

be_status be_storage_lend(be_storage *storage, bool needs_values, bool writes, be_error *error)
{
    const be_status status = needs_values ? be_storage_fetch(storage, error) : BE_OK;
    if (status != BE_OK)
        return status;
    if (needs_values && storage->is_unseen)
        be_charge_visit(&storage->rent, BE_ON_HOST);
    /* Any number of writes between two operations cost one upload. */
    if (writes && !storage->is_rewritten)
        be_charge_visit(&storage->rent, BE_ON_CARD);
    if (writes)
        be_storage_note_result(storage, BE_ON_HOST);
    storage->is_rewritten |= writes;
    storage->is_unseen = false;
    return BE_OK;
}

static be_status leave_card(be_storage *storage, be_error *error)
{
    be_gpu *gpu = storage->sides[BE_ON_CARD].elements ? be_card_enter() : NULL;
    const be_status status = be_storage_drop_card(storage, gpu);
    return gpu ? be_card_leave(gpu, status, error) : status;
}

static be_status move_to_card(be_storage *storage, be_error *error)
{
    if (be_storage_is_lost(storage))
        return be_storage_fetch(storage, error);
    be_shared_gpu_start_now();
    be_gpu *gpu = be_card_enter();
    if (!gpu)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "no usable GPU: %s", be_card_absence().message);
    const be_status status = be_card_leave(gpu, be_storage_send(storage, gpu, true), error);
    if (status == BE_ERROR_MEMORY)
        be_describe(error, "the card has no room for %s, beside %s of pinned matrices",
                    be_say_bytes((double)be_storage_card_bytes(storage)).text,
                    be_say_bytes((double)storage->context->pinned_bytes).text);
    return status;
}

void be_storage_set_pin(be_storage *storage, be_place place)
{
    storage->context->pinned_bytes +=
        ((place == BE_ON_CARD) - (storage->pin == BE_ON_CARD)) * be_storage_card_bytes(storage);
    storage->pin = place;
}

be_status be_storage_pin(be_storage *storage, be_place place, be_error *error)
{
    const be_status status = place == BE_ON_CARD   ? move_to_card(storage, error)
                             : place == BE_ON_HOST ? be_storage_fetch(storage, error)
                                                   : BE_OK;
    if (status != BE_OK)
        return status;
    be_storage_set_pin(storage, place);
    /* The matrix is safe on the host, whatever becomes of the card. */
    if (place == BE_ON_HOST)
        leave_card(storage, NULL);
    return BE_OK;
}

be_status be_storage_release(be_storage *storage, be_error *error)
{
    if (--storage->references > 0)
        return BE_OK;
    const be_status status = storage->own_memory ? BE_OK : be_storage_fetch(storage, error);
    be_storage_set_pin(storage, BE_ANYWHERE);
    leave_card(storage, NULL);
    free(storage->own_memory);
    be_context_release(storage->context);
    free(storage);
    return status;
}
