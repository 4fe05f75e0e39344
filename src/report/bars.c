/* Bars are HTML, so that their labels can wrap on a narrow screen. */
#include "report/bars.h"

#include "report/rows.h"
#include "report/table.h"

#include <math.h>

enum { MOST_LABELS = 20 };

static double part_of(const json_t *row, const be_bar_part *part)
{
    const double value = be_field_number(row, part->key);
    return be_plottable(value) ? value : 0;
}

static double sum_of_parts(const be_figure *figure, const json_t *row)
{
    double sum = 0;
    for (const be_bar_part *part = figure->bars.parts; part->key; part++)
        sum += part_of(row, part);
    return sum;
}

static void write_bar(const be_page *page, const be_figure *figure, const json_t *row,
                      double longest)
{
    FILE *out = page->out;
    const double length = be_field_number(row, figure->y.key);
    /* Parts that are timed apart from the whole may add up to a little more. */
    const double whole = fmax(length, sum_of_parts(figure, row));
    be_emit(out, "<div class='bar'><span>");
    be_page_letter(page, be_field_text(row, BE_ROW_FILE));
    be_emit(out, "%s", be_text_cut(be_field_text(row, figure->label), 64).text);
    be_html_mark(out, row);
    be_emit(out, "</span><div><div class='stack%s' style='width:%g%%'>",
            be_row_mark(row)[0] ? " estimate" : "",
            figure->bars.shares ? 100 : 100 * length / longest);
    for (const be_bar_part *part = figure->bars.parts; part->key; part++)
        if (part_of(row, part) > 0)
            be_emit(out, "<i class='hue%d' style='width:%g%%' title='%s: %s'></i>", (int)part->hue,
                    100 * part_of(row, part) / whole, part->label,
                    be_quantity(part_of(row, part), figure->y.format).text);
    be_emit(out, "</div></div><span>%s</span></div>\n", be_quantity(length, figure->y.format).text);
}

/* Bars with one label, from different files, stand together. */
static void write_group(const be_page *page, const be_figure *figure, const json_t *rows)
{
    const double longest = be_field_number(be_rows_best(rows, figure->y.key, ""), figure->y.key);
    json_t *by_label = be_rows_group(rows, figure->label);
    const char *label = NULL;
    json_t *own = NULL;
    int count = 0;
    json_object_foreach(by_label, label, own)
    {
        count++;
        for (size_t i = 0; count <= MOST_LABELS && i < json_array_size(own); i++)
            write_bar(page, figure, json_array_get(own, i), longest);
    }
    if (count > MOST_LABELS)
        be_emit(page->out, "<p class='note'>The table has %d more.</p>\n", count - MOST_LABELS);
    json_decref(by_label);
}

static void write_legend(FILE *out, const be_figure *figure, const json_t *rows)
{
    bool any_rest = false;
    int parts = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        any_rest |= sum_of_parts(figure, row) < 0.99 * be_field_number(row, figure->y.key);
    }
    for (const be_bar_part *part = figure->bars.parts; part->key; part++)
        parts += be_rows_sum(rows, part->key) > 0;
    if (parts + any_rest < 2)
        return;
    be_emit(out, "<ul class='legend'>");
    for (const be_bar_part *part = figure->bars.parts; part->key; part++)
        if (be_rows_sum(rows, part->key) > 0)
            be_emit(out, "<li><i class='swatch hue%d'></i>%s</li>", (int)part->hue, part->label);
    if (any_rest)
        be_emit(out, "<li><i class='swatch rest'></i>%s</li>", figure->y.heading);
    be_emit(out, "</ul>\n");
}

void be_bars_write(const be_page *page, const be_figure *figure, const json_t *rows)
{
    json_t *groups = be_rows_group(rows, figure->bars.group);
    const char *heading = NULL;
    json_t *own = NULL;
    write_legend(page->out, figure, rows);
    be_emit(page->out, "<div class='bars'>\n");
    json_object_foreach(groups, heading, own)
    {
        if (heading[0])
            be_emit(page->out, "<h4>%s</h4>\n", heading);
        write_group(page, figure, own);
    }
    be_emit(page->out, "</div>\n");
    json_decref(groups);
}
