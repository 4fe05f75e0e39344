/* Asks the dynamic loader who defines a name. Never finds a drop-in of ours. Slow, and must not be
 * called under a lock: the loader has its own, under which it runs constructors that call BLAS. */
#ifndef BE_INTERPOSE_LOADER_H
#define BE_INTERPOSE_LOADER_H

#include "backend/cpu/blas.h"

/* Its library stays loaded for good. */
typedef struct {
    be_routine *routine;
    void *handle;
} be_provider;

/* Call once, when the libraries that the program starts with are loaded. */
void be_loader_begin(void);

/* The first provider among the libraries that the program started with. Without us, every caller
 * would get this one. */
bool be_find_initial_provider(const char *name, be_provider *provider);

/* What the library that holds `caller` would get from its own dependencies. */
bool be_find_provider_for(const void *caller, const char *name, be_provider *provider);

/* Every provider that is loaded, up to `most`. Returns their number. */
int be_find_all_providers(const char *name, be_provider *providers, int most);

#endif
