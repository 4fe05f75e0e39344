#ifndef BE_REPORT_BARS_H
#define BE_REPORT_BARS_H

#include "report/figure.h"

/* Stacked bars and their legend, for rows from be_figure_drawn. */
void be_bars_write(const be_page *page, const be_figure *figure, const json_t *rows);

#endif
