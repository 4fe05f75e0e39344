/* Memory that a command shares with every process that it starts. They inherit no descriptor, which
 * they might close or trip over: a variable tells them where to find ours, through /proc. */
#ifndef BE_BASE_SHARED_MEMORY_H
#define BE_BASE_SHARED_MEMORY_H

#include "base/error.h"

#include <stddef.h>

/* Makes `bytes` of zeros, which last as long as the process and take room only once touched, and
 * sets `variable`. */
be_status be_publish_memory(const char *variable, size_t bytes, void **memory, be_error *error);

/* The memory that `variable` names, or NULL. Release it with munmap. */
void *be_join_memory(const char *variable, size_t *bytes);

#endif
