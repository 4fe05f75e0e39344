#ifndef BE_DQMC_ENGINE_MODULES_H
#define BE_DQMC_ENGINE_MODULES_H

#include "base/error.h"

/* The table be_NAME_table of libbreakeven_NAME.so, which stays loaded; its first member must be the
 * int `version`. NULL if it cannot be had. `package` is what a build needs to make the module. */
const void *be_load_module(const char *name, int version, const char *package, be_error *error);

#endif
