/* The report of `run`. */
#include "account/json.h"
#include "report/ranks.h"
#include "report/rows.h"
#include "report/run_gain.h"
#include "report/table.h"

#include <math.h>

static const be_field facts[] = {
    {"command", "command", BE_AS_LIST},
    {"rank", "rank", BE_AS_NUMBER},
    {"ranks", NULL, BE_AS_NUMBER},
    {"#given", "ranks", BE_AS_TEXT},
    {"wall_seconds", "wall time", BE_AS_SECONDS},
    {"blas_seconds", "in BLAS", BE_AS_SECONDS},
    {"saved_seconds", "saved (estimate from this run)", BE_AS_SECONDS},
    {"predicted_saved_seconds", "saved (estimate from the profile)", BE_AS_SECONDS},
    {"overhead_seconds", "overhead", BE_AS_SECONDS},
    {"concurrency", NULL, BE_AS_NUMBER},
    {"oversubscribed", NULL, BE_AS_FLAG},
    {"fp64_ratio", NULL, BE_AS_NUMBER},
    {"no_calls_note", NULL, BE_AS_TEXT},
    {"gpu_note", "GPU", BE_AS_TEXT},
    {"numpy_note", "NumPy", BE_AS_TEXT},
    {0}};

static const be_field columns[] = {{"routine", "routine", BE_AS_TEXT},
                                   {"#size", "size", BE_AS_TEXT},
                                   {"size_class", NULL, BE_AS_TEXT},
                                   {"sizes", NULL, BE_AS_LIST},
                                   {"route", "route", BE_AS_TEXT},
                                   {"count", "calls", BE_AS_NUMBER},
                                   {"seconds", "time", BE_AS_SECONDS},
                                   {"nested_seconds", "of that, nested", BE_AS_SECONDS},
                                   {"#plain", "plain (estimate)", BE_AS_SECONDS},
                                   {"saved_seconds", NULL, BE_AS_SECONDS},
                                   {"predicted_saved_seconds", NULL, BE_AS_SECONDS},
                                   {"nested_saved_seconds", NULL, BE_AS_SECONDS},
                                   {"nested_predicted_saved_seconds", NULL, BE_AS_SECONDS},
                                   {"reason", "why on the CPU", BE_AS_TEXT},
                                   {"sampled", NULL, BE_AS_FLAG},
                                   {0}};

static be_status check(const json_t *document, const char *name, be_error *error)
{
    return be_fields_check_list(document, "calls", columns, name, error);
}

static void derive(json_t *row)
{
    const be_account_row read = be_read_account_row(row);
    be_field_set_text(row, "#size", be_textf("%s", be_say_sizes(&read).text));
    if (json_object_get(row, "saved_seconds"))
        be_field_set_number(row, "#plain", be_plain_seconds(&read));
    be_field_set_text(row, "#label",
                      be_textf("%s %s, %s%s", be_field_text(row, "routine"),
                               be_field_text(row, "#size"), be_field_text(row, "route"),
                               be_outermost_share(&read) < 0.5 ? ", nested" : ""));
    for (const be_bar_part *route = be_route_parts; route->key; route++)
        be_field_set_number(
            row, route->key,
            be_field_is(row, "route", route->key + 1) ? be_field_number(row, "seconds") : 0);
}

static be_text share_of_wall_time(const json_t *document)
{
    const double wall = be_field_number(document, "wall_seconds");
    const double blas = be_field_number(document, "blas_seconds");
    if (!be_plottable(wall) || !be_plottable(blas))
        return (be_text){""};
    const double of_ranks =
        be_rows_sum(json_object_get(document, BE_RANK_ACCOUNTS), "wall_seconds");
    if (blas <= of_ranks)
        return be_textf("BLAS took %s of the ranks' wall time. ",
                        be_quantity(blas / of_ranks, BE_AS_SHARE).text);
    if (blas > wall)
        return be_textf("BLAS took %s, summed over threads and processes, in a run of %s. ",
                        be_quantity(blas, BE_AS_SECONDS).text,
                        be_quantity(wall, BE_AS_SECONDS).text);
    return be_textf("BLAS took %s of a run of %s. ", be_quantity(blas / wall, BE_AS_SHARE).text,
                    be_quantity(wall, BE_AS_SECONDS).text);
}

/* A call that another one makes has its time in both rows, and once in blas_seconds. */
static be_text conclude(const be_evidence *evidence)
{
    const json_t *top = json_array_get(evidence->rows, 0);
    const double listed = be_rows_sum(evidence->rows, "seconds");
    const double blas = be_field_number(evidence->document, "blas_seconds");
    const double whole = be_plottable(blas) ? blas : listed;
    const be_text nested =
        be_textf(" The rows add up to %s more, since a routine's time includes the calls that it "
                 "makes.",
                 be_quantity(listed - whole, BE_AS_SECONDS).text);
    return be_textf(
        "%sThe largest part of the time in BLAS, %s, went to %s at size %s on the %s route.%s",
        share_of_wall_time(evidence->document).text,
        be_quantity(fmin(1, be_field_number(top, "seconds") / whole), BE_AS_SHARE).text,
        be_text_cut(be_field_text(top, "routine"), 40).text,
        be_text_cut(be_field_text(top, "#size"), 40).text,
        be_text_cut(be_field_text(top, "route"), 40).text,
        listed > 1.01 * whole ? nested.text : "");
}

static const be_figure calls = {.title = "Time by routine, size and route",
                                .label = "#label",
                                .y = {"seconds", "other routes", BE_AS_SECONDS},
                                .bars = {.parts = be_route_parts, .ranked = true},
                                .columns = columns,
                                .conclude = conclude};

static void write_ranks(const be_page *page, const be_page_file *file)
{
    const json_t *accounts = json_object_get(file->document, BE_RANK_ACCOUNTS);
    if (!json_array_size(accounts))
        return;
    be_emit(page->out, "<article>\n<h3>");
    be_page_letter(page, file->letter);
    be_emit(page->out,
            "Ranks</h3>\n<p class='note'>Calls and their times are summed over the "
            "ranks. The job's wall time is the longest, and its saving their mean.</p>\n");
    be_html_table(page->out, "Table", accounts, facts + 1);
    be_emit(page->out, "</article>\n");
}

static void write_calls(const be_page *page)
{
    json_t *rows = be_page_rows(page, "calls", derive);
    if (json_array_size(rows) == 0) {
        json_decref(rows);
        return;
    }
    be_page_section(page, "BLAS calls",
                    "A size is m x n, followed by the inner size of a product or the number of "
                    "right-hand sides. A nested call is made by another routine, whose time "
                    "includes it. Small calls are timed by sampling.");
    be_write_gain(page);
    be_figure_write(page, &calls, rows);
    for (const be_page_file *file = page->files; file < page->files + page->count; file++)
        write_ranks(page, file);
    be_emit(page->out, "</section>\n");
    json_decref(rows);
}

const be_page_kind be_page_run = {"run", facts, check, NULL, write_calls, be_html_verdict};
