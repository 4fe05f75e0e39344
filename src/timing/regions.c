#include "timing/regions.h"

#include "timing/region_table.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    be_lap lap;
    be_region *region; /* NULL while the interval is free */
    double flops, bytes;
} interval;

struct be_regions {
    void *index;    /* a search tree, which owns the regions */
    be_region head; /* its `next` is the first region */
    int count, depth, cursor;
    char *table;
    interval open[BE_MOST_REGION_DEPTH];
    interval in_flight[BE_MOST_REGIONS_IN_FLIGHT];
};

be_regions *be_account_create(void)
{
    return calloc(1, sizeof(be_regions));
}

static int by_identity(const void *left, const void *right)
{
    const be_region *a = left;
    const be_region *b = right;
    if (a->parent != b->parent)
        return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
    return a->on_stream != b->on_stream ? a->on_stream - b->on_stream : strcmp(a->name, b->name);
}

/* Inserts a region into the list, after all of its parent's descendants. */
static void link_in(be_regions *regions, be_region *region)
{
    be_region *before = region->parent ? (be_region *)region->parent : &regions->head;
    while (before->next && before->next->depth >= region->depth)
        before = (be_region *)before->next;
    region->next = before->next;
    before->next = region;
}

static be_status add_region(be_regions *regions, const be_region *wanted, be_region **added,
                            be_error *error)
{
    const size_t name_bytes = strlen(wanted->name);
    if (name_bytes == 0 || name_bytes > BE_MOST_REGION_NAME_BYTES)
        return BE_FAIL(error, BE_ERROR_INPUT, "the name has %zu bytes, and must have 1 to %d",
                       name_bytes, BE_MOST_REGION_NAME_BYTES);
    if (regions->count == BE_MOST_REGIONS)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "'%s' would be one more than the %d different regions allowed; keep loop "
                       "counters out of names",
                       wanted->name, BE_MOST_REGIONS);
    be_region *region = malloc(sizeof *region + name_bytes + 1);
    if (region) {
        *region = *wanted;
        region->name = memcpy(region + 1, wanted->name, name_bytes + 1);
    }
    if (!region || !tsearch(region, &regions->index, by_identity)) {
        free(region);
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    }
    link_in(regions, region);
    regions->count++;
    *added = region;
    return BE_OK;
}

be_status be_account_begin(be_regions *regions, const char *name, double flops, double bytes,
                           be_clock clock, be_error *error)
{
    if (!isfinite(flops) || !isfinite(bytes) || flops < 0 || bytes < 0)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "'%.100s' has flops = %g and bytes = %g; both must be finite, and 0 or more",
                       name, flops, bytes);
    if (regions->depth == BE_MOST_REGION_DEPTH)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "'%.100s' would lie inside %d open regions; is an end missing?", name,
                       BE_MOST_REGION_DEPTH);
    interval *opened = &regions->open[regions->depth];
    const be_region wanted = {.name = name,
                              .parent = regions->depth ? opened[-1].region : NULL,
                              .depth = regions->depth,
                              .on_stream = clock.events != NULL};
    be_region **known = tfind(&wanted, &regions->index, by_identity);
    /* A clock that does not work must not leave an empty region behind. */
    be_status status = known ? BE_OK : be_lap_prepare(&opened->lap, clock, error);
    if (known)
        opened->region = *known;
    else if (status == BE_OK)
        status = add_region(regions, &wanted, &opened->region, error);
    if (status == BE_OK)
        status = be_lap_start(&opened->lap, clock, error);
    opened->flops = flops;
    opened->bytes = bytes;
    regions->depth += status == BE_OK;
    return status;
}

/* Frees an interval that has finished or failed, and adds a finished one to its region. */
static be_status settle(interval *ended, bool wait, be_error *error)
{
    be_region *region = ended->region;
    if (!region)
        return BE_OK;
    double seconds = NAN;
    const be_status status = be_lap_seconds(&ended->lap, wait, &seconds, error);
    if (status == BE_OK && isnan(seconds))
        return BE_OK;
    ended->region = NULL;
    if (status != BE_OK)
        return status;
    region->least_seconds = region->count ? fmin(region->least_seconds, seconds) : seconds;
    region->most_seconds = fmax(region->most_seconds, seconds);
    region->count++;
    region->seconds += seconds;
    region->flops += ended->flops;
    region->bytes += ended->bytes;
    return BE_OK;
}

/* The slots form a ring, so the first one tried is the oldest, and has nearly always finished. This
 * waits only if no slot has finished. */
static be_status put_in_flight(be_regions *regions, interval *ended, be_error *error)
{
    for (int tried = 0;; tried++) {
        interval *slot = &regions->in_flight[regions->cursor];
        regions->cursor = (regions->cursor + 1) % BE_MOST_REGIONS_IN_FLIGHT;
        const be_status status = settle(slot, tried >= BE_MOST_REGIONS_IN_FLIGHT, error);
        if (status != BE_OK)
            return status;
        if (!slot->region) {
            const interval spare = *slot;
            *slot = *ended;
            *ended = spare;
            return BE_OK;
        }
    }
}

be_status be_account_end(be_regions *regions, const char *name, be_error *error)
{
    if (regions->depth == 0)
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot end '%.100s': no region is open", name);
    interval *ended = &regions->open[regions->depth - 1];
    if (strcmp(name, ended->region->name) != 0)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "cannot end '%.100s': the innermost open region is '%s'", name,
                       ended->region->name);
    regions->depth--;
    const be_status status = be_lap_stop(&ended->lap, error);
    if (status != BE_OK)
        return status;
    return ended->region->on_stream ? put_in_flight(regions, ended, error)
                                    : settle(ended, true, error);
}

be_status be_account_read(be_regions *regions, const be_region **first, be_error *error)
{
    be_status status = BE_OK;
    for (int i = 0; i < BE_MOST_REGIONS_IN_FLIGHT; i++) {
        const be_status result = settle(&regions->in_flight[i], true, error);
        status = result == BE_OK ? status : result;
    }
    *first = regions->head.next;
    return status;
}

be_status be_account_table(be_regions *regions, const char **text, be_error *error)
{
    const be_region *first = NULL;
    const be_status status = be_account_read(regions, &first, error);
    free(regions->table);
    regions->table = be_region_table(first);
    *text = regions->table ? regions->table : "";
    return regions->table ? status : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}

be_status be_account_reset(be_regions *regions, be_error *error)
{
    if (regions->depth)
        return BE_FAIL(error, BE_ERROR_INPUT, "'%s' is still open",
                       regions->open[regions->depth - 1].region->name);
    for (int i = 0; i < BE_MOST_REGIONS_IN_FLIGHT; i++)
        regions->in_flight[i].region = NULL;
    tdestroy(regions->index, free);
    regions->index = NULL;
    regions->head.next = NULL;
    regions->count = 0;
    return BE_OK;
}

void be_account_destroy(be_regions *regions)
{
    if (!regions)
        return;
    for (int i = 0; i < BE_MOST_REGION_DEPTH; i++)
        be_lap_release(&regions->open[i].lap);
    for (int i = 0; i < BE_MOST_REGIONS_IN_FLIGHT; i++)
        be_lap_release(&regions->in_flight[i].lap);
    tdestroy(regions->index, free);
    free(regions->table);
    free(regions);
}
