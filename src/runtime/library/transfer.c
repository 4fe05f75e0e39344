#include "runtime/library/transfer.h"

#include "base/numbers.h"
#include "runtime/card/pipeline.h"
#include "runtime/library/entry.h"

#include <string.h>

enum { QUEUED_WORK = BE_START_MARKER - 1, LARGEST_LETTER = 1 << 20, MAILBOX_BYTES = 4 << 20 };

static be_status follow(be_gpu *gpu, be_queue queue, be_queue earlier)
{
    const be_status status = gpu->backend->mark(gpu->device, earlier, QUEUED_WORK);
    return status == BE_OK ? gpu->backend->await(gpu->device, queue, QUEUED_WORK) : status;
}

/* Rows from `first_row` of one member, or of all if they follow each other like columns. */
static be_copy piece_of(const be_storage *storage, be_place target, int64_t member, int64_t members,
                        int64_t first_row)
{
    const int64_t size = be_element_bytes(storage->type);
    const be_side *to = &storage->sides[target];
    const be_side *from = &storage->sides[target == BE_ON_CARD ? BE_ON_HOST : BE_ON_CARD];
    return (be_copy){
        to->elements + (member * to->stride + first_row) * size,     to->leading * size,
        from->elements + (member * from->stride + first_row) * size, from->leading * size,
        be_min((storage->rows - first_row) * size, BE_SLOT_BYTES),   storage->columns * members};
}

static be_status by_pipeline(const be_storage *storage, be_gpu *gpu, be_place target)
{
    const be_side *host = &storage->sides[BE_ON_HOST];
    const int64_t members = host->stride == host->leading * storage->columns ? storage->batch : 1;
    const int64_t longest = BE_SLOT_BYTES / be_element_bytes(storage->type);
    const int64_t cuts = be_divide_up(storage->rows, longest);
    const int64_t pieces = cuts * (storage->batch / members);
    be_stage stages[BE_MOST_STEPS];
    be_job job = {.stages = stages,
                  .threads = be_resources_now(storage->context->blas, 0, 0).staging_threads};
    be_status status = BE_OK;
    for (int64_t i = 0; status == BE_OK && i < pieces; i++) {
        const be_copy copy = piece_of(storage, target, i / cuts, members, i % cuts * longest);
        stages[job.count++] =
            target == BE_ON_CARD ? (be_stage){.upload = copy} : (be_stage){.download = copy};
        if (job.count == BE_MOST_STEPS || i == pieces - 1) {
            be_cursor landed;
            status = be_run_job(gpu, &job, &landed);
            job.count = 0;
        }
    }
    return status;
}

/* A letter is laid out like the copy on the card. */
static void copy_letter(const be_storage *storage, char *letter, be_place target)
{
    const int64_t size = be_element_bytes(storage->type);
    const be_side *host = &storage->sides[BE_ON_HOST];
    const be_side *card = &storage->sides[BE_ON_CARD];
    const bool is_one_run = host->leading == storage->rows && card->leading == storage->rows;
    const int64_t columns = is_one_run ? storage->columns : 1;
    for (int64_t member = 0; member < storage->batch; member++)
        for (int64_t j = 0; j < storage->columns; j += columns) {
            char *own = host->elements + (member * host->stride + j * host->leading) * size;
            char *sent = letter + (member * card->stride + j * card->leading) * size;
            memcpy(target == BE_ON_CARD ? sent : own, target == BE_ON_CARD ? own : sent,
                   (size_t)(storage->rows * columns * size));
        }
}

/* Letters follow each other through the context's pinned mailbox, until a wait frees all of it. */
static be_status by_letter(const be_storage *storage, be_gpu *gpu, be_place target)
{
    be_context *context = storage->context;
    const be_backend *backend = gpu->backend;
    const int64_t bytes = be_storage_card_bytes(storage);
    be_status status = BE_OK;
    if (context->mailbox_used_bytes + bytes > MAILBOX_BYTES) {
        status = backend->finish(gpu->device);
        context->mailbox_used_bytes = 0;
    }
    if (status != BE_OK)
        return status;
    char *letter = (char *)context->mailbox + context->mailbox_used_bytes;
    char *on_card = storage->sides[BE_ON_CARD].elements;
    if (target == BE_ON_CARD) {
        copy_letter(storage, letter, target);
        context->mailbox_used_bytes += be_round_up(bytes, 256);
        status = backend->upload(gpu->device, &(be_copy){on_card, bytes, letter, bytes, bytes, 1});
        return status == BE_OK ? follow(gpu, BE_QUEUE_COMPUTE, BE_QUEUE_UPLOAD) : status;
    }
    status = backend->download(gpu->device, &(be_copy){letter, bytes, on_card, bytes, bytes, 1});
    if (status == BE_OK)
        status = backend->finish(gpu->device);
    context->mailbox_used_bytes = 0;
    if (status == BE_OK)
        copy_letter(storage, letter, target);
    return status;
}

static be_status move(const be_storage *storage, be_gpu *gpu, be_place target)
{
    be_context *context = storage->context;
    const int64_t bytes = be_storage_card_bytes(storage);
    const bool is_small = bytes > 0 && bytes <= LARGEST_LETTER;
    /* Queued kernels may still be reading or writing the copy on the card. */
    be_status status =
        follow(gpu, target == BE_ON_CARD ? BE_QUEUE_UPLOAD : BE_QUEUE_DOWNLOAD, BE_QUEUE_COMPUTE);
    if (status == BE_OK && is_small && !context->mailbox)
        status = gpu->backend->allocate_pinned(gpu->device, MAILBOX_BYTES, &context->mailbox);
    if (status != BE_OK && status != BE_ERROR_MEMORY)
        return status;
    return (is_small && context->mailbox ? by_letter : by_pipeline)(storage, gpu, target);
}

be_status be_transfer(be_storage *storage, be_gpu *gpu, be_place target)
{
    /* A profile is to show all of the copying, and none of the wait for earlier work. */
    const bool is_timed = storage->context->regions;
    be_status status = is_timed ? gpu->backend->finish(gpu->device) : BE_OK;
    const be_entry entry = be_begin_entry(storage->context, "transfer",
                                          target == BE_ON_CARD ? "to the card" : "to the host", 0,
                                          (double)be_storage_card_bytes(storage), NULL);
    if (status == BE_OK)
        status = move(storage, gpu, target);
    if (status == BE_OK && is_timed)
        status = gpu->backend->finish(gpu->device);
    be_end_entry(&entry);
    storage->sides[target].is_current = status == BE_OK;
    return status;
}
