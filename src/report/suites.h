/* The bench suites that have plots. */
#ifndef BE_REPORT_SUITES_H
#define BE_REPORT_SUITES_H

#include "report/figure.h"

/* Besides a file's own members, the figures' rows have those that bench.c derives. */
typedef struct {
    const char *name;
    const char *title;
    const char *introduction;
    const be_figure *figures; /* Ends with a NULL title. */
} be_suite_view;

/* NULL for a suite that has no plot. The first figure of "gemm" is the break-even plot. */
const be_suite_view *be_suite_view_find(const char *name);

#endif
