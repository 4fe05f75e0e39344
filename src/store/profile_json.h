/* Profiles as JSON. A reader takes all of a profile or none of it; `path` is for its errors. */
#ifndef BE_STORE_PROFILE_JSON_H
#define BE_STORE_PROFILE_JSON_H

#include "base/json.h"
#include "policy/history.h"
#include "policy/profile.h"

enum { BE_PROFILE_FORMAT = 1, BE_PROFILE_MOST_BYTES = 1 << 20 };

/* A GPU that was not measured is left out, and is read back as a guess. */
json_t *be_machine_to_json(const be_machine_profile *machine);
be_status be_machine_from_json(const char *path, json_t *object, be_machine_profile *machine,
                               be_error *error);

json_t *be_blas_to_json(const be_blas_profile *blas);
be_status be_blas_from_json(const char *path, json_t *object, be_blas_profile *blas,
                            be_error *error);

json_t *be_history_to_json(const be_history *history);
be_status be_history_from_json(const char *path, json_t *list, be_history *history,
                               be_error *error);

#endif
