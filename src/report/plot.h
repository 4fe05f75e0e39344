/* Curves on two axes, as SVG. A label has a colour and a shape of its own, a file has a
 * dash, and a point that is extrapolated is hollow. */
#ifndef BE_REPORT_PLOT_H
#define BE_REPORT_PLOT_H

#include "report/figure.h"

enum { BE_PLOT_MOST_NOTES = 8 };

struct be_plot {
    const be_page *page;
    const be_figure *figure;
    const json_t *rows; /* Drawn or not. */
    struct be_plot_mark {
        double x, y;
        be_text label;
    } marks[BE_PLOT_MOST_NOTES];
    struct be_plot_roof {
        double slope, ceiling;
    } roofs[BE_PLOT_MOST_NOTES];
    int mark_count, roof_count;
};

/* Rings the point of a drawn row, and names it above the plot in some 20 characters. */
void be_plot_mark(be_plot *plot, const json_t *row, const char *label);

/* Draws y = min(slope x, ceiling) behind the curves. */
void be_plot_roof(be_plot *plot, double slope, double ceiling);

/* The plot and its legend, for the page. At least one row must be drawn. */
void be_plot_write(const be_plot *plot);

/* For a caller that lays them out itself: the content of an <svg> as large as the area between the
 * axes. The ticks lie outside it, and the marks take be_plot_headroom pixels above it. Give that
 * area's size in pixels if it is fixed: only browsers keep a stretched line's thickness. */
void be_plot_draw(const be_plot *plot, int width, int height);
int be_plot_headroom(const be_plot *plot);

/* A legend's entries, as a list of objects with a "label", which the caller owns; and an
 * entry's picture, 28 by 14 pixels. */
json_t *be_plot_legend(const be_plot *plot);
void be_plot_swatch(FILE *out, const json_t *entry);

#endif
