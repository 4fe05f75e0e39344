#ifndef BE_DISPATCH_PRELOAD_H
#define BE_DISPATCH_PRELOAD_H

#include "base/error.h"

/* Sets the variables that load the drop-in into each program that is started from now on. */
be_status be_preload_drop_in(be_error *error);

#endif
