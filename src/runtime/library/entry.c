#include "runtime/library/entry.h"

#include "runtime/library/streams.h"
#include "timing/regions.h"

#include <stdio.h>

typedef struct {
    char text[64];
} label;

static label label_of(const be_entry *entry)
{
    label name;
    snprintf(name.text, sizeof name.text, "%s %s", entry->what, entry->where);
    return name;
}

/* A profile that cannot take an entry does not stop the work. */
be_entry be_open_entry(be_entry entry, double flops, double bytes, const be_gpu *gpu)
{
    void *stream = gpu ? gpu->backend->compute_stream(gpu->device) : NULL;
    const be_clock clock = stream ? be_clock_of_stream(stream) : (be_clock){0};
    if (be_account_begin(entry.regions, label_of(&entry).text, flops, bytes, clock, NULL) != BE_OK)
        entry.regions = NULL;
    return entry;
}

void be_close_entry(const be_entry *entry)
{
    be_account_end(entry->regions, label_of(entry).text, NULL);
}
