#include "timing/waiting.h"

#include "base/files.h"

#include <dirent.h>
#include <math.h>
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

void be_read_waits(bool is_of_process, be_waits *waits)
{
    waits->is_of_process = is_of_process;
    waits->count = 0;
    if (!is_of_process) {
        waits->threads[0].id = 0;
        waits->threads[waits->count++].seconds = be_thread_waited_seconds();
        return;
    }
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry = readdir(threads);
         entry && waits->count < BE_MOST_WATCHED_THREADS; entry = readdir(threads)) {
        const long id = strtol(entry->d_name, NULL, 10);
        be_path path;
        if (id > 0 && be_path_format(&path, "/proc/self/task/%ld/schedstat", id)) {
            waits->threads[waits->count].id = id;
            waits->threads[waits->count++].seconds = read_waiting(path.text);
        }
    }
    closedir(threads);
}

double be_longest_wait_since(const be_waits *before)
{
    be_waits now;
    be_read_waits(before->is_of_process, &now);
    double longest = 0;
    for (int i = 0; i < now.count; i++) {
        double seconds = now.threads[i].seconds;
        for (int j = 0; j < before->count; j++)
            if (before->threads[j].id == now.threads[i].id)
                seconds -= before->threads[j].seconds;
        longest = fmax(longest, seconds);
    }
    return longest;
}
