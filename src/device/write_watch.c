#include "device/write_watch.h"

#include "base/numbers.h"
#include "base/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface, which the headers of older systems lack: UFFD_FEATURE_WP_UNPOPULATED and
 * _WP_ASYNC, PM_SCAN_CHECK_WPASYNC, PAGE_IS_WRITTEN, and struct page_region and pm_scan_arg. */
enum { FEATURES = 1 << 13 | 1 << 15, CHECK_WPASYNC = 1 << 1, IS_WRITTEN = 1 << 1 };

typedef struct {
    uint64_t start, end, categories;
} page_region;

typedef struct {
    uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
    uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
} scan_request;

#define SCAN _IOWR('f', 16, scan_request)

/* Above those that a program is likely to expect, or to name in dup2. */
enum { LOWEST_DESCRIPTOR = 60, MOST_MAPPINGS = 64 };

/* The program may have closed it, and opened something else. */
static bool is_open(be_write_watch *watch)
{
    struct stat status;
    if (watch->file && (fstat(watch->file, &status) != 0 || status.st_ino != watch->inode))
        watch->file = 0;
    return watch->file;
}

static be_write_watch latest;

/* It would keep the parent's mappings registered. */
static void close_in_child(void)
{
    be_close_watch(&latest);
}

static void guard_fork(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
}

static bool open_watch(be_write_watch *watch)
{
    if (is_open(watch) || watch->refusal.message[0])
        return watch->file;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_fork);
    const int made = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    const bool is_able =
        made >= 0 && ioctl(made, UFFDIO_API, &(struct uffdio_api){UFFD_API, FEATURES, 0}) == 0;
    if (!is_able && errno == EINVAL)
        be_describe(&watch->refusal, "that needs Linux 6.7");
    else if (!is_able && errno != EMFILE)
        be_describe(&watch->refusal, "userfaultfd was refused (%s), as containers often have it",
                    strerror(errno));
    const int file = is_able ? fcntl(made, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR) : -1;
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0)
        latest = *watch = (be_write_watch){file, status.st_ino, .refusal = {""}};
    if (made >= 0)
        close(made);
    return watch->file;
}

void be_close_watch(be_write_watch *watch)
{
    if (is_open(watch))
        close(watch->file);
    watch->file = 0;
}

/* Fails for a mapping that someone else's userfaultfd has, and does nothing for one of ours. */
static bool enrol(const be_write_watch *watch, be_addresses pages)
{
    struct uffdio_register request = {
        {pages.start, pages.end - pages.start}, UFFDIO_REGISTER_MODE_WP, 0};
    return ioctl(watch->file, UFFDIO_REGISTER, &request) == 0;
}

/* Without CHECK_WPASYNC, a range that was mapped anew and rewritten would look clean. */
static bool scan(be_write_watch *watch, be_addresses pages, be_page_listener listener)
{
    page_region regions[128];
    const int pagemap =
        is_open(watch) ? open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC) : -1;
    scan_request request = {sizeof request,
                            CHECK_WPASYNC,
                            .end = pages.end,
                            .walk_end = pages.start,
                            .vec = (uintptr_t)regions,
                            .vec_len = BE_COUNT(regions),
                            .category_mask = IS_WRITTEN,
                            .return_mask = IS_WRITTEN};
    int count = pagemap < 0 ? -1 : 0;
    while (count >= 0 && request.walk_end < pages.end) {
        request.start = request.walk_end;
        count = ioctl(pagemap, SCAN, &request);
        for (int i = 0; i < count && listener.hear; i++)
            listener.hear(listener.context, (be_addresses){regions[i].start, regions[i].end});
    }
    if (pagemap >= 0)
        close(pagemap);
    return count >= 0;
}

bool be_is_watched(be_write_watch *watch, be_addresses pages)
{
    return scan(watch, pages, (be_page_listener){0}) && enrol(watch, pages);
}

/* MADV_DONTNEED may free a whole page table, and where there is none the scan reports nothing. A
 * read brings it back, with no page protected. */
__attribute__((no_sanitize("address", "thread"))) static void touch_tables(be_addresses pages)
{
    const uintptr_t table_bytes = 2 * BE_MIB;
    for (uintptr_t at = pages.start; at < pages.end; at = (at | (table_bytes - 1)) + 1)
        (void)*(volatile const char *)at; // NOLINT(performance-no-int-to-ptr)
}

bool be_scan_pages(be_write_watch *watch, be_addresses pages, be_page_listener listener)
{
    touch_tables(pages);
    if (scan(watch, pages, listener) && enrol(watch, pages))
        return true;
    listener.hear(listener.context, pages);
    return false;
}

static bool set_protection(const be_write_watch *watch, be_addresses pages, bool is_on)
{
    struct uffdio_writeprotect request = {{pages.start, pages.end - pages.start},
                                          is_on ? UFFDIO_WRITEPROTECT_MODE_WP : 0};
    return ioctl(watch->file, UFFDIO_WRITEPROTECT, &request) == 0;
}

void be_unprotect_pages(be_write_watch *watch, be_addresses pages)
{
    if (pages.start < pages.end && be_is_watched(watch, pages))
        set_protection(watch, pages, false);
}

typedef struct {
    be_addresses wanted;
    be_addresses mappings[MOST_MAPPINGS];
    int count;
    bool is_unfit, has_device;
} survey;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Drivers pin pages without counting them in VmPin, and then write them past the page tables. */
static bool is_device(const char *name)
{
    return (starts_with(name, "/dev/") && !starts_with(name, "/dev/shm/") &&
            !starts_with(name, "/dev/zero")) ||
           starts_with(name, "/[aio]") || strstr(name, "[io_uring]") || strstr(name, "vfio");
}

static bool look_at(const be_mapping *mapping, void *context)
{
    survey *found = context;
    found->has_device |= is_device(mapping->name);
    if (mapping->end <= found->wanted.start || mapping->start >= found->wanted.end)
        return true;
    found->is_unfit |= mapping->is_shared || mapping->has_file || found->count == MOST_MAPPINGS ||
                       starts_with(mapping->name, "[stack");
    if (!found->is_unfit)
        found->mappings[found->count++] = (be_addresses){mapping->start, mapping->end};
    return true;
}

/* In doubt, it has. */
static bool has_pinned_pages(void)
{
    FILE *status = fopen("/proc/thread-self/status", "re");
    char *line = NULL;
    size_t capacity = 0;
    bool has_none = false;
    while (status && getline(&line, &capacity, status) > 0)
        if (starts_with(line, "VmPin:"))
            has_none = strtoll(line + strlen("VmPin:"), NULL, 10) == 0;
    free(line);
    if (status)
        fclose(status);
    return !has_none;
}

/* Its fixed buffers are missing from VmPin in a privileged process, and it need map nothing. */
static bool has_io_uring(void)
{
    DIR *list = opendir("/proc/thread-self/fd");
    bool is_found = !list;
    for (const struct dirent *entry = NULL; !is_found && (entry = readdir(list));) {
        char target[32] = "";
        (void)!readlinkat(dirfd(list), entry->d_name, target, sizeof target - 1);
        is_found = strcmp(target, "anon_inode:[io_uring]") == 0;
    }
    if (list)
        closedir(list);
    return is_found;
}

/* Pinning a page for a device counts as a write. So only a pin from before the protection can hide
 * one, and it is enough to look for those now. */
bool be_protect_pages(be_write_watch *watch, const be_addresses *runs, int count,
                      be_page_listener listener)
{
    survey found = {.wanted = {runs[0].start, runs[count - 1].end}};
    bool is_watched = open_watch(watch) && be_each_mapping(0, look_at, &found) && !found.is_unfit;
    /* Registering part of a mapping would split it, and the program's own mremap would fail. Pages
     * that were moved here may have brought their protection along. */
    for (int i = 0; is_watched && i < found.count; i++) {
        const uintptr_t first = found.mappings[i].start;
        if (be_is_watched(watch, (be_addresses){first, first + (uintptr_t)getpagesize()}))
            continue;
        listener.hear(listener.context, found.mappings[i]);
        is_watched = enrol(watch, found.mappings[i]);
    }
    for (int i = 0; is_watched && i < count; i++)
        is_watched = set_protection(watch, runs[i], true);
    if (is_watched && (found.has_device || has_pinned_pages() || has_io_uring())) {
        be_describe(&watch->refusal, "a device may write to the program's memory");
        be_close_watch(watch);
        return false;
    }
    return is_watched;
}
