#include "traces.h"

#include "base/numbers.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RECORDS = 1000, MOST_NAMES = 16, LINE_BYTES = 4096 };

be_trace trace;
be_experiments gpus[BE_TRACE_GPUS];
be_summary summary;

static be_record records[MOST_RECORDS];
static char names[MOST_NAMES][LINE_BYTES];
static int64_t last_end_nanoseconds;

int start_trace(void **state)
{
    end_trace(state);
    memset(names, 0, sizeof names);
    memset(gpus, 0, sizeof gpus);
    last_end_nanoseconds = 0;
    gpus[H100] = (be_experiments){"H100", 132, 2048, 32, 65536, 228 << 10};
    trace = (be_trace){.records = records, .gpus = gpus, .processes = 1, .problem = ""};
    return 0;
}

int end_trace(void **state)
{
    (void)state;
    be_summary_free(&summary);
    return 0;
}

be_record *add_record(be_record_kind kind, int64_t start_nanoseconds, int64_t nanoseconds)
{
    assert_true(trace.record_count < MOST_RECORDS);
    last_end_nanoseconds = be_max(last_end_nanoseconds, start_nanoseconds + nanoseconds);
    records[trace.record_count] = (be_record){.kind = (uint8_t)kind,
                                              .gpu = H100,
                                              .start_nanoseconds = start_nanoseconds,
                                              .end_nanoseconds = start_nanoseconds + nanoseconds};
    return &records[trace.record_count++];
}

be_record *add_kernel(const char *name, int64_t start_nanoseconds, int64_t nanoseconds,
                      int64_t blocks, int block_threads)
{
    uint16_t index = 0;
    while (index + 1 < MOST_NAMES && names[index][0] && strcmp(names[index], name) != 0)
        index++;
    snprintf(names[index], LINE_BYTES, "%s", name);
    be_record *record = add_record(BE_RECORD_KERNEL, start_nanoseconds, nanoseconds);
    record->blocks = blocks;
    record->kernel.name = index;
    record->kernel.block_threads = (uint16_t)block_threads;
    return record;
}

be_record *add_copy(int64_t start_nanoseconds, int64_t nanoseconds, int64_t bytes,
                    be_copy_direction direction, be_memory_kind memory)
{
    be_record *record = add_record(BE_RECORD_COPY, start_nanoseconds, nanoseconds);
    record->bytes = bytes;
    record->copy.direction = (uint8_t)direction;
    record->copy.memory = (uint8_t)memory;
    return record;
}

static void add_line(char *line)
{
    char *rest = line;
    const char *kind = strsep(&rest, " ");
    int64_t n[6];
    for (int i = 0; i < BE_COUNT(n); i++)
        n[i] = strtoll(rest, &rest, 10);
    if (strcmp(kind, "gpu") == 0) {
        gpus[H100] =
            (be_experiments){"H100", (int)n[0], (int)n[1], (int)n[2], (int)n[3], (int)n[4]};
    } else if (strcmp(kind, "kernel") == 0) {
        be_record *record = add_kernel(rest + 1, n[0], n[1], n[2], (int)n[3]);
        record->kernel.thread_registers = (uint8_t)n[4];
        record->kernel.block_shared_kib = (uint8_t)n[5];
    } else if (strcmp(kind, "copy") == 0) {
        add_copy(n[0], n[1], n[2], (be_copy_direction)n[3], (be_memory_kind)n[4]);
    } else if (strcmp(kind, "start_up") == 0) {
        add_record(BE_RECORD_START_UP, n[0], n[1]);
    } else if (strcmp(kind, "copy_call") == 0) {
        add_record(BE_RECORD_COPY_CALL, n[0], n[1]);
    } else {
        assert_string_equal(kind, "allocation");
        add_record(BE_RECORD_ALLOCATION, n[0], n[1]);
    }
}

void add_file(const char *path)
{
    FILE *file = fopen(path, "re");
    char line[LINE_BYTES];
    assert_non_null(file);
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\r\n")] = '\0';
        add_line(line);
    }
    fclose(file);
}

static char *name_of(void *unused, uint16_t name)
{
    (void)unused;
    return strdup(names[name]);
}

be_diagnosis diagnose(void)
{
    trace.end_nanoseconds = be_max(trace.end_nanoseconds, last_end_nanoseconds);
    be_summary_free(&summary);
    assert_int_equal(be_summarise(&trace, name_of, NULL, &summary, NULL), BE_OK);
    return be_diagnose(&trace, &summary, NULL);
}
