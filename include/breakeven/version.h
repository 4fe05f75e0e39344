#ifndef BREAKEVEN_VERSION_H
#define BREAKEVEN_VERSION_H

#include <breakeven/export.h>

/* The release of the library that is loaded, as "MAJOR.MINOR.PATCH", in static storage. */
BE_EXPORT const char *be_version(void);

#endif
