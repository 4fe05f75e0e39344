/* Keeps large blocks that were freed, so that the next use finds their pages in place. They are
 * malloc's own, so anyone may realloc or free one. Thread-safe.
 *
 * It keeps at most 192 MiB and a fifth of the process's peak, within an eighth of the memory that
 * is free, and nothing where address space is rationed. A block goes back after two idle seconds,
 * and before a fork. Beyond the first 64 MiB, the kernel may take the pages whenever it is short.
 */
#ifndef BE_BASE_BLOCK_CACHE_H
#define BE_BASE_BLOCK_CACHE_H

#include <stdbool.h>
#include <stddef.h>

/* Smaller blocks are not worth asking about. */
enum { BE_LEAST_CACHED_BYTES = 256 << 10 };

/* One of that size or a little more, with any contents; or NULL. */
void *be_take_block(size_t bytes);

/* `bytes` is its malloc_usable_size. After false, the block is still the caller's. */
bool be_keep_block(void *block, size_t bytes);

/* Frees all that are kept. False if there were none. */
bool be_release_blocks(void);

#endif
