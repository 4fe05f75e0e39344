/* The report of `trace`. */
#include "base/numbers.h"
#include "report/figure.h"
#include "report/rows.h"
#include "report/table.h"

#include <string.h>

static const be_field facts[] = {{"command", "command", BE_AS_LIST},
                                 {"wall_seconds", "wall time", BE_AS_SECONDS},
                                 {"exit_status", "exit status", BE_AS_NUMBER},
                                 {"processes", "processes", BE_AS_NUMBER},
                                 {"dropped_records", "records dropped", BE_AS_NUMBER},
                                 {"devices", NULL, BE_AS_LIST},
                                 {"notes", NULL, BE_AS_LIST},
                                 {0}};

static const be_field finding_fields[] = {
    {"text", NULL, BE_AS_TEXT}, {"remedy", NULL, BE_AS_TEXT}, {0}};

static const be_field part_columns[] = {{"label", "part", BE_AS_TEXT},
                                        {"part", NULL, BE_AS_TEXT},
                                        {"seconds", "time", BE_AS_SECONDS},
                                        {0}};

static const be_field kernel_columns[] = {{"name", "kernel", BE_AS_TEXT},
                                          {"count", "launches", BE_AS_NUMBER},
                                          {"seconds", "time", BE_AS_SECONDS},
                                          {"threads", "threads", BE_AS_NUMBER},
                                          {"blocks", "blocks", BE_AS_NUMBER},
                                          {"fill", "GPU filled", BE_AS_SHARE},
                                          {0}};

static const be_field copy_columns[] = {{"#direction", "direction", BE_AS_TEXT},
                                        {"direction", NULL, BE_AS_TEXT},
                                        {"memory", "memory", BE_AS_TEXT},
                                        {"count", "copies", BE_AS_NUMBER},
                                        {"bytes", "size", BE_AS_BYTES},
                                        {"seconds", "time", BE_AS_SECONDS},
                                        {"bytes_per_second", "bandwidth", BE_AS_BYTE_RATE},
                                        {0}};

static const be_field gap_columns[] = {{"from_seconds", "length from", BE_AS_SECONDS},
                                       {"count", "gaps", BE_AS_NUMBER},
                                       {"seconds", "time", BE_AS_SECONDS},
                                       {0}};

static const be_bar_part activities[] = {
    {"#copies", "copies", BE_RED}, {"#kernels", "kernels", BE_BLUE}, {0}};

static void set_activity(json_t *row, const char *label, const char *activity)
{
    be_field_set_text(row, "#label", be_textf("%s", label));
    for (const be_bar_part *part = activities; part->key; part++)
        be_field_set_number(row, part->key,
                            strcmp(part->label, activity) == 0 ? be_field_number(row, "seconds")
                                                               : 0);
}

static void derive_part(json_t *row)
{
    set_activity(row, be_field_text(row, "label"), be_field_text(row, "part"));
}

static void derive_kernel(json_t *row)
{
    set_activity(row, be_field_text(row, "name"), "kernels");
}

static void derive_copy(json_t *row)
{
    be_text direction = be_textf("%s", be_field_text(row, "direction"));
    for (char *at = strchr(direction.text, '_'); at; at = strchr(at, '_'))
        *at = ' ';
    be_field_set_text(row, "#direction", direction);
    set_activity(row, be_textf("%s, %s", direction.text, be_field_text(row, "memory")).text,
                 "copies");
}

static void derive_gap(json_t *row)
{
    set_activity(
        row, be_textf("gaps from %s", be_field_show(row, "from_seconds", BE_AS_SECONDS).text).text,
        "");
}

static be_text conclude_largest(const be_evidence *evidence)
{
    const json_t *top = be_rows_best(evidence->rows, "seconds", "");
    const double all = be_rows_sum(evidence->rows, "seconds");
    return be_textf("Of %s in all, the largest part, %s, is “%s”.",
                    be_quantity(all, BE_AS_SECONDS).text,
                    be_quantity(be_field_number(top, "seconds") / all, BE_AS_SHARE).text,
                    be_text_cut(be_field_text(top, "#label"), 80).text);
}

static const struct {
    const char *key, *title;
    const be_field *columns;
    void (*derive)(json_t *row);
    bool ranked;
} lists[] = {{"breakdown", "Where the time went", part_columns, derive_part, false},
             {"kernels", "Kernels", kernel_columns, derive_kernel, true},
             {"copies", "Copies", copy_columns, derive_copy, true},
             {"gaps", "Idle time, by the length of the gap", gap_columns, derive_gap, false}};

static be_status check(const json_t *document, const char *name, be_error *error)
{
    be_status status = be_fields_check_list(document, "findings", finding_fields, name, error);
    for (int i = 0; status == BE_OK && i < BE_COUNT(lists); i++)
        status = be_fields_check_list(document, lists[i].key, lists[i].columns, name, error);
    return status;
}

static void write_devices(FILE *out, const json_t *document)
{
    static const be_field fields[] = {
        {"name", "GPU", BE_AS_TEXT}, {"resident_threads", "threads it holds", BE_AS_NUMBER}, {0}};
    const json_t *devices = json_object_get(document, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        be_html_facts(out, json_array_get(devices, i), fields);
}

static void write_findings(const be_page *page, const be_page_file *file)
{
    const json_t *findings = json_object_get(file->document, "findings");
    const json_t *notes = json_object_get(file->document, "notes");
    be_emit(page->out, "<article>\n<h3>");
    be_page_letter(page, file->letter);
    be_emit(page->out, "%s</h3>\n<ol>\n", json_array_size(findings) ? "Findings" : "No findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        be_emit(page->out, "<li><p>%s</p><p class='remedy'>%s</p></li>\n",
                be_field_text(finding, "text"), be_field_text(finding, "remedy"));
    }
    be_emit(page->out, "</ol>\n");
    for (size_t i = 0; i < json_array_size(notes); i++)
        be_emit(page->out, "<p class='note'>%s</p>\n",
                be_value_text(json_array_get(notes, i), BE_AS_TEXT).text);
    be_emit(page->out, "</article>\n");
}

static void write_traces(const be_page *page)
{
    be_page_section(page, "CUDA trace", "What the GPU did while the program ran.");
    for (const be_page_file *file = page->files; file < page->files + page->count; file++)
        write_findings(page, file);
    for (int i = 0; i < BE_COUNT(lists); i++) {
        const be_figure figure = {.title = lists[i].title,
                                  .label = "#label",
                                  .y = {"seconds", "the GPU is idle", BE_AS_SECONDS},
                                  .bars = {.parts = activities, .ranked = lists[i].ranked},
                                  .columns = lists[i].columns,
                                  .conclude = conclude_largest};
        json_t *rows = be_page_rows(page, lists[i].key, lists[i].derive);
        be_figure_write(page, &figure, rows);
        json_decref(rows);
    }
    be_emit(page->out, "</section>\n");
}

const be_page_kind be_page_trace = {"trace", facts, check, write_devices, write_traces, NULL};
