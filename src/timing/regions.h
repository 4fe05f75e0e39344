/* The profile behind be_regions_*, on any clock. <breakeven/timer.h> has the contract. */
#ifndef BE_TIMING_REGIONS_H
#define BE_TIMING_REGIONS_H

#include "timing/lap.h"

#include <breakeven/timer.h>

/* NULL if memory ran out. */
be_regions *be_account_create(void);
be_status be_account_begin(be_regions *regions, const char *name, double flops, double bytes,
                           be_clock clock, be_error *error);
be_status be_account_end(be_regions *regions, const char *name, be_error *error);
be_status be_account_read(be_regions *regions, const be_region **first, be_error *error);
be_status be_account_table(be_regions *regions, const char **text, be_error *error);
be_status be_account_reset(be_regions *regions, be_error *error);
void be_account_destroy(be_regions *regions);

#endif
