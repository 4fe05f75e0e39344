/* The auxiliary fields of several walkers, and QUEST's text file of them: a line for each walker,
 * with a digit for each site of each slice, 0 for -1 and 1 for +1, and then a slice's number. The
 * word "complex" after that marks fields of the complex channel. */
#ifndef BE_DQMC_RUN_FIELDS_H
#define BE_DQMC_RUN_FIELDS_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t walkers, slices, sites;
    int8_t *values; /* [walker][slice][site], each +1 or -1 */
    bool is_complex;
} be_fields;

static inline int8_t *be_fields_of(const be_fields *fields, int64_t walker)
{
    return fields->values + walker * fields->slices * fields->sites;
}

/* Fills the first *found walkers, as many as the file has: at least one. Sets the channel. */
be_status be_fields_read(const char *path, be_fields *fields, int64_t *found, be_error *error);

be_status be_fields_write(const char *path, const be_fields *fields, be_error *error);

#endif
