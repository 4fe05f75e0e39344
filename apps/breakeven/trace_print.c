#include "trace_print.h"

#include "base/words.h"
#include "trace/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LINE_COLUMNS = 100, INDENT_COLUMNS = 5, MOST_KERNELS = 10, BAR_COLUMNS = 40 };

#define PRINT(...) fprintf(stderr, __VA_ARGS__)

/* Prints `lead` and then `text`, broken at spaces into indented lines. */
static void print_wrapped(const char *lead, const char *text)
{
    int column = PRINT("%-*s", INDENT_COLUMNS - 1, lead);
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (!first && column + 1 + length > LINE_COLUMNS)
            column = PRINT("\n%*s", INDENT_COLUMNS - 1, "") - 1;
        column += PRINT(" %.*s", length, text);
        text += length;
        text += strspn(text, " ");
    }
    PRINT("\n");
}

static void print_heading(const be_ending *ending, const be_trace *trace, const be_summary *summary)
{
    PRINT("\nbreakeven trace: %s", be_say_seconds(summary->wall_seconds).text);
    if (trace->processes > 1)
        PRINT(", %d CUDA processes", trace->processes);
    if (ending->signal)
        PRINT(", ended by signal %d (%s)", ending->signal, strsignal(ending->signal));
    else if (ending->exit_status)
        PRINT(", exit status %d", ending->exit_status);
    PRINT("\n");
    for (int i = 0; i < BE_TRACE_GPUS; i++) {
        const be_experiments *gpu = &trace->gpus[i];
        if (summary->gpu_used[i])
            PRINT("%s: %d multiprocessors, room for %lld threads\n", gpu->name,
                  gpu->multiprocessors, (long long)gpu->multiprocessors * gpu->threads);
    }
}

static void print_parts(const be_summary *summary)
{
    static const char bar[BAR_COLUMNS + 1] = "########################################";
    PRINT("\nWhere the time went\n");
    for (int part = 0; part < BE_PARTS; part++) {
        const double share = summary->part_seconds[part] / summary->wall_seconds;
        const int columns = (int)lround(share * BAR_COLUMNS);
        if (share > 0)
            PRINT("  %-27s %9s %4.0f%%%s%.*s\n", be_part_terms[part].label,
                  be_say_seconds(summary->part_seconds[part]).text, 100 * share,
                  columns ? "  " : "", columns, bar);
    }
}

static void print_copies(const be_summary *summary)
{
    PRINT("\n%-17s %-9s %9s %10s %9s %11s\n", "Copies", "memory", "count", "bytes", "time", "rate");
    for (int i = 0; i < summary->copy_count; i++) {
        const be_copy_row *row = &summary->copies[i];
        const double seconds = row->copies.seconds;
        PRINT("  %-15s %-9s %9lld %10s %9s %11s\n", be_direction_terms[row->direction].label,
              be_memory_keys[row->memory], (long long)row->copies.count,
              be_say_bytes(row->bytes).text, be_say_seconds(seconds).text,
              seconds > 0 ? be_say_rate(row->bytes / seconds, "B/s").text : "-");
    }
}

static void print_kernels(const be_summary *summary)
{
    PRINT("\n%-11s %9s %9s %18s %6s  %s\n", "Kernels", "time", "each", "blocks x threads", "fill",
          "name");
    for (int i = 0; i < summary->kernel_count && i < MOST_KERNELS; i++) {
        const be_kernel_row *row = &summary->kernels[i];
        char shape[32];
        char fill[16] = "-";
        snprintf(shape, sizeof shape, "%lld x %d", (long long)row->longest.blocks,
                 row->longest.kernel.block_threads);
        if (!isnan(row->fill))
            snprintf(fill, sizeof fill, "%.*f%%", row->fill < 0.0995 ? 2 : 0, 100 * row->fill);
        PRINT("%9lld x %9s %9s %18s %6s  %s\n", (long long)row->launches.count,
              be_say_seconds(row->launches.seconds).text,
              be_say_seconds(row->launches.seconds / (double)row->launches.count).text, shape, fill,
              be_shorten_name(row->name).text);
    }
    if (summary->kernel_count > MOST_KERNELS)
        PRINT("  and %d more, which --report lists\n", summary->kernel_count - MOST_KERNELS);
}

static void print_gaps(const be_summary *summary)
{
    bool headed = false;
    for (int i = 0; i < BE_GAP_CLASSES; i++) {
        if (!summary->gaps[i].count)
            continue;
        if (!headed)
            PRINT("\n%-17s %9s %9s\n", "Idle gaps", "count", "time");
        headed = true;
        PRINT("  %-5s %9s %9lld %9s\n", i ? "from" : "under",
              be_say_seconds((double)be_gap_least_nanoseconds[i ? i : 1] * 1e-9).text,
              (long long)summary->gaps[i].count, be_say_seconds(summary->gaps[i].seconds).text);
    }
}

void be_print_trace(const be_ending *ending, const be_trace *trace, const be_summary *summary,
                    const be_diagnosis *diagnosis)
{
    print_heading(ending, trace, summary);
    if (summary->kernel_count || summary->copy_count)
        print_parts(summary);
    if (summary->copy_count)
        print_copies(summary);
    if (summary->kernel_count)
        print_kernels(summary);
    print_gaps(summary);
    for (int i = 0; i < diagnosis->note_count; i++) {
        PRINT("%s", i ? "" : "\nNotes\n");
        print_wrapped("  -", diagnosis->notes[i].message);
    }
    PRINT("\nFindings\n");
    for (int i = 0; i < diagnosis->finding_count; i++) {
        char rank[16];
        snprintf(rank, sizeof rank, "  %d.", i + 1);
        print_wrapped(rank, diagnosis->findings[i].text);
        print_wrapped("     Remedy:", diagnosis->findings[i].remedy);
    }
}
