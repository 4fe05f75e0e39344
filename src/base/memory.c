#include "base/memory.h"

#include "base/numbers.h"
#include "base/ranks.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Version 1 of cgroups writes "no limit" as a number near 2^63. */
static const int64_t largest_limit = INT64_C(1) << 60;

typedef struct {
    const char *file, *key; /* of the line; "" for the first */
} figure;

typedef struct {
    const char *file_system, *usual_mount;
    const char *controller; /* as /proc/self/cgroup lists it */
    const char *cache_keys[2];
    struct {
        figure limit;
        const char *usage;
    } limits[3];
} cgroup_version;

static const cgroup_version versions[] = {
    {"cgroup2",
     "/sys/fs/cgroup",
     "",
     {"active_file ", "inactive_file "},
     {{{"memory.max", ""}, "memory.current"}, {{"memory.high", ""}, "memory.current"}}},
    {"cgroup",
     "/sys/fs/cgroup/memory",
     "memory",
     {"total_active_file ", "total_inactive_file "},
     {{{"memory.limit_in_bytes", ""}, "memory.usage_in_bytes"},
      {{"memory.memsw.limit_in_bytes", ""}, "memory.memsw.usage_in_bytes"},
      /* This one tells of the ancestors that a container hides. */
      {{"memory.stat", "hierarchical_memory_limit "}, "memory.usage_in_bytes"}}}};

static FILE *open_in(const char *folder, const char *name)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0)
        return NULL;
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

static int64_t read_figure(const char *folder, figure wanted, int64_t otherwise)
{
    char line[128];
    int64_t value = otherwise;
    FILE *file = open_in(folder, wanted.file);
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, wanted.key, strlen(wanted.key)) != 0)
            continue;
        const char *start = line + strlen(wanted.key);
        char *end = NULL;
        const int64_t number = strtoll(start, &end, 10);
        if (end != start)
            value = strstr(end, "kB") ? number * BE_KIB : number;
        break;
    }
    if (file)
        fclose(file);
    return value;
}

static int64_t free_in_group(const cgroup_version *version, const char *folder)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < BE_COUNT(version->limits) && version->limits[i].usage; i++) {
        const int64_t limit = read_figure(folder, version->limits[i].limit, INT64_MAX);
        if (limit > largest_limit)
            continue;
        int64_t used = read_figure(folder, (figure){version->limits[i].usage, ""}, 0);
        for (int list = 0; list < BE_COUNT(version->cache_keys); list++)
            used -= read_figure(folder, (figure){"memory.stat", version->cache_keys[list]}, 0);
        least = be_min(least, limit - be_clamp(used, 0, limit));
    }
    return least;
}

/* `top` is the group that is mounted at `mount`. */
static int64_t free_in_ancestors(const cgroup_version *version, const char *group, const char *top,
                                 const char *root, const char *mount)
{
    const size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    char *folder = NULL;
    if (strncmp(group, top, hidden) != 0 || (group[hidden] && group[hidden] != '/') ||
        asprintf(&folder, "%s%s%s/", root, mount, group + hidden) < 0)
        return INT64_MAX;
    int64_t least = INT64_MAX;
    for (char *slash = NULL; (slash = strrchr(folder + strlen(root) + strlen(mount), '/'));) {
        *slash = '\0';
        least = be_min(least, free_in_group(version, folder));
    }
    free(folder);
    return least;
}

static bool lists(char *commas, const char *word)
{
    for (const char *item = NULL; (item = strsep(&commas, ","));)
        if (strcmp(item, word) == 0)
            return true;
    return false;
}

/* The kernel writes a space or a backslash in a mount's path as three octal digits. */
static const char *unescaped(char *path)
{
    char *out = path;
    for (const char *at = path; *at; at++) {
        const bool is_code = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
        *out++ = (char)(is_code ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
        at += is_code ? 3 : 0;
    }
    *out = '\0';
    return path;
}

/* A line of mountinfo is "ID PARENT DEVICE TOP MOUNT ... - FILE_SYSTEM SOURCE OPTIONS". */
static int64_t free_in_hierarchy(const cgroup_version *version, const char *group, const char *root)
{
    int64_t least = INT64_MAX;
    bool is_usual_listed = false;
    char *line = NULL;
    size_t capacity = 0;
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    while (mounts && getline(&line, &capacity, mounts) > 0) {
        char *fields[2][5];
        char *halves[2] = {line, strstr(line, " - ")};
        for (int i = 0; i < 10; i++)
            fields[i / 5][i % 5] = strsep(&halves[i / 5], " \n");
        if (!fields[0][4] || !fields[1][4] || strcmp(fields[1][2], version->file_system) != 0 ||
            (version->controller[0] && !lists(fields[1][4], version->controller)))
            continue;
        const char *mount = unescaped(fields[0][4]);
        is_usual_listed |= strcmp(mount, version->usual_mount) == 0;
        least =
            be_min(least, free_in_ancestors(version, group, unescaped(fields[0][3]), root, mount));
    }
    free(line);
    if (mounts)
        fclose(mounts);
    /* A sandbox may stand in for the files without mounting the real thing. */
    return is_usual_listed
               ? least
               : be_min(least, free_in_ancestors(version, group, "/", root, version->usual_mount));
}

/* A line of cgroup is "ID:CONTROLLERS:PATH". */
int64_t be_cgroup_free_bytes(const char *root)
{
    int64_t least = INT64_MAX;
    char *line = NULL;
    size_t capacity = 0;
    FILE *groups = open_in(root, "proc/self/cgroup");
    while (groups && getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        const cgroup_version *version = &versions[group && controllers[0]];
        if (group && lists(controllers, version->controller))
            least = be_min(least, free_in_hierarchy(version, group, root));
    }
    free(line);
    if (groups)
        fclose(groups);
    return least;
}

static int64_t left_of(unsigned resource, const char *key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > (rlim_t)largest_limit)
        return INT64_MAX;
    const int64_t whole = (int64_t)limit.rlim_cur;
    return be_max(0, whole - read_figure("/proc/self", (figure){"status", key}, 0));
}

int64_t be_address_space_bytes(void)
{
    return be_min(left_of(RLIMIT_AS, "VmSize:"), left_of(RLIMIT_DATA, "VmData:"));
}

bool be_is_address_space_rationed(void)
{
    return read_figure("/proc/sys/vm", (figure){"overcommit_memory", ""}, 0) == 2 ||
           be_address_space_bytes() != INT64_MAX;
}

int64_t be_peak_resident_bytes(void)
{
    return read_figure("/proc/self", (figure){"status", "VmHWM:"}, 0);
}

int64_t be_host_free_bytes(int sharers)
{
    /* Unlike sysinfo's figure, this counts the page cache that can be dropped. */
    const int64_t machine = read_figure("/proc", (figure){"meminfo", "MemAvailable:"}, INT64_MAX);
    return be_min(be_min(machine, be_cgroup_free_bytes("")) / sharers, be_address_space_bytes());
}

bool be_host_can_spare(int64_t bytes)
{
    return bytes <= be_host_free_bytes(be_local_rank().count) / 2;
}
