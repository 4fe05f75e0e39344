/* Makes the files in records/: breakeven trace -- trace_keep FILE PROGRAM...
 * It keeps the program's first records as text, in the form that traces.c reads. */
#include "base/numbers.h"
#include "timing/clock.h"
#include "trace/journal.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RECORDS = 150 };

static void write_record(FILE *file, const be_journal *journal, const be_record *record,
                         int64_t origin)
{
    static const char *const kinds[BE_RECORD_KINDS] = {"none",     "kernel",    "copy",
                                                       "start_up", "copy_call", "allocation"};
    fprintf(file, "%s %lld %lld", kinds[record->kind],
            (long long)(record->start_nanoseconds - origin),
            (long long)(record->end_nanoseconds - record->start_nanoseconds));
    if (record->kind == BE_RECORD_KERNEL)
        fprintf(file, " %lld %d %d %d %s", (long long)record->blocks, record->kernel.block_threads,
                record->kernel.thread_registers, record->kernel.block_shared_kib,
                be_journal_name(journal, record->kernel.name));
    if (record->kind == BE_RECORD_COPY)
        fprintf(file, " %lld %d %d", (long long)record->bytes, record->copy.direction,
                record->copy.memory);
    fputc('\n', file);
}

int main(int argc, char **argv)
{
    be_journal *journal = be_journal_attach();
    const int64_t origin = be_now_nanoseconds();
    pid_t child = 0;
    if (argc < 3 || !journal || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0)
        return EXIT_FAILURE;
    waitpid(child, NULL, 0);
    FILE *file = fopen(argv[1], "we");
    if (!file)
        return EXIT_FAILURE;
    const be_trace trace = be_journal_close(journal);
    for (const be_experiments *gpu = trace.gpus; gpu < trace.gpus + BE_TRACE_GPUS; gpu++)
        if (gpu->multiprocessors)
            fprintf(file, "GPU %d %d %d %d %d %s\n", gpu->multiprocessors, gpu->threads,
                    gpu->blocks, gpu->registers, gpu->shared_bytes, gpu->name);
    for (int64_t i = 0; i < be_min(trace.record_count, MOST_RECORDS); i++)
        write_record(file, journal, &trace.records[i], origin);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
