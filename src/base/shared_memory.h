/* Memory that processes share. It has no name, so nothing is left of it however they end. */
#ifndef BE_BASE_SHARED_MEMORY_H
#define BE_BASE_SHARED_MEMORY_H

#include "base/error.h"

#include <stddef.h>

/* A descriptor for `bytes` of zeros, which take room only once touched; or -1. */
int be_make_memory(const char *name, size_t bytes, be_error *error);

/* Maps it where huge pages can serve. NULL after a failure, which errno explains. */
void *be_map_memory(int file, size_t bytes);

/* Such memory for every process that a command starts, for as long as the command lasts. They
 * inherit no descriptor, which they might close or trip over: `variable` tells them where to find
 * ours, through /proc. */
be_status be_publish_memory(const char *variable, size_t bytes, void **memory, be_error *error);

/* The memory that `variable` names, or NULL. Release it with munmap. */
void *be_join_memory(const char *variable, size_t *bytes);

#endif
