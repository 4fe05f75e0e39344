#include "trace/report.h"

#include "trace/names.h"

#include <math.h>

enum { FORMAT = 1 };

/* If the list or the item is NULL, frees the list and gives NULL, which makes json_pack fail. */
static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_int_t whole(double value)
{
    return (json_int_t)fmin(value, 0x1p62);
}

static json_t *list_devices(const be_trace *trace, const be_summary *summary)
{
    json_t *list = json_array();
    for (int i = 0; i < BE_TRACE_GPUS; i++) {
        const be_experiments *gpu = &trace->gpus[i];
        if (summary->gpu_used[i])
            list =
                append(list, json_pack("{so si sI}", "name", be_json_text(gpu->name),
                                       "multiprocessors", gpu->multiprocessors, "resident_threads",
                                       (json_int_t)gpu->multiprocessors * gpu->threads));
    }
    return list;
}

static json_t *list_parts(const be_summary *summary)
{
    json_t *list = json_array();
    for (int part = 0; part < BE_PARTS; part++)
        if (part != BE_PART_UNTRACED || summary->part_seconds[part] > 0)
            list = append(list, json_pack("{ss ss sf}", "part", be_part_terms[part].key, "label",
                                          be_part_terms[part].label, "seconds",
                                          summary->part_seconds[part]));
    return list;
}

static json_t *list_kernels(const be_summary *summary)
{
    json_t *list = json_array();
    for (int i = 0; i < summary->kernel_count; i++) {
        const be_kernel_row *row = &summary->kernels[i];
        const double threads = (double)row->longest.blocks * row->longest.kernel.block_threads;
        list = append(list, json_pack("{so sI sf sI sI so}", "name", be_json_text(row->name),
                                      "count", (json_int_t)row->launches.count, "seconds",
                                      row->launches.seconds, "threads", whole(threads), "blocks",
                                      (json_int_t)row->longest.blocks, "fill",
                                      number_or_null(row->fill)));
    }
    return list;
}

static json_t *list_copies(const be_summary *summary)
{
    json_t *list = json_array();
    for (int i = 0; i < summary->copy_count; i++) {
        const be_copy_row *row = &summary->copies[i];
        list = append(list, json_pack("{ss ss sI sI sf so}", "direction",
                                      be_direction_terms[row->direction].key, "memory",
                                      be_memory_keys[row->memory], "count",
                                      (json_int_t)row->copies.count, "bytes", whole(row->bytes),
                                      "seconds", row->copies.seconds, "bytes_per_second",
                                      number_or_null(row->bytes / row->copies.seconds)));
    }
    return list;
}

static json_t *list_gaps(const be_summary *summary)
{
    json_t *list = json_array();
    for (int i = 0; i < BE_GAP_CLASSES; i++)
        list = append(list, json_pack("{sf sI sf}", "from_seconds",
                                      (double)be_gap_least_nanoseconds[i] * 1e-9, "count",
                                      (json_int_t)summary->gaps[i].count, "seconds",
                                      summary->gaps[i].seconds));
    return list;
}

static json_t *list_findings(const be_diagnosis *diagnosis)
{
    json_t *list = json_array();
    for (int i = 0; i < diagnosis->finding_count; i++) {
        const be_finding *finding = &diagnosis->findings[i];
        list = append(list, json_pack("{ss sf sb so ss}", "cause", finding->cause, "seconds",
                                      finding->seconds, "once", finding->once, "text",
                                      be_json_text(finding->text), "remedy", finding->remedy));
    }
    return list;
}

json_t *be_trace_report(char *const *command, int exit_status, const be_trace *trace,
                        const be_summary *summary, const be_diagnosis *diagnosis)
{
    json_t *words = json_array();
    for (; *command; command++)
        words = append(words, be_json_text(*command));
    json_t *notes = json_array();
    for (int i = 0; i < diagnosis->note_count; i++)
        notes = append(notes, be_json_text(diagnosis->notes[i].message));
    return json_pack("{si ss so si sf si so so so so so sI so so}", "format", FORMAT, "kind",
                     "trace", "command", words, "exit_status", exit_status, "wall_seconds",
                     summary->wall_seconds, "processes", trace->processes, "devices",
                     list_devices(trace, summary), "breakdown", list_parts(summary), "kernels",
                     list_kernels(summary), "copies", list_copies(summary), "gaps",
                     list_gaps(summary), "dropped_records", (json_int_t)summary->dropped_records,
                     "notes", notes, "findings", list_findings(diagnosis));
}
