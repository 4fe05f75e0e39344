/* An axis: logarithmic, unless it comes from be_axis_fit_linear. */
#ifndef BE_REPORT_AXIS_H
#define BE_REPORT_AXIS_H

#include "report/fields.h"

enum { BE_AXIS_MOST_TICKS = 9 };

typedef struct {
    double from, to; /* As logarithms, unless it is linear. */
    double ticks[BE_AXIS_MOST_TICKS];
    int tick_count;
    be_format format;
    bool linear;
} be_axis;

/* Has round ticks, at least one and at most `most_ticks`, and spans them and the plottable values
 * from `least` to `most`. */
be_axis be_axis_fit(double least, double most, be_format format, int most_ticks);

/* For plain numbers of either sign, up to 1e30. `most_ticks` is at least 6. */
be_axis be_axis_fit_linear(double least, double most, int most_ticks);

/* From 0 to 100. A value beyond the axis is put at its end. */
double be_axis_percent(const be_axis *axis, double value);

/* Short: a rate has only its prefix, and the axis's title must give the unit. */
be_text be_axis_label(const be_axis *axis, double tick);

#endif
