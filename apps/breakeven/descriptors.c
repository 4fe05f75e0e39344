#include "descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void for_each_but(int kept, void (*act)(int descriptor))
{
    DIR *list = opendir("/proc/self/fd");
    if (!list)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(list));) {
        const int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && descriptor != kept && descriptor != dirfd(list))
            act(descriptor);
    }
    closedir(list);
}

static void close_any(int descriptor)
{
    close(descriptor);
}

void be_close_all_but(int kept)
{
    for_each_but(kept, close_any);
}

void be_release(int descriptor)
{
    const int null = descriptor <= STDERR_FILENO ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    if (null >= 0)
        dup2(null, descriptor);
    close(null >= 0 ? null : descriptor);
}

/* All that we open ourselves is closed on exec, and so nothing that came through one. */
static void release_if_inherited(int descriptor)
{
    if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0)
        be_release(descriptor);
}

void be_release_inherited(int kept)
{
    for_each_but(kept, release_if_inherited);
}

bool be_is_error_awaited(void)
{
    struct stat status;
    return fcntl(STDERR_FILENO, F_GETFD) == 0 && fstat(STDERR_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool be_has_dropped_error(pid_t process)
{
    char path[32];
    struct stat ours;
    struct stat other;
    snprintf(path, sizeof path, "/proc/%d/fd", (int)process);
    DIR *list = fstat(STDERR_FILENO, &ours) == 0 ? opendir(path) : NULL;
    if (!list)
        return false;
    bool is_held = false;
    for (const struct dirent *entry = NULL; !is_held && (entry = readdir(list));)
        is_held = fstatat(dirfd(list), entry->d_name, &other, 0) == 0 &&
                  other.st_dev == ours.st_dev && other.st_ino == ours.st_ino;
    closedir(list);
    /* This link is gone once the process is ending, which takes a while if it is large. */
    snprintf(path, sizeof path, "/proc/%d/exe", (int)process);
    return !is_held && stat(path, &other) == 0;
}
