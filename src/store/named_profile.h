/* A machine's and a BLAS's curves in one file, to be shipped or passed around. */
#ifndef BE_STORE_NAMED_PROFILE_H
#define BE_STORE_NAMED_PROFILE_H

#include "base/error.h"
#include "policy/profile.h"

/* `name` is that of a shipped profile, in any letter case, or else a path. A file from the cache
 * will do too, and then the BLAS is a guess. */
be_status be_load_named_profile(const char *name, be_profile *profile, be_error *error);

/* Whether `name` is meant as a GPU's data sheet (policy/data_sheet.h), and not as a profile. */
bool be_is_data_sheet(const char *name);

/* The GPU of such a profile, or the one that a data sheet describes. */
be_status be_load_named_gpu(const char *name, be_gpu_profile *gpu, be_error *error);

be_status be_export_profile(const char *path, const be_profile *profile, be_error *error);

#endif
