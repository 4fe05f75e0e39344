/* A figure is a title, a conclusion, a plot and a table, all made from rows by a description. */
#ifndef BE_REPORT_FIGURE_H
#define BE_REPORT_FIGURE_H

#include "report/page.h"

typedef enum { BE_GREY, BE_RED, BE_BLUE, BE_PINK, BE_GREEN, BE_ORANGE, BE_SKY, BE_HUES } be_hue;

/* A row may ask, by this member, for the hue of its curve. It gets it if no other curve has. */
#define BE_ROW_HUE "#hue"

/* A part of a stacked bar. Lists of these end with a NULL key. */
typedef struct {
    const char *key;
    const char *label;
    be_hue hue;
} be_bar_part;

typedef struct be_plot be_plot;

/* What a conclusion is drawn from. */
typedef struct {
    const json_t *rows; /* One file's drawn rows, by rising x or by rank. Never empty. */
    const json_t *document;
    be_plot *plot; /* For be_plot_mark and be_plot_roof. */
} be_evidence;

typedef struct {
    const char *title;
    /* Takes the rows in which `key` is one of the `words`, which spaces separate. */
    struct {
        const char *key, *words;
    } only[2];
    const char *panel; /* If set, each value of this member gets a figure of its own. */
    const char *label; /* The member that names a row's curve or bar. */
    /* Bars need no x; y is their length, and its heading names what their parts leave. */
    be_field x, y;
    const char *error; /* If set, the member that gives half of y's error bar. */
    struct {
        const be_bar_part *parts; /* If set, the plot is bars. */
        const char *group;        /* Bars with one value here share a heading and a scale. */
        bool shares;              /* Every bar has the full length. */
        bool ranked;              /* The longest bars come first. */
    } bars;
    bool linear;       /* Otherwise both axes are logarithmic. */
    bool unjoined;     /* No line joins the points. */
    bool named_points; /* For a scatter plot: each point has its label beside it. */
    bool secondary; /* Other figures hold its rows, so it is left out if it has nothing to draw. */
    const be_field *columns;
    be_text (*conclude)(const be_evidence *evidence);
} be_figure;

bool be_figure_takes(const be_figure *figure, const json_t *row);
bool be_figure_draws(const be_figure *figure, const json_t *row);

/* The rows that the figure takes, grouped by panel as by be_rows_group. */
json_t *be_figure_panels(const be_figure *figure, const json_t *rows);

/* The rows that the figure draws, in the order of be_evidence. */
json_t *be_figure_drawn(const be_figure *figure, const json_t *rows);

/* One file's conclusion, or "" if none of the plot's rows is from that file. Adds its marks. */
be_text be_figure_conclude(be_plot *plot, const be_page_file *file);

/* `rows` are from be_page_rows. */
void be_figure_write(const be_page *page, const be_figure *figure, const json_t *rows);

#endif
