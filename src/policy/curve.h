/* Time against an amount of work, in flops or bytes, through measured points. */
#ifndef BE_POLICY_CURVE_H
#define BE_POLICY_CURVE_H

#include <stdbool.h>

enum { BE_CURVE_POINTS = 32 };

typedef struct {
    int count;
    struct {
        double work, seconds;
    } points[BE_CURVE_POINTS];
} be_curve;

/* False, with no change, if the curve is full, if `work` does not exceed the last point's, or if
 * either number is not positive or is beyond any machine. */
bool be_curve_add(be_curve *curve, double work, double seconds);

/* Constant below the first point, straight between points, and at the last point's rate beyond it.
 * The curve must not be empty. */
double be_curve_seconds(const be_curve *curve, double work);

/* The highest work per second at any point. */
double be_curve_peak(const be_curve *curve);

/* The curve of a fixed cost and a constant rate. */
be_curve be_curve_line(double latency_seconds, double work_per_second);

#endif
