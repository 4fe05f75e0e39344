#include "report/image.h"

#include "report/style.h"

#include <string.h>

enum {
    WIDTH = 800,
    MARGIN = 24,
    AXIS_WIDTH = 68,
    AXIS_HEIGHT = 44,
    PLOT_WIDTH = WIDTH - 2 * MARGIN - AXIS_WIDTH,
    PLOT_HEIGHT = 360,
    LINE_HEIGHT = 19,
    LINE_BYTES = 100,
    LEGEND_COLUMNS = 3
};

/* SVG does not wrap text. Adds the lines of `text` to a list of {"text", "style"}. */
static void add_lines(json_t *lines, const char *text, const char *style)
{
    while (*text) {
        const char *space = strlen(text) > LINE_BYTES ? memrchr(text, ' ', LINE_BYTES) : NULL;
        const size_t length = space ? (size_t)(space - text) : strlen(text);
        const be_text line = be_text_cut(be_textf("%.*s", (int)length, text).text, LINE_BYTES);
        json_array_append_new(lines, json_pack("{ss ss}", "text", line.text, "style", style));
        text += length + (space != NULL);
    }
}

static void write_legend(FILE *out, const json_t *legend, int top)
{
    for (int i = 0; i < (int)json_array_size(legend); i++) {
        const json_t *entry = json_array_get(legend, (size_t)i);
        be_emit(out, "<g transform='translate(%d %d)'>",
                MARGIN + i % LEGEND_COLUMNS * (WIDTH - 2 * MARGIN) / LEGEND_COLUMNS,
                top + i / LEGEND_COLUMNS * LINE_HEIGHT);
        be_plot_swatch(out, entry);
        be_emit(out, "<text x='34' y='11'>%s</text></g>\n",
                be_text_cut(be_field_text(entry, "label"), 28).text);
    }
}

void be_image_write(be_plot *plot, const char *title, be_text (*source)(const json_t *document))
{
    const be_page *page = plot->page;
    FILE *out = page->out;
    json_t *lines = json_array();
    for (const be_page_file *file = page->files; file < page->files + page->count; file++) {
        const be_text sentence = be_figure_conclude(plot, file);
        const be_text letter = page->count > 1 ? be_textf("%s: ", file->letter) : (be_text){""};
        if (!sentence.text[0])
            continue;
        add_lines(lines, be_textf("%s%s", letter.text, sentence.text).text, "conclusion");
        add_lines(lines, source(file->document).text, "tick");
    }
    json_t *legend = be_plot_legend(plot);
    const int text_top = MARGIN + 40;
    const int legend_top = text_top + (int)json_array_size(lines) * LINE_HEIGHT;
    const int legend_rows = ((int)json_array_size(legend) + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS;
    const int plot_top = legend_top + legend_rows * LINE_HEIGHT + be_plot_headroom(plot);
    const int height = plot_top + PLOT_HEIGHT + AXIS_HEIGHT + MARGIN / 2;

    be_emit(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "role='img'>\n<title>%s</title>\n",
            WIDTH, height, WIDTH, height, title);
    fprintf(out, "<style>\n%s</style>\n", be_style_plots);
    be_emit(out,
            "<rect class='card' x='.5' y='.5' width='%d' height='%d' rx='10'/>\n"
            "<text x='%d' y='%d' style='font-size:18px;font-weight:600'>%s</text>\n",
            WIDTH - 1, height - 1, MARGIN, MARGIN + 14, title);
    for (int i = 0; i < (int)json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, (size_t)i);
        be_emit(out, "<text class='%s' x='%d' y='%d'>%s</text>\n", be_field_text(line, "style"),
                MARGIN, text_top + i * LINE_HEIGHT, be_field_text(line, "text"));
    }
    write_legend(out, legend, legend_top);
    be_emit(out, "<svg x='%d' y='%d' width='%d' height='%d'>\n", MARGIN + AXIS_WIDTH, plot_top,
            PLOT_WIDTH, PLOT_HEIGHT);
    be_plot_draw(plot, PLOT_WIDTH, PLOT_HEIGHT);
    be_emit(out, "</svg>\n</svg>\n");
    json_decref(legend);
    json_decref(lines);
}
