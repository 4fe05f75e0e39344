/* Places are percentages and sizes are pixels, so a plot takes any width and keeps its type size.
 */
#include "report/plot.h"

#include "base/numbers.h"
#include "report/axis.h"
#include "report/rows.h"

#include <math.h>

enum { MOST_CURVES = 3 * BE_HUES, DASHES = 4, NARROW_TICKS = 4, LANE_PIXELS = 17, NONE = -1 };

static const char *const shapes[BE_HUES] = {
    "M-3.3 0a3.3 3.3 0 1 0 6.6 0a3.3 3.3 0 1 0-6.6 0",
    "M-3-3h6v6h-6z",
    "M0-4.2 3.9 2.8h-7.8z",
    "M0-4.3 4.3 0 0 4.3-4.3 0z",
    "M0-5 1.3-1.7 4.8-1.5 2.1.7 2.9 4 0 2.2-2.9 4-2.1.7-4.8-1.5-1.3-1.7z",
    "M0 4.2 3.9-2.8h-7.8z",
    "M-1.2-4h2.4v2.8H4v2.4H1.2V4h-2.4V1.2H-4v-2.4h2.8z"};

typedef struct {
    const be_plot *plot;
    FILE *out;
    be_axis x, y;
    int width, height; /* Of the box in which lines are drawn. */
} frame;

void be_plot_mark(be_plot *plot, const json_t *row, const char *label)
{
    const bool overlay = plot->page->count > 1;
    if (plot->mark_count < BE_PLOT_MOST_NOTES)
        plot->marks[plot->mark_count++] = (struct be_plot_mark){
            be_field_number(row, plot->figure->x.key), be_field_number(row, plot->figure->y.key),
            be_textf("%s%s%s", overlay ? be_field_text(row, BE_ROW_FILE) : "", overlay ? ": " : "",
                     label)};
}

void be_plot_roof(be_plot *plot, double slope, double ceiling)
{
    if (plot->roof_count < BE_PLOT_MOST_NOTES && be_plottable(slope) && be_plottable(ceiling))
        plot->roofs[plot->roof_count++] = (struct be_plot_roof){slope, ceiling};
}

int be_plot_headroom(const be_plot *plot)
{
    return 10 + LANE_PIXELS * plot->mark_count;
}

static double error_of(const be_figure *figure, const json_t *row)
{
    const double error = figure->error ? be_field_number(row, figure->error) : 0;
    return be_plottable(error) ? error : 0;
}

static be_axis fit(const be_figure *figure, const json_t *drawn, const be_field *field,
                   int most_ticks)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < json_array_size(drawn); i++) {
        const json_t *row = json_array_get(drawn, i);
        const double error = field == &figure->y ? error_of(figure, row) : 0;
        least = fmin(least, be_field_number(row, field->key) - error);
        most = fmax(most, be_field_number(row, field->key) + error);
    }
    return figure->linear ? be_axis_fit_linear(least, most, most_ticks)
                          : be_axis_fit(least, most, field->format, most_ticks);
}

static double across(const frame *area, double x)
{
    return be_axis_percent(&area->x, x);
}

static double down(const frame *area, double y)
{
    return 100 - be_axis_percent(&area->y, y);
}

static void draw_axes(const frame *area)
{
    for (int i = 0; i < area->x.tick_count; i++) {
        const double x = across(area, area->x.ticks[i]);
        const bool spare = area->x.tick_count > NARROW_TICKS && i % 2;
        be_emit(area->out,
                "<line class='grid' x1='%g%%' x2='%g%%' y2='100%%'/><text class='tick middle%s' "
                "x='%g%%' y='100%%' dy='17'>%s</text>\n",
                x, x, spare ? " wide" : "", x, be_axis_label(&area->x, area->x.ticks[i]).text);
    }
    for (int i = 0; i < area->y.tick_count; i++) {
        const double y = down(area, area->y.ticks[i]);
        be_emit(area->out,
                "<line class='grid' y1='%g%%' y2='%g%%' x2='100%%'/><text class='tick end' x='-6' "
                "y='%g%%' dy='4'>%s</text>\n",
                y, y, y, be_axis_label(&area->y, area->y.ticks[i]).text);
    }
    be_emit(area->out,
            "<rect class='edge' width='100%%' height='100%%'/>\n"
            "<text class='middle' x='50%%' y='100%%' dy='36'>%s</text>\n"
            "<svg y='50%%'><text class='middle' transform='rotate(-90)' y='-54'>%s</text></svg>\n",
            area->plot->figure->x.heading, area->plot->figure->y.heading);
}

/* A polyline takes no percentages, so it is drawn in a box that is stretched to fit. */
static void begin_line(const frame *area, const char *style, int dash)
{
    be_emit(area->out,
            "<svg viewBox='0 0 %d %d' preserveAspectRatio='none'><polyline class='%s dash%d' "
            "points='",
            area->width, area->height, style, dash);
}

static void line_to(const frame *area, double x, double y)
{
    be_emit(area->out, "%g,%g ", across(area, x) * area->width / 100,
            down(area, y) * area->height / 100);
}

static void draw_roof(const frame *area, const struct be_plot_roof *roof)
{
    const double start = fmax(pow(10, area->x.from), pow(10, area->y.from) / roof->slope);
    const double end = pow(10, area->x.to);
    const double corners[] = {start, fmax(start, fmin(roof->ceiling / roof->slope, end)), end};
    begin_line(area, "roof", 0);
    for (int i = 0; i < BE_COUNT(corners); i++)
        line_to(area, corners[i], fmin(roof->slope * corners[i], roof->ceiling));
    be_emit(area->out, "'/></svg>\n");
}

static int shape_of(int style)
{
    return (style + style / BE_HUES) % BE_HUES;
}

static void draw_point(const frame *area, const json_t *row, int style, bool with_letter)
{
    const be_figure *figure = area->plot->figure;
    const double x = be_field_number(row, figure->x.key);
    const double y = be_field_number(row, figure->y.key);
    const double error = error_of(figure, row);
    if (error > 0)
        be_emit(area->out, "<line class='line' x1='%g%%' x2='%g%%' y1='%g%%' y2='%g%%'/>",
                across(area, x), across(area, x), down(area, y - error), down(area, y + error));
    be_emit(
        area->out,
        "<svg x='%g%%' y='%g%%'><path class='point%s' d='%s'><title>%s: %s at %s</title></path>",
        across(area, x), down(area, y), be_row_mark(row)[0] ? " hollow" : "",
        shapes[shape_of(style)], be_text_cut(be_field_text(row, figure->label), 64).text,
        be_quantity(y, figure->y.format).text, be_quantity(x, figure->x.format).text);
    if (with_letter)
        be_emit(area->out, "<text class='tick halo' x='7' y='4'>%s</text>",
                be_field_text(row, BE_ROW_FILE));
    else if (figure->named_points)
        be_emit(area->out, "<text class='wide halo%s' x='%d' y='4'>%s</text>",
                across(area, x) > 50 ? " end" : "", across(area, x) > 50 ? -10 : 10,
                be_text_cut(be_field_text(row, figure->label), 24).text);
    be_emit(area->out, "</svg>\n");
}

/* `rows` have one label and a rising x, and may come from several files. */
static void draw_curve(const frame *area, const json_t *rows, int style)
{
    const be_page *page = area->plot->page;
    const be_figure *figure = area->plot->figure;
    json_t *by_file = be_rows_group(rows, BE_ROW_FILE);
    for (int file = 0; file < page->count; file++) {
        const json_t *own = json_object_get(by_file, page->files[file].letter);
        const size_t count = json_array_size(own);
        if (!count)
            continue;
        be_emit(area->out, "<g class='curve hue%d'>", style % BE_HUES);
        begin_line(area, "line", file % DASHES);
        for (size_t i = 0; i < count && !figure->unjoined; i++)
            line_to(area, be_field_number(json_array_get(own, i), figure->x.key),
                    be_field_number(json_array_get(own, i), figure->y.key));
        be_emit(area->out, "'/></svg>\n");
        const bool dash_tells = count > 1 && page->count <= DASHES;
        for (size_t i = 0; i < count; i++)
            draw_point(area, json_array_get(own, i), style,
                       page->count > 1 && (figure->unjoined || (!dash_tells && i + 1 == count)));
        be_emit(area->out, "</g>\n");
    }
    json_decref(by_file);
}

/* Each label has a lane of its own. All lines come first, so that none crosses a label. */
static void draw_marks(const frame *area)
{
    const be_plot *plot = area->plot;
    for (int i = 0; i < plot->mark_count; i++) {
        const double x = across(area, plot->marks[i].x);
        const double y = down(area, plot->marks[i].y);
        be_emit(area->out,
                "<svg x='%g%%'><line class='pointer' y1='%d' y2='%g%%'/>"
                "<circle class='ring' cy='%g%%' r='8'/></svg>\n",
                x, -LANE_PIXELS * i - 2, y, y);
    }
    for (int i = 0; i < plot->mark_count; i++) {
        const double x = across(area, plot->marks[i].x);
        const char *anchor = x < 20 ? "start" : "middle";
        be_emit(area->out, "<text class='mark halo %s' x='%g%%' y='%d'>%s</text>\n",
                x > 70 ? "end" : anchor, x, -LANE_PIXELS * i - 6,
                be_text_cut(plot->marks[i].label.text, 28).text);
    }
}

/* A style is a hue, and past the last hue, a hue with another shape. */
typedef struct {
    json_t *by_label;
    const json_t *rows[MOST_CURVES]; /* By style; NULL where it is free. */
    int left_out;
} curves;

static curves find_curves(const be_plot *plot)
{
    json_t *drawn = be_figure_drawn(plot->figure, plot->rows);
    curves found = {.by_label = be_rows_group(drawn, plot->figure->label)};
    json_t *waiting = json_array();
    const char *label = NULL;
    json_t *rows = NULL;
    json_object_foreach(found.by_label, label, rows)
    {
        const double wish = be_field_number(json_array_get(rows, 0), BE_ROW_HUE);
        if (wish >= 0 && wish < BE_HUES && !found.rows[(int)wish])
            found.rows[(int)wish] = rows;
        else
            json_array_append(waiting, rows);
    }
    size_t served = 0;
    for (int style = 0; style < MOST_CURVES && served < json_array_size(waiting); style++)
        if (!found.rows[style])
            found.rows[style] = json_array_get(waiting, served++);
    found.left_out = (int)(json_array_size(waiting) - served);
    json_decref(waiting);
    json_decref(drawn);
    return found;
}

void be_plot_draw(const be_plot *plot, int width, int height)
{
    const be_figure *figure = plot->figure;
    json_t *drawn = be_figure_drawn(figure, plot->rows);
    const frame area = {.plot = plot,
                        .out = plot->page->out,
                        .x = fit(figure, drawn, &figure->x, 2 * NARROW_TICKS),
                        .y = fit(figure, drawn, &figure->y, BE_AXIS_MOST_TICKS),
                        .width = width,
                        .height = height};
    const curves found = find_curves(plot);
    draw_axes(&area);
    for (int i = 0; i < plot->roof_count; i++)
        draw_roof(&area, &plot->roofs[i]);
    for (int style = 0; style < MOST_CURVES; style++)
        if (found.rows[style])
            draw_curve(&area, found.rows[style], style);
    draw_marks(&area);
    json_decref(found.by_label);
    json_decref(drawn);
}

static void add_entry(json_t *legend, const char *label, int hue, int shape, const char *style)
{
    json_array_append_new(legend, json_pack("{ss si si ss}", "label", label, "hue", hue, "shape",
                                            shape, "style", style));
}

json_t *be_plot_legend(const be_plot *plot)
{
    const be_page *page = plot->page;
    json_t *legend = json_array();
    json_t *drawn = be_figure_drawn(plot->figure, plot->rows);
    const curves found = find_curves(plot);
    const char *label = NULL;
    json_t *rows = NULL;
    json_object_foreach(found.by_label, label, rows)
    {
        for (int style = 0; style < MOST_CURVES; style++)
            if (found.rows[style] == rows)
                add_entry(legend, be_text_cut(label, 40).text, style % BE_HUES, shape_of(style),
                          "line");
    }
    if (found.left_out)
        add_entry(legend, be_textf("%d more are not drawn", found.left_out).text, 0, NONE, "");
    if (plot->roof_count)
        add_entry(legend, "roof: the best rates measured", BE_GREY, NONE, "roof");
    if (be_rows_first(drawn, "status", "extrapolated"))
        add_entry(legend, "extrapolated", BE_GREY, 0, "");
    for (int i = 0; page->count > 1 && i < page->count; i++)
        if (be_rows_first(drawn, BE_ROW_FILE, page->files[i].letter))
            add_entry(legend,
                      be_textf("%s: %s", page->files[i].letter, page->files[i].name.text).text,
                      BE_GREY, NONE, be_textf("line dash%d", i % DASHES).text);
    json_decref(found.by_label);
    json_decref(drawn);
    return legend;
}

void be_plot_swatch(FILE *out, const json_t *entry)
{
    const int shape = (int)be_field_number(entry, "shape");
    const char *style = be_field_text(entry, "style");
    be_emit(out, "<g class='hue%d' transform='translate(14 7)'>",
            (int)be_field_number(entry, "hue"));
    if (style[0])
        be_emit(out, "<path class='%s' d='M-13 0h26'/>", style);
    if (shape != NONE)
        be_emit(out, "<path class='point%s' d='%s'/>", style[0] ? "" : " hollow", shapes[shape]);
    be_emit(out, "</g>");
}

void be_plot_write(const be_plot *plot)
{
    FILE *out = plot->page->out;
    json_t *legend = be_plot_legend(plot);
    be_emit(out, "<ul class='legend'>\n");
    for (size_t i = 0; i < json_array_size(legend); i++) {
        be_emit(out, "<li><svg width='28' height='14' aria-hidden='true'>");
        be_plot_swatch(out, json_array_get(legend, i));
        be_emit(out, "</svg>%s</li>\n", be_field_text(json_array_get(legend, i), "label"));
    }
    be_emit(out,
            "</ul>\n<div class='plot' style='padding-top:%dpx'><svg role='img' "
            "aria-label='%s against %s'>\n",
            be_plot_headroom(plot), plot->figure->y.heading, plot->figure->x.heading);
    be_plot_draw(plot, 100, 100);
    be_emit(out, "</svg></div>\n");
    json_decref(legend);
}
