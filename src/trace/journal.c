#include "trace/journal.h"

#include "base/numbers.h"
#include "base/shared_memory.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#define VARIABLE "BREAKEVEN_TRACE_JOURNAL"
#define MAGIC UINT64_C(0x6265747261636501) /* "betrace", and the version of this layout */

enum { TEXT_BYTES = 16 << 20, LONGEST_NAME = 16 << 10, MOST_PROBES = 64 };

struct be_journal {
    uint64_t magic;
    int64_t capacity;
    _Atomic int64_t claimed_records, claimed_text_bytes, dropped_records;
    atomic_int entered, left, complaints;
    be_error problem;
    _Atomic uint64_t gpu_keys[BE_TRACE_GPUS], name_keys[BE_TRACE_NAMES];
    be_experiments gpus[BE_TRACE_GPUS];
    _Atomic uint32_t name_offsets[BE_TRACE_NAMES];
    char text[TEXT_BYTES]; /* its first and last bytes stay zero */
    be_record records[];
};

static size_t journal_bytes(int64_t capacity)
{
    return sizeof(be_journal) + (size_t)capacity * sizeof(be_record);
}

be_status be_journal_create(int64_t capacity, be_journal **journal, be_error *error)
{
    void *memory = NULL;
    be_error cause;
    const be_status status = be_publish_memory(VARIABLE, journal_bytes(capacity), &memory, &cause);
    *journal = memory;
    if (status != BE_OK)
        return BE_FAIL(error, status, "cannot make room for the records: %s", cause.message);
    (*journal)->magic = MAGIC;
    (*journal)->capacity = capacity;
    (*journal)->claimed_text_bytes = 1;
    return BE_OK;
}

be_journal *be_journal_attach(void)
{
    size_t bytes = 0;
    be_journal *journal = be_join_memory(VARIABLE, &bytes);
    if (!journal || (bytes >= sizeof *journal && journal->magic == MAGIC &&
                     journal_bytes(journal->capacity) == bytes))
        return journal;
    munmap(journal, bytes);
    return NULL;
}

void be_journal_enter(be_journal *journal)
{
    journal->entered++;
}

void be_journal_leave(be_journal *journal)
{
    journal->left++;
}

/* Never zero. */
static uint64_t key_of(const char *bytes, size_t count)
{
    const uint64_t key = be_hash(bytes, count);
    return key ? key : 1;
}

/* Finds or claims the slot of `key`. Only the one caller that gets `claimed` fills it. */
static uint64_t slot_of(_Atomic uint64_t *keys, uint64_t slots, uint64_t key, bool *claimed)
{
    *claimed = false;
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        const uint64_t slot = 1 + (key % (slots - 1) + probe) % (slots - 1);
        uint64_t found = 0;
        *claimed = atomic_compare_exchange_strong(&keys[slot], &found, key);
        if (*claimed || found == key)
            return slot;
    }
    return 0;
}

uint16_t be_journal_add_name(be_journal *journal, const char *name)
{
    bool claimed = false;
    const size_t length = strlen(name);
    const uint64_t slot =
        slot_of(journal->name_keys, BE_TRACE_NAMES, key_of(name, length), &claimed);
    if (claimed) {
        const int64_t kept = be_min((int64_t)length, LONGEST_NAME);
        const int64_t offset = atomic_fetch_add(&journal->claimed_text_bytes, kept + 1);
        if (offset + kept < TEXT_BYTES) {
            memcpy(journal->text + offset, name, (size_t)kept);
            journal->name_offsets[slot] = (uint32_t)offset;
        }
    }
    return (uint16_t)slot;
}

uint8_t be_journal_add_gpu(be_journal *journal, const char uuid[16], const be_experiments *gpu)
{
    bool claimed = false;
    const uint64_t slot = slot_of(journal->gpu_keys, BE_TRACE_GPUS, key_of(uuid, 16), &claimed);
    if (claimed)
        journal->gpus[slot] = *gpu;
    return (uint8_t)slot;
}

void be_journal_add(be_journal *journal, const be_record *record)
{
    const int64_t index = atomic_fetch_add(&journal->claimed_records, 1);
    if (index >= journal->capacity)
        return;
    /* The kind is written last, so that a half-written record counts as an empty slot. */
    be_record draft = *record;
    draft.kind = BE_RECORD_NONE;
    journal->records[index] = draft;
    __atomic_store_n(&journal->records[index].kind, record->kind, __ATOMIC_RELEASE);
}

void be_journal_drop(be_journal *journal, int64_t records)
{
    journal->dropped_records += records;
}

void be_journal_complain(be_journal *journal, const char *problem)
{
    if (journal->complaints++ == 0)
        be_describe(&journal->problem, "%s", problem);
}

be_trace be_journal_close(be_journal *journal)
{
    const int64_t claimed = atomic_exchange(&journal->claimed_records, journal->capacity);
    const int64_t kept = be_min(claimed, journal->capacity);
    return (be_trace){.records = journal->records,
                      .record_count = kept,
                      .gpus = journal->gpus,
                      .dropped_records = journal->dropped_records + claimed - kept,
                      .full = claimed > kept,
                      .processes = journal->entered,
                      .unfinished_processes = journal->entered - journal->left,
                      .problem = journal->problem.message};
}

const char *be_journal_name(const be_journal *journal, uint16_t name)
{
    return journal->text + journal->name_offsets[name] % TEXT_BYTES;
}
