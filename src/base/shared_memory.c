#include "base/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(int file, size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* A core dump would fill in every unused page. */
    madvise(memory, bytes, MADV_DONTDUMP);
    return memory;
}

be_status be_publish_memory(const char *variable, size_t bytes, void **memory, be_error *error)
{
    struct rlimit limit;
    *memory = NULL;
    /* Growing past this limit would kill us with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return BE_FAIL(error, BE_ERROR_SYSTEM,
                       "that needs a file size limit of %zu bytes; raise 'ulimit -f'", bytes);
    const int made = memfd_create(variable, MFD_CLOEXEC);
    /* It must not stand in for a standard stream that was closed. */
    const int file = made < 0 ? made : fcntl(made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    struct stat status;
    if (file >= 0 && ftruncate(file, (off_t)bytes) == 0 && fstat(file, &status) == 0) {
        char address[96];
        snprintf(address, sizeof address, "%llu:/proc/%d/fd/%d", (unsigned long long)status.st_ino,
                 (int)getpid(), file);
        *memory = setenv(variable, address, 1) == 0 ? map(file, bytes) : NULL;
    }
    const int problem = errno;
    if (made >= 0)
        close(made);
    if (*memory)
        return BE_OK;
    if (file >= 0)
        close(file);
    unsetenv(variable);
    return BE_FAIL(error, BE_ERROR_SYSTEM, "%s", strerror(problem));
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
    void *memory = map(file, *bytes);
    close(file);
    return memory;
}
