/* The simulated device's memory, and pinned memory. */
#include "support/sim_parts.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_BYTES = 65536 };

static sim_block *blocks;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for that list, and its counters */

static bool is_pinned(const sim_block *block)
{
    return block->address == block->content;
}

/* With a spare chunk, so that the end of one block is never the start of another. */
static size_t mapped_bytes(int64_t bytes)
{
    return (size_t)be_round_up(bytes, CHUNK_BYTES) + CHUNK_BYTES;
}

static char *map(int64_t bytes, int protection)
{
    char *memory = mmap(NULL, mapped_bytes(bytes), protection,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        sim_abort("the host cannot map %" PRId64 " bytes", bytes);
    return memory;
}

static void account(const sim_block *block, int64_t sign)
{
    be_sim_counters *counters = &be_sim_controls.counters;
    *(is_pinned(block) ? &counters->pinned_bytes : &counters->device_bytes) += sign * block->bytes;
    counters->peak_pinned_bytes = be_max(counters->peak_pinned_bytes, counters->pinned_bytes);
    if (counters->device_bytes > counters->peak_device_bytes) {
        char event[32];
        counters->peak_device_bytes = counters->device_bytes;
        snprintf(event, sizeof event, "peak=%" PRId64, counters->peak_device_bytes);
        if (be_sim_controls.settings.logs_peaks)
            sim_log(event);
    }
}

static void add_block(sim_block *block)
{
    pthread_mutex_lock(&lock);
    block->next = blocks;
    blocks = block;
    account(block, 1);
    pthread_mutex_unlock(&lock);
}

be_status sim_allocate(bool pinned, int64_t bytes, void **memory)
{
    const be_sim_settings *settings = &be_sim_controls.settings;
    const int64_t room = settings->free_bytes ? be_min(settings->free_bytes, settings->memory_bytes)
                                              : settings->memory_bytes;
    *memory = NULL;
    if (bytes <= 0)
        sim_abort("an allocation of %" PRId64 " bytes", bytes);
    if (!pinned && bytes > room - be_sim_controls.counters.device_bytes)
        return BE_ERROR_MEMORY;

    sim_block *block = calloc(1, sizeof *block + mapped_bytes(bytes) / CHUNK_BYTES);
    if (!block)
        sim_abort("out of host memory");
    char *content = map(bytes, PROT_READ | PROT_WRITE);
    *block = (sim_block){.address = pinned ? content : map(bytes, PROT_NONE),
                         .content = content,
                         .bytes = bytes,
                         .poisoned = (bool *)(block + 1)};
    if (pinned)
        memset(content, SIM_POISON, (size_t)bytes);
    add_block(block);
    *memory = block->address;
    return BE_OK;
}

void sim_release(bool pinned, void *memory)
{
    pthread_mutex_lock(&lock);
    sim_block **link = &blocks;
    while (*link && (*link)->address != memory)
        link = &(*link)->next;
    sim_block *block = *link;
    if (!block || is_pinned(block) != pinned)
        sim_abort("release of %p, which is no %s allocation", memory, pinned ? "pinned" : "device");
    if (block->users)
        sim_abort("release of memory that a queued operation uses");
    *link = block->next;
    account(block, -1);
    pthread_mutex_unlock(&lock);
    if (!block->is_borrowed)
        munmap(block->content, mapped_bytes(block->bytes));
    if (!pinned)
        munmap(block->address, mapped_bytes(block->bytes));
    free(block);
}

void sim_release_all(void)
{
    while (blocks)
        sim_release(is_pinned(blocks), blocks->address);
}

int be_sim_pin(void *memory, int64_t bytes, unsigned flags)
{
    (void)flags;
    sim_block *block = malloc(sizeof *block);
    if (!block)
        sim_abort("out of host memory");
    *block = (sim_block){.address = memory, .content = memory, .bytes = bytes, .is_borrowed = true};
    add_block(block);
    return 0;
}

int be_sim_unpin(void *memory)
{
    sim_release(true, memory);
    return 0;
}

static sim_block *block_at(const void *address)
{
    pthread_mutex_lock(&lock);
    sim_block *block = blocks;
    while (block && (uintptr_t)address - (uintptr_t)block->address >=
                        (block->is_borrowed ? (size_t)block->bytes : mapped_bytes(block->bytes)))
        block = block->next;
    pthread_mutex_unlock(&lock);
    return block;
}

bool sim_is_pinned(const void *memory, int64_t bytes)
{
    const sim_block *block = block_at(memory);
    return block && is_pinned(block) &&
           (const char *)memory - block->address + bytes <= block->bytes;
}

static void poison_untouched(sim_block *block, int64_t first, int64_t end)
{
    for (int64_t chunk = first / CHUNK_BYTES; chunk * CHUNK_BYTES < end; chunk++) {
        if (!block->poisoned[chunk])
            memset(block->content + chunk * CHUNK_BYTES, SIM_POISON, CHUNK_BYTES);
        block->poisoned[chunk] = true;
    }
}

sim_area sim_find(bool on_device, const void *address, int64_t pitch, int64_t column_bytes,
                  int64_t columns)
{
    if (column_bytes < 0 || columns < 0 || (columns > 1 && pitch < column_bytes))
        sim_abort("%" PRId64 " columns of %" PRId64 " bytes cannot have a pitch of %" PRId64,
                  columns, column_bytes, pitch);
    sim_area area = {NULL, (char *)address, pitch, column_bytes, column_bytes ? columns : 0};
    if (area.columns == 0)
        return area;

    sim_block *block = block_at(address);
    if (on_device != (block && !is_pinned(block)))
        sim_abort("%p is not %s memory", address, on_device ? "device" : "host");
    if (!block)
        return area;

    const int64_t first = (const char *)address - block->address;
    const int64_t end = first + (columns - 1) * pitch + column_bytes;
    if (end > block->bytes)
        sim_abort("out of bounds: bytes %" PRId64 " to %" PRId64 " of an allocation of %" PRId64,
                  first, end, block->bytes);
    if (on_device)
        poison_untouched(block, first, end);
    area.block = block;
    area.content = block->content + first;
    return area;
}
