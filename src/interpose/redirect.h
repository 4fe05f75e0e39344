/* Points the served routines of loaded libraries at our entry points. Not thread-safe. */
#ifndef BE_INTERPOSE_REDIRECT_H
#define BE_INTERPOSE_REDIRECT_H

#include "base/elf.h"

/* Redirects the library's own dynamic symbols, which all later lookups find. Returns whether there
 * were any. Where the system refuses, or no entry point is free, a routine is left as it is. */
bool be_redirect_definitions(const be_object *library);

/* Redirects the references that the loader had already resolved to such routines. */
void be_redirect_references(const be_object *object);

/* Frees the entry points of libraries that are no longer loaded. */
void be_forget_unloaded(void);

#endif
