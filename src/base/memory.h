#ifndef BE_BASE_MEMORY_H
#define BE_BASE_MEMORY_H

#include <stdint.h>

/* What can be used without swapping, or meeting a container's limit. */
int64_t be_host_free_bytes(void);

#endif
