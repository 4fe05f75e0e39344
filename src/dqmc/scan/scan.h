/* A run for each point of a grid. docs/dqmc-scan.md describes it. */
#ifndef BE_DQMC_SCAN_SCAN_H
#define BE_DQMC_SCAN_SCAN_H

#include "dqmc/run/run.h"

enum { BE_MOST_OVERRIDES = 256 };

/* What --set and --scan were given. */
typedef struct {
    const char *overrides[BE_MOST_OVERRIDES], *axes[BE_MOST_OVERRIDES];
    int override_count, axis_count;
} be_scan_request;

/* As be_dqmc_run, but reads the inputs itself, and all of them before the first run. Points that
 * have finished before are kept. One thread at a time calls the reporter. */
be_status be_dqmc_scan(const be_scan_request *request, const be_run_options *options,
                       const be_ranks *ranks, bool *is_finished, be_error *error);

#endif
