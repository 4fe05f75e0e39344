#ifndef BE_TIMING_REGION_TABLE_H
#define BE_TIMING_REGION_TABLE_H

#include <breakeven/timer.h>

/* A heading, and one line for each region from `first` on. The caller frees it. NULL if memory ran
 * out. */
char *be_region_table(const be_region *first);

#endif
