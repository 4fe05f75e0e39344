#include "calibrate/waiting.h"

#include "base/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

/* The line holds nanoseconds on a core, nanoseconds in the run queue, and a count of turns. */
static double read_waiting(const char *path)
{
    char line[96];
    be_read_line(path, line, sizeof line);
    const char *second = strchr(line, ' ');
    return second ? (double)strtoull(second, NULL, 10) * 1e-9 : 0;
}

double be_thread_waited_seconds(void)
{
    return read_waiting("/proc/thread-self/schedstat");
}

double be_process_waited_seconds(void)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return 0;
    double seconds = 0;
    be_path path;
    for (const struct dirent *entry = readdir(threads); entry; entry = readdir(threads))
        if (entry->d_name[0] != '.' &&
            be_path_format(&path, "/proc/self/task/%s/schedstat", entry->d_name))
            seconds += read_waiting(path.text);
    closedir(threads);
    return seconds;
}
