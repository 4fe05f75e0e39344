/* Has the kernel note which pages of the process are written: userfaultfd in its asynchronous
 * write-protect mode, read by PAGEMAP_SCAN, both of Linux 6.7. It needs no privilege, signal or
 * thread. One thread at a time uses it, in the process that opened it. */
#ifndef BE_DEVICE_WRITE_WATCH_H
#define BE_DEVICE_WRITE_WATCH_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* From `start` up to `end`. Those given here are whole pages. */
typedef struct {
    uintptr_t start, end;
} be_addresses;

/* Starts as all zeros. */
typedef struct {
    int file; /* 0 while it is closed */
    uint64_t inode;
    be_error refusal; /* why nothing can be watched, for good; or empty */
} be_write_watch;

/* Is told of pages whose content is not known to be the same as when they were last protected. */
typedef struct {
    void (*hear)(void *context, be_addresses pages);
    void *context;
} be_page_listener;

/* Notes each write to these pages from now on, and forgets the earlier ones. False for memory that
 * can change unseen: any but private anonymous memory, and all in a process where a device may
 * write. Other pages of the same mappings may be reported as changed. */
bool be_protect_pages(be_write_watch *watch, const be_addresses *runs, int count,
                      be_page_listener listener);

/* Reports those that have changed, which are all if it yields false: then they are not watched.
 * They must be readable. */
bool be_scan_pages(be_write_watch *watch, be_addresses pages, be_page_listener listener);

/* Whether all of them that are mapped lie in watched mappings. */
bool be_is_watched(be_write_watch *watch, be_addresses pages);

/* Spares the next write its fault. They then count as changed. */
void be_unprotect_pages(be_write_watch *watch, be_addresses pages);

/* Ends all watching. */
void be_close_watch(be_write_watch *watch);

#endif
