/* Means with error bars, as the simulator gives them. */
#ifndef BE_REPORT_ESTIMATE_H
#define BE_REPORT_ESTIMATE_H

#include "report/figure.h"

/* A new row, whose "#label", "#where" and "#value" are text. */
json_t *be_estimate_row(const char *letter, const char *label, be_text where, double x, double mean,
                        double error);

/* For such rows. It has no conclusion yet. */
be_figure be_estimate_figure(const char *title, const char *x, const char *y);

#endif
