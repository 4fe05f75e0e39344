/* The points of a scan: every combination of the values of its axes, with the last axis fastest. */
#ifndef BE_DQMC_SCAN_GRID_H
#define BE_DQMC_SCAN_GRID_H

#include "base/error.h"

#include <jansson.h>

enum { BE_MOST_POINTS = 10000 };

/* Each axis is KEY[,KEY...]=V1,V2,..., as --scan takes it. *points becomes a new list, with an
 * object from key to text for each point. Whether the keys and values are valid is for the input to
 * say. */
be_status be_grid_create(const char *const *axes, int count, json_t **points, be_error *error);

/* Such an object like "U=4 dtau=0.1". */
be_error be_point_name(const json_t *point);

/* The key as the point spells it, or NULL. */
const char *be_point_key(const json_t *point, const char *key);

/* A new object, with a number for each text that is one. */
json_t *be_point_parameters(const json_t *point);

#endif
