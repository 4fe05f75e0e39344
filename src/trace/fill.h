/* How much of a GPU one launch can occupy, from its shape alone. */
#ifndef BE_TRACE_FILL_H
#define BE_TRACE_FILL_H

#include "trace/records.h"

typedef struct {
    /* The launch's threads that are on the GPU at one time, over the most that the kernel's
     * registers and shared memory leave room for. NaN if the GPU is unknown. */
    double fill;
    /* An estimate of the share of the GPU's speed that the launch can use. 1 if unknown. */
    double reach;
} be_occupancy;

be_occupancy be_launch_occupancy(const be_experiments *gpu, const be_record *launch);

#endif
