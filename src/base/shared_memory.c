#include "base/shared_memory.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

void *be_map_memory(int file, size_t bytes)
{
    const size_t huge_bytes = 2 << 20;
    const size_t page_bytes = (size_t)getpagesize();
    char *room = mmap(NULL, bytes + huge_bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    const size_t before = -(uintptr_t)room % huge_bytes;
    char *place = room + before;
    munmap(room, before);
    munmap(place + (bytes + page_bytes - 1) / page_bytes * page_bytes, huge_bytes - before);
    if (mmap(place, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        munmap(place, bytes);
        return NULL;
    }
    /* A core dump would fill in every unused page. */
    madvise(place, bytes, MADV_DONTDUMP);
    return place;
}

int be_make_memory(const char *name, size_t bytes, be_error *error)
{
    struct rlimit limit;
    /* Growing past this limit would kill us with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
        be_describe(error, "that needs a file size limit of %zu bytes; raise 'ulimit -f'", bytes);
        return -1;
    }
    const int file = be_off_streams(memfd_create(name, MFD_CLOEXEC));
    if (file >= 0 && ftruncate(file, (off_t)bytes) == 0)
        return file;
    be_describe(error, "%s", strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

be_status be_publish_memory(const char *variable, size_t bytes, void **memory, be_error *error)
{
    *memory = NULL;
    const int file = be_make_memory(variable, bytes, error);
    if (file < 0)
        return BE_ERROR_SYSTEM;
    struct stat status;
    if (fstat(file, &status) == 0) {
        char address[96];
        snprintf(address, sizeof address, "%llu:/proc/%d/fd/%d", (unsigned long long)status.st_ino,
                 (int)getpid(), file);
        *memory = setenv(variable, address, 1) == 0 ? be_map_memory(file, bytes) : NULL;
    }
    if (*memory)
        return BE_OK;
    be_describe(error, "%s", strerror(errno));
    close(file);
    unsetenv(variable);
    return BE_ERROR_SYSTEM;
}

/* A process can outlive the command, and then the path may lead to anything. The inode tells ours
 * from that of another process that has come by our number. */
void *be_join_memory(const char *variable, size_t *bytes)
{
    const char *address = secure_getenv(variable);
    char *path = NULL;
    const unsigned long long inode = address ? strtoull(address, &path, 10) : 0;
    struct stat status;
    if (!address || *path++ != ':' || stat(path, &status) != 0 || status.st_ino != inode ||
        !S_ISREG(status.st_mode) || status.st_nlink != 0)
        return NULL;
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    *bytes = (size_t)status.st_size;
    void *memory = be_map_memory(file, *bytes);
    close(file);
    return memory;
}
