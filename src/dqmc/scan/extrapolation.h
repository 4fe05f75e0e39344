/* From several Trotter steps to none. Pure. */
#ifndef BE_DQMC_SCAN_EXTRAPOLATION_H
#define BE_DQMC_SCAN_EXTRAPOLATION_H

#include <jansson.h>

/* `points` are those of a scan's results, and `key` is their parameter for dtau. Gives a new list,
 * with an entry for each setting of the other parameters. docs/dqmc-scan.md lists its keys. */
json_t *be_extrapolate(const json_t *points, const char *key);

#endif
