#include "device/region.h"

#include "device/stream_clock.h"
#include "timing/regions.h"

#include <stdio.h>

typedef struct {
    char text[64];
} label;

static label label_of(const be_region_label *region)
{
    label name;
    snprintf(name.text, sizeof name.text, "%s %s", region->what, region->where);
    return name;
}

/* A profile that cannot take a region does not stop the work. */
be_region_label be_open_region(be_region_label region, double flops, double bytes,
                               const be_gpu *gpu)
{
    const be_clock clock = gpu ? be_clock_of_queue(gpu->backend, gpu->device) : (be_clock){0};
    if (be_account_begin(region.regions, label_of(&region).text, flops, bytes, clock, NULL) !=
        BE_OK)
        region.regions = NULL;
    return region;
}

void be_close_region(const be_region_label *region)
{
    be_account_end(region->regions, label_of(region).text, NULL);
}
