#ifndef BE_REPORT_RUN_GAIN_H
#define BE_REPORT_RUN_GAIN_H

#include "report/figure.h"

/* The parts of a run's bars: a member "#ROUTE" for each route. */
extern const be_bar_part be_route_parts[];

/* The verdict on the document of a run, and any prediction, as paragraphs. */
void be_html_verdict(FILE *out, const json_t *document);

/* The figure of the runs' times, plain and now, as a whole and by routine. */
void be_write_gain(const be_page *page);

#endif
