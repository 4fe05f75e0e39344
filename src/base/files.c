#include "base/files.h"

#include "base/numbers.h"
#include "base/processes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* as in Linux */

bool be_path_format(be_path *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < (int)sizeof path->text)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool be_path_absolute(be_path *absolute, const char *path)
{
    char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    const bool fits = be_path_format(absolute, "%s%s%s", here ? here : "", here ? "/" : "", path);
    free(here);
    return fits;
}

typedef struct {
    uintptr_t address;
    char *path; /* for the caller to free */
} mapped_file;

static bool find_file(const be_mapping *mapping, void *context)
{
    mapped_file *file = context;
    if (mapping->has_file && file->address - mapping->start < mapping->end - mapping->start)
        file->path = strdup(mapping->name);
    return !file->path;
}

/* dladdr would know, but waits for the loader's lock, which a constructor that calls us may hold.
 */
bool be_own_library(be_path *path, const char *name)
{
    /* The linker's name for the header of the library or program that this code is in. */
    extern const ElfW(Ehdr) header __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    const bool is_program = (uintptr_t)&header + header.e_phoff == getauxval(AT_PHDR);
    mapped_file mapped = {(uintptr_t)&header, NULL};
    be_each_mapping(0, find_file, &mapped);
    char *file = mapped.path;
    const bool fits =
        file && (is_program ? be_path_format(path, "%s/lib/%s", dirname(dirname(file)), name)
                            : be_path_format(path, "%s/%s", dirname(file), name));
    free(file);
    return fits;
}

int be_off_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static be_status refused(be_error *error, const char *action, const char *path)
{
    return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot %s %s: %s", action, path, strerror(errno));
}

be_status be_make_directories(const char *path, be_error *error)
{
    be_path partial;
    if (!be_path_format(&partial, "%s/", path))
        return refused(error, "create", path);
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial.text, 0700) != 0 && errno != EEXIST)
            return refused(error, "create", path);
        *slash = '/';
    }
    return BE_OK;
}

static bool same_inode(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool be_same_file(const char *one, const char *other)
{
    be_path copies[4];
    for (int i = 0; i < 4; i++)
        be_path_format(&copies[i], "%s", i % 2 ? other : one);
    return same_inode(one, other) ||
           (same_inode(dirname(copies[0].text), dirname(copies[1].text)) &&
            strcmp(basename(copies[2].text), basename(copies[3].text)) == 0);
}

/* The folder of `path`, with its last slash, is this long. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A link keeps pointing where it did: its target, which need not exist, is what gets written. If it
 * leads to a descriptor of ours, as /dev/stdout does, that is *descriptor, and otherwise -1. */
static bool follow_links(be_path *target, int *descriptor, const char *path)
{
    *descriptor = -1;
    if (!be_path_format(target, "%s", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        be_path next;
        const int folder = folder_length(target->text);
        if (!be_path_format(&next, "%.*s.", folder, target->text))
            return false;
        const bool is_ours = same_inode(next.text, "/proc/self/fd");
        const ssize_t length = readlink(target->text, next.text, sizeof next.text - 1);
        if (length >= 0 && is_ours)
            *descriptor = (int)strtol(target->text + folder, NULL, 10);
        if (length < 0 || is_ours)
            return length >= 0 || !is_ours;
        next.text[length] = '\0';
        const size_t start = next.text[0] == '/' ? 0 : (size_t)folder;
        if (start + (size_t)length >= sizeof target->text) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(target->text + start, next.text, (size_t)length + 1);
    }
    errno = ELOOP;
    return false;
}

int be_descriptor_named(const char *path)
{
    be_path target;
    int descriptor = -1;
    follow_links(&target, &descriptor, path);
    return descriptor;
}

bool be_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || be_descriptor_named(path) >= 0);
}

be_status be_check_writable(const char *path, be_error *error)
{
    struct stat status;
    be_path target;
    if (!path[0])
        return BE_FAIL(error, BE_ERROR_INPUT, "the file name is empty");
    if (path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot write %s: it names a directory", path);
    int descriptor = -1;
    if (!follow_links(&target, &descriptor, path))
        return refused(error, "write", path);
    if (descriptor >= 0)
        return (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY
                   ? BE_OK
                   : BE_FAIL(error, BE_ERROR_SYSTEM, "cannot write %s: it is open for reading",
                             path);
    if ((access(path, W_OK) != 0 && errno != ENOENT) ||
        (!be_is_stream(path) && access(dirname(target.text), W_OK | X_OK) != 0))
        return refused(error, "write", path);
    return BE_OK;
}

static bool write_all(int file, const char *bytes, size_t count)
{
    while (count > 0) {
        const ssize_t written = write(file, bytes, count);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = file, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += be_max(0, written);
        count -= (size_t)be_max(0, written);
    }
    return true;
}

/* Yields `is_done` unless the close fails. The first failure's errno stays. */
static bool close_after(int file, bool is_done)
{
    const int problem = errno;
    const bool is_closed = file >= 0 && close(file) == 0;
    if (!is_done)
        errno = problem;
    return is_done && is_closed;
}

/* Only root may give a file away. A group that cannot be kept does not pass its rights to ours. */
static void take_over_access(int file, const char *old_path, const struct stat *old)
{
    static const char acl[] = "system.posix_acl_access";
    const bool has_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    char entries[1024];
    const ssize_t bytes = getxattr(old_path, acl, entries, sizeof entries);
    if (bytes > 0)
        fsetxattr(file, acl, entries, (size_t)bytes, 0);
    else
        fremovexattr(file, acl);
    const mode_t mode = old->st_mode & ALLPERMS;
    fchmod(file, has_group ? mode : mode & (~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3));
}

/* Where the file system allows, the draft gets its name only once it is whole, so that a kill
 * leaves nothing behind. */
static bool write_draft(const char *draft, const char *target, const void *bytes, size_t count)
{
    struct stat old;
    be_path name;
    const bool is_new = stat(target, &old) != 0;
    const mode_t mode = is_new ? DEFFILEMODE : S_IRUSR | S_IWUSR;
    be_path_format(&name, "%.*s.", folder_length(draft), draft);
    int file = access("/proc/self/fd", F_OK) == 0
                   ? open(name.text, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                   : -1;
    const bool is_named = file < 0;
    if (is_named)
        file = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file < 0)
        return false;
    if (!is_new)
        take_over_access(file, target, &old);
    be_path_format(&name, "/proc/self/fd/%d", file);
    return close_after(file, write_all(file, bytes, count) && fsync(file) == 0 &&
                                 (is_named || linkat(AT_FDCWD, name.text, AT_FDCWD, draft,
                                                     AT_SYMLINK_FOLLOW) == 0));
}

void be_remove_drafts(const char *path)
{
    be_path target;
    be_path folder;
    int descriptor = -1;
    if (!follow_links(&target, &descriptor, path) ||
        !be_path_format(&folder, "%.*s.", folder_length(target.text), target.text))
        return;
    const char *name = target.text + folder_length(target.text);
    const size_t length = strlen(name);
    DIR *list = opendir(folder.text);
    for (const struct dirent *entry = NULL; list && (entry = readdir(list));) {
        if (strncmp(entry->d_name, name, length) != 0 || entry->d_name[length] != '.')
            continue;
        const char *thread = entry->d_name + length + 1;
        const size_t digits = strspn(thread, "0123456789");
        if (digits > 0 && strcmp(thread + digits, ".tmp") == 0)
            unlinkat(dirfd(list), entry->d_name, 0);
    }
    if (list)
        closedir(list);
}

be_status be_replace_file(const char *path, const char *text, be_error *error)
{
    return be_replace_bytes(path, text, strlen(text), error);
}

be_status be_replace_bytes(const char *path, const void *bytes, size_t count, be_error *error)
{
    be_path target;
    int descriptor = -1;
    if (!follow_links(&target, &descriptor, path))
        return refused(error, "write", path);
    if (be_is_stream(path)) {
        /* Opened anew, a file would have an offset of its own, and a socket cannot be. */
        const int file = descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
                                         : open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        return close_after(file, file >= 0 && write_all(file, bytes, count))
                   ? BE_OK
                   : refused(error, "write", path);
    }
    struct rlimit limit;
    /* Growing past this limit would kill us with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < count)
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot write %s: its %zu bytes exceed 'ulimit -f'",
                       path, count);
    be_path draft;
    if (!be_path_format(&draft, "%s.%d.tmp", target.text, (int)gettid()))
        return refused(error, "write", path);
    unlink(draft.text);
    if (write_draft(draft.text, target.text, bytes, count) && rename(draft.text, target.text) == 0)
        return BE_OK;
    const be_status status = refused(error, "write", path);
    unlink(draft.text);
    return status;
}

void be_read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    line[strcspn(line, "\n")] = '\0';
}
