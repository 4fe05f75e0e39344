/* Finds the device plug-in: the file that BREAKEVEN_BACKEND names, or else the CUDA one. */
#ifndef BE_BACKEND_PLUGIN_H
#define BE_BACKEND_PLUGIN_H

#include "backend/backend.h"

/* BREAKEVEN_BACKEND, or NULL. */
const char *be_backend_override(void);

/* Whether the plug-in's file exists. */
bool be_backend_is_built(void);

/* Whether a start has any chance. Looks at a few files, and loads nothing. */
bool be_backend_may_work(be_error *error);

/* Loads the plug-in and the vendor's libraries, for good. */
be_status be_backend_load(const be_backend **backend, be_error *error);

/* If there is an NVIDIA driver but this build has no CUDA plug-in, says how to mend that. May load
 * the driver's library for a moment, so it is not for use inside someone else's program. */
bool be_toolkit_is_missing(be_error *advice);

#endif
