/* One region in the library's profile by operation. Costs a compare while there is no profile. */
#ifndef BE_DEVICE_REGION_H
#define BE_DEVICE_REGION_H

#include "device/gpu.h"

#include <breakeven/timer.h>

typedef struct {
    be_regions *regions; /* NULL if nothing is to be opened, or was */
    const char *what, *where;
} be_region_label;

be_region_label be_open_region(be_region_label region, double flops, double bytes,
                               const be_gpu *gpu);
void be_close_region(const be_region_label *region);

/* For the work of a call. With a GPU that the caller has entered, the clock is that of its
 * compute queue. */
static inline be_region_label be_begin_region_of(be_region_label region, const be_call *call,
                                                 const be_gpu *entered)
{
    return region.regions
               ? be_open_region(region, be_call_flops(call), be_call_traffic(call), entered)
               : region;
}

static inline void be_end_region_of(const be_region_label *region)
{
    if (region->regions)
        be_close_region(region);
}

#endif
