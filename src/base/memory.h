#ifndef BE_BASE_MEMORY_H
#define BE_BASE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* What OpenBLAS maps for each thread. Where that is refused, it tries again for ever. */
#define BE_BLAS_BUFFER_BYTES (INT64_C(129) << 20)

/* What this process can still take without swapping, or meeting a ulimit or the limit of any cgroup
 * that it is in. `sharers` processes, this one included, divide what is not limited for each. */
int64_t be_host_free_bytes(int sharers);

/* Whether we may take that much of it. The program itself may be about to need more, and so may
 * each other rank. */
bool be_host_can_spare(int64_t bytes);

/* What `ulimit -v` and `ulimit -d` leave, touched or not. INT64_MAX without a limit. */
int64_t be_address_space_bytes(void);

/* Whether mapping memory can fail long before it runs out: under those limits, or where the kernel
 * does not overcommit. */
bool be_is_address_space_rationed(void);

/* The most that this process has had in memory at once. */
int64_t be_peak_resident_bytes(void);

/* The least that any cgroup has left, with page cache counted as free. INT64_MAX without a
 * limit. /proc and /sys are looked for under `root`, which is "" but for tests. */
int64_t be_cgroup_free_bytes(const char *root);

#endif
