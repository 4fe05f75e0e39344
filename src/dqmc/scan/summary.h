/* What a finished scan prints and writes. docs/dqmc-scan.md lists the keys. */
#ifndef BE_DQMC_SCAN_SUMMARY_H
#define BE_DQMC_SCAN_SUMMARY_H

#include "dqmc/run/run.h"

/* A new entry of `points`, from a point of the grid and the results of its run. */
json_t *be_summarise_point(const json_t *point, const be_input *input, const json_t *results);

/* `points` are all of those entries. */
be_status be_publish_scan(json_t *points, int side_by_side, const be_run_options *options,
                          be_error *error);

#endif
