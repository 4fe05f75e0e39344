/* Shared memory that `breakeven trace` owns, and to which every traced process adds records without
 * a lock. The records survive a crash of their writer, and no file is left behind. */
#ifndef BE_TRACE_JOURNAL_H
#define BE_TRACE_JOURNAL_H

#include "base/error.h"
#include "trace/records.h"

/* Only the part in use takes memory: 32 bytes a record. */
#define BE_JOURNAL_RECORDS INT64_C(10000000)

typedef struct be_journal be_journal;

/* Creates a journal that lasts as long as the process, and names it in the environment. */
be_status be_journal_create(int64_t capacity, be_journal **journal, be_error *error);

/* The journal that the environment names, or NULL. It keeps no file descriptor open. */
be_journal *be_journal_attach(void);

/* A process that enters and never leaves is reported as unfinished. */
void be_journal_enter(be_journal *journal);
void be_journal_leave(be_journal *journal);

/* The same name, or the same UUID, gets the same index in every process; 0 once there is no
 * room. */
uint16_t be_journal_add_name(be_journal *journal, const char *name);
uint8_t be_journal_add_gpu(be_journal *journal, const char uuid[16], const be_experiments *gpu);

void be_journal_add(be_journal *journal, const be_record *record);
void be_journal_drop(be_journal *journal, int64_t records);

/* Says why this process's records are missing. The first complaint is kept. */
void be_journal_complain(be_journal *journal, const char *problem);

/* Stops accepting records, and gives a view of those so far. The caller fills in the times. */
be_trace be_journal_close(be_journal *journal);

/* "" for an index that has no name. */
const char *be_journal_name(const be_journal *journal, uint16_t name);

#endif
