#include "base/processes.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *skip_fields(char *text, int count)
{
    for (int i = 0; i < count; i++) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return text;
}

/* The line is "PID (NAME) STATE PARENT ...", and the name may hold anything. */
be_process_status be_status_of(pid_t process)
{
    char path[32];
    char line[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    be_read_line(path, line, sizeof line);
    char *name_end = strrchr(line, ')');
    if (!name_end)
        return (be_process_status){0};
    return (be_process_status){*skip_fields(name_end, 1),
                               (pid_t)strtol(skip_fields(name_end, 2), NULL, 10),
                               strtoull(skip_fields(name_end, 20), NULL, 10)};
}

/* A line is "START-END rwxp OFFSET DEVICE INODE NAME". Once the main thread has ended, /proc/self
 * lists nothing. */
bool be_each_mapping(pid_t process, bool (*visit)(const be_mapping *mapping, void *context),
                     void *context)
{
    char path[32] = "/proc/thread-self/maps";
    if (process)
        snprintf(path, sizeof path, "/proc/%d/maps", (int)process);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool goes_on = true;
    while (goes_on && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = NULL;
        const uintptr_t start = strtoull(line, &rest, 16);
        const char *access = skip_fields(line, 1);
        goes_on = visit(&(be_mapping){start, strtoull(rest + 1, NULL, 16), access[0] == 'r',
                                      access[3] != 'p', *skip_fields(line, 4) != '0',
                                      skip_fields(line, 5)},
                        context);
    }
    const bool is_whole = !goes_on || feof(maps);
    free(line);
    fclose(maps);
    return is_whole;
}
