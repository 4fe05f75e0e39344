#include "base/memory.h"

#include "base/files.h"
#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Unlike sysinfo's figure, this counts the page cache that can be dropped. */
static int64_t available_bytes(void)
{
    static const char key[] = "MemAvailable:";
    int64_t bytes = INT64_MAX;
    char line[128];
    FILE *file = fopen("/proc/meminfo", "re");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtoll(line + strlen(key), NULL, 10) * BE_KIB;
    if (file)
        fclose(file);
    return bytes;
}

int64_t be_host_free_bytes(void)
{
    static const char *const limits[] = {"/sys/fs/cgroup/memory.max",
                                         "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    int64_t bytes = available_bytes();
    for (int i = 0; i < BE_COUNT(limits); i++) {
        char line[32];
        be_read_line(limits[i], line, sizeof line);
        const int64_t limit = strtoll(line, NULL, 10);
        if (limit > 0)
            bytes = be_min(bytes, limit);
    }
    return bytes;
}
