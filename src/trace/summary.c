#include "trace/summary.h"

#include "base/numbers.h"
#include "trace/fill.h"
#include "trace/timeline.h"

#include <stdlib.h>
#include <string.h>

static int64_t nanoseconds_of(const be_record *record)
{
    return record->end_nanoseconds - record->start_nanoseconds;
}

/* CUPTI leaves the times of an operation that never finished at zero. */
static bool makes_sense(const be_trace *trace, const be_record *record)
{
    if (record->kind == BE_RECORD_COPY &&
        (record->copy.direction >= BE_COPY_DIRECTIONS || record->copy.memory >= BE_MEMORY_KINDS))
        return false;
    return record->kind > BE_RECORD_NONE && record->kind < BE_RECORD_KINDS && record->bytes >= 0 &&
           record->start_nanoseconds >= trace->start_nanoseconds &&
           record->start_nanoseconds <= be_min(record->end_nanoseconds, trace->end_nanoseconds);
}

static int by_start(const void *left, const void *right)
{
    const be_record *a = left;
    const be_record *b = right;
    return (a->start_nanoseconds > b->start_nanoseconds) -
           (a->start_nanoseconds < b->start_nanoseconds);
}

/* Returns how many records it threw out. */
static int64_t tidy(be_trace *trace)
{
    const int64_t count = trace->record_count;
    trace->record_count = 0;
    for (int64_t i = 0; i < count; i++) {
        be_record record = trace->records[i];
        record.end_nanoseconds = be_min(record.end_nanoseconds, trace->end_nanoseconds);
        if (makes_sense(trace, &record))
            trace->records[trace->record_count++] = record;
    }
    if (trace->record_count)
        qsort(trace->records, (size_t)trace->record_count, sizeof(be_record), by_start);
    return count - trace->record_count;
}

static void tally(be_tally *total, const be_record *record)
{
    total->count++;
    total->seconds += (double)nanoseconds_of(record) * 1e-9;
}

static void add_launch(be_kernel_row *row, const be_experiments *gpu, const be_record *launch)
{
    const be_occupancy occupancy = be_launch_occupancy(gpu, launch);
    const double seconds = (double)nanoseconds_of(launch) * 1e-9;
    tally(&row->launches, launch);
    const double weight = row->launches.seconds > 0 ? seconds / row->launches.seconds : 1;
    row->fill += (occupancy.fill - row->fill) * weight;
    if (nanoseconds_of(launch) >= nanoseconds_of(&row->longest))
        row->longest = *launch;
    if (nanoseconds_of(launch) < BE_BRIEF_KERNEL_NANOSECONDS)
        return;
    const double unused_seconds = seconds * (1 - occupancy.reach);
    row->unused_seconds += unused_seconds;
    if (unused_seconds >= row->thinnest_unused_seconds) {
        row->thinnest_unused_seconds = unused_seconds;
        row->thinnest = *launch;
    }
}

static void add_copy(be_summary *summary, const be_record *copy)
{
    be_copy_row *row = summary->copies;
    const be_copy_row *end = row + summary->copy_count;
    while (row < end &&
           (row->direction != copy->copy.direction || row->memory != copy->copy.memory))
        row++;
    summary->copy_count += row == end;
    row->direction = copy->copy.direction;
    row->memory = copy->copy.memory;
    row->bytes += (double)copy->bytes;
    tally(&row->copies, copy);
}

static int longer_first(double a, double b)
{
    return (a < b) - (a > b);
}

static int by_kernel_time(const void *left, const void *right)
{
    const be_kernel_row *a = left;
    const be_kernel_row *b = right;
    const int order = longer_first(a->launches.seconds, b->launches.seconds);
    return order ? order : strcmp(a->name, b->name);
}

static int by_copy_time(const void *left, const void *right)
{
    return longer_first(((const be_copy_row *)left)->copies.seconds,
                        ((const be_copy_row *)right)->copies.seconds);
}

static bool fill_rows(const be_trace *trace, be_kernel_namer *namer, void *names,
                      be_summary *summary)
{
    be_kernel_row **rows = calloc(BE_TRACE_NAMES, sizeof(be_kernel_row *));
    summary->kernels = calloc(BE_TRACE_NAMES, sizeof *summary->kernels);
    bool fits = rows && summary->kernels;
    for (int64_t i = 0; fits && i < trace->record_count; i++) {
        const be_record *record = &trace->records[i];
        if (record->kind == BE_RECORD_COPY) {
            add_copy(summary, record);
        } else if (record->kind == BE_RECORD_KERNEL) {
            be_kernel_row **row = &rows[record->kernel.name];
            if (!*row) {
                *row = &summary->kernels[summary->kernel_count++];
                (*row)->name = namer(names, record->kernel.name);
                fits = (*row)->name != NULL;
            }
            add_launch(*row, &trace->gpus[record->gpu], record);
            tally(&summary->launches, record);
        } else {
            continue;
        }
        if (trace->gpus[record->gpu].multiprocessors && !summary->gpu_used[record->gpu]) {
            summary->gpu_used[record->gpu] = true;
            summary->gpu_count++;
        }
    }
    free(rows);
    return fits;
}

be_status be_summarise(be_trace *trace, be_kernel_namer *namer, void *names, be_summary *summary,
                       be_error *error)
{
    *summary = (be_summary){.wall_seconds =
                                (double)(trace->end_nanoseconds - trace->start_nanoseconds) * 1e-9,
                            .dropped_records = trace->dropped_records + tidy(trace)};
    if (!fill_rows(trace, namer, names, summary) || !be_walk_timeline(trace, summary))
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory while adding up the records");
    qsort(summary->kernels, (size_t)summary->kernel_count, sizeof(be_kernel_row), by_kernel_time);
    qsort(summary->copies, (size_t)summary->copy_count, sizeof(be_copy_row), by_copy_time);
    return BE_OK;
}

void be_summary_free(be_summary *summary)
{
    for (int i = 0; i < summary->kernel_count; i++)
        free(summary->kernels[i].name);
    free(summary->kernels);
    *summary = (be_summary){0};
}
