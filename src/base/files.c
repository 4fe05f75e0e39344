#include "base/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool be_own_library(be_path *path, const char *name)
{
    static const char anchor = 0;
    Dl_info info;
    struct link_map *object = NULL;
    be_path home;
    if (!dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    /* The loader made the origin absolute when it loaded us, so it outlasts a chdir. */
    if (object->l_name[0])
        return dlinfo(object, RTLD_DI_ORIGIN, home.text) == 0 &&
               be_path_format(path, "%s/%s", home.text, name);
    return realpath("/proc/self/exe", home.text) &&
           be_path_format(path, "%s/lib/%s", dirname(dirname(home.text)), name);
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

static bool is_stream(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* A link keeps pointing where it did: its target is what gets replaced. */
static bool follow_links(be_path *target, const char *path)
{
    return realpath(path, target->text) || be_path_format(target, "%s", path);
}

be_status be_check_writable(const char *path, be_error *error)
{
    struct stat status;
    be_path target;
    if (!path[0])
        return BE_FAIL(error, BE_ERROR_INPUT, "the file name is empty");
    if (path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return BE_FAIL(error, BE_ERROR_INPUT, "cannot write %s: it names a directory", path);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return refused(error, "write", path);
    if (!is_stream(path) &&
        (!follow_links(&target, path) || access(dirname(target.text), W_OK | X_OK) != 0))
        return refused(error, "write", path);
    return BE_OK;
}

static bool write_bytes(const char *path, const char *mode, const void *bytes, size_t count,
                        bool durable)
{
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    const bool written = fwrite(bytes, 1, count, file) == count && fflush(file) == 0 &&
                         (!durable || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

be_status be_replace_file(const char *path, const char *text, be_error *error)
{
    return be_replace_bytes(path, text, strlen(text), error);
}

be_status be_replace_bytes(const char *path, const void *bytes, size_t count, be_error *error)
{
    if (is_stream(path))
        return write_bytes(path, "ae", bytes, count, false) ? BE_OK : refused(error, "write", path);
    be_path target;
    be_path draft;
    if (!follow_links(&target, path) ||
        !be_path_format(&draft, "%s.%d.tmp", target.text, (int)gettid()))
        return refused(error, "write", path);
    unlink(draft.text);
    if (write_bytes(draft.text, "wxe", bytes, count, true) && rename(draft.text, target.text) == 0)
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
