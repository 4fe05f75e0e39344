#include "report/figure.h"

#include "base/numbers.h"
#include "report/bars.h"
#include "report/plot.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

static bool has_word(const char *words, const char *word)
{
    return strstr(be_textf(" %s ", words).text, be_textf(" %s ", word).text) != NULL;
}

bool be_figure_takes(const be_figure *figure, const json_t *row)
{
    for (int i = 0; i < BE_COUNT(figure->only) && figure->only[i].key; i++)
        if (!has_word(figure->only[i].words, be_field_text(row, figure->only[i].key)))
            return false;
    return true;
}

static bool has_place(const be_figure *figure, const json_t *row, const char *key)
{
    const double value = be_field_number(row, key);
    return be_plottable(figure->linear ? 1 + fabs(value) : value);
}

bool be_figure_draws(const be_figure *figure, const json_t *row)
{
    return be_row_timed(row) && has_place(figure, row, figure->y.key) &&
           (!figure->x.key || has_place(figure, row, figure->x.key));
}

static json_t *choose(const be_figure *figure, const json_t *rows,
                      bool (*wanted)(const be_figure *, const json_t *))
{
    json_t *chosen = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (wanted(figure, json_array_get(rows, i)))
            json_array_append(chosen, json_array_get(rows, i));
    return chosen;
}

json_t *be_figure_panels(const be_figure *figure, const json_t *rows)
{
    json_t *taken = choose(figure, rows, be_figure_takes);
    json_t *panels = be_rows_group(taken, figure->panel);
    json_decref(taken);
    return panels;
}

json_t *be_figure_drawn(const be_figure *figure, const json_t *rows)
{
    json_t *drawn = choose(figure, rows, be_figure_draws);
    json_t *sorted = be_rows_sort(drawn, figure->bars.ranked ? figure->y.key : figure->x.key,
                                  figure->bars.ranked);
    json_decref(drawn);
    return sorted;
}

be_text be_figure_conclude(be_plot *plot, const be_page_file *file)
{
    json_t *by_file = be_rows_group(plot->rows, BE_ROW_FILE);
    const json_t *own = json_object_get(by_file, file->letter);
    json_t *drawn = be_figure_drawn(plot->figure, own);
    be_text sentence = {""};
    if (json_array_size(drawn))
        sentence = plot->figure->conclude(&(be_evidence){drawn, file->document, plot});
    else if (own)
        sentence = be_textf("No row has figures that can be plotted.");
    json_decref(drawn);
    json_decref(by_file);
    return sentence;
}

static void write_omissions(const be_plot *plot)
{
    int unusable = 0;
    for (size_t i = 0; i < json_array_size(plot->rows); i++) {
        const json_t *row = json_array_get(plot->rows, i);
        const bool empty_bar =
            plot->figure->bars.parts && be_field_number(row, plot->figure->y.key) == 0;
        unusable += be_row_timed(row) && !be_figure_draws(plot->figure, row) && !empty_bar;
    }
    be_page_skipped(plot->page, plot->rows, plot->figure->label);
    if (unusable)
        be_emit(plot->page->out,
                "<p class='note'>Not drawn: %d %s with a figure that is missing, not positive or "
                "out of range.</p>\n",
                unusable, unusable == 1 ? "row" : "rows");
}

static void write_panel(const be_page *page, const be_figure *figure, const char *panel,
                        const json_t *rows)
{
    be_plot plot = {.page = page, .figure = figure, .rows = rows};
    json_t *drawn = be_figure_drawn(figure, rows);
    const bool empty = json_array_size(drawn) == 0;
    if (!empty || !figure->secondary) {
        be_emit(page->out, "<figure>\n<h3>%s <small>%s</small></h3>\n", figure->title, panel);
        for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
            const be_text sentence = be_figure_conclude(&plot, file);
            if (sentence.text[0])
                be_page_conclusion(page, file, sentence.text);
        }
        if (!empty && figure->bars.parts)
            be_bars_write(page, figure, drawn);
        else if (!empty)
            be_plot_write(&plot);
        write_omissions(&plot);
        be_page_tables(page, rows, figure->columns);
        be_emit(page->out, "</figure>\n");
    }
    json_decref(drawn);
}

void be_figure_write(const be_page *page, const be_figure *figure, const json_t *rows)
{
    json_t *panels = be_figure_panels(figure, rows);
    const char *panel = NULL;
    json_t *own = NULL;
    json_object_foreach(panels, panel, own)
    {
        write_panel(page, figure, panel, own);
    }
    json_decref(panels);
}
