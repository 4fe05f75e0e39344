/* One entry in a context's profile by operation. Costs a compare while there is no profile. */
#ifndef BE_RUNTIME_LIBRARY_ENTRY_H
#define BE_RUNTIME_LIBRARY_ENTRY_H

#include "runtime/library/context.h"

typedef struct {
    be_regions *regions; /* NULL if nothing was opened */
    const char *what, *where;
} be_entry;

be_entry be_open_entry(be_entry entry, double flops, double bytes, const be_gpu *gpu);
void be_close_entry(const be_entry *entry);

/* With a `gpu`, which the caller has entered, the clock is that of its compute queue. */
static inline be_entry be_begin_entry(const be_context *context, const char *what,
                                      const char *where, double flops, double bytes,
                                      const be_gpu *gpu)
{
    const be_entry entry = {context->regions, what, where};
    return entry.regions ? be_open_entry(entry, flops, bytes, gpu) : entry;
}

static inline void be_end_entry(const be_entry *entry)
{
    if (entry->regions)
        be_close_entry(entry);
}

#endif
