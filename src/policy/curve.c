#include "policy/curve.h"

#include <math.h>

static bool is_sane(double value)
{
    return value > 1e-30 && value < 1e30;
}

bool be_curve_add(be_curve *curve, double work, double seconds)
{
    if (curve->count == BE_CURVE_POINTS || !is_sane(work) || !is_sane(seconds) ||
        (curve->count > 0 && work <= curve->points[curve->count - 1].work))
        return false;
    curve->points[curve->count].work = work;
    curve->points[curve->count].seconds = seconds;
    curve->count++;
    return true;
}

double be_curve_seconds(const be_curve *curve, double work)
{
    int above = 0;
    while (above < curve->count && curve->points[above].work < work)
        above++;
    if (above == 0)
        return curve->points[0].seconds;
    const double low_work = curve->points[above - 1].work;
    const double low_seconds = curve->points[above - 1].seconds;
    if (above == curve->count)
        return low_seconds * work / low_work;
    return low_seconds + (curve->points[above].seconds - low_seconds) * (work - low_work) /
                             (curve->points[above].work - low_work);
}

double be_curve_peak(const be_curve *curve)
{
    double peak = 0;
    for (int i = 0; i < curve->count; i++)
        peak = fmax(peak, curve->points[i].work / curve->points[i].seconds);
    return peak;
}

be_curve be_curve_line(double latency_seconds, double work_per_second)
{
    const double far_seconds = 1000;
    be_curve curve = {0};
    be_curve_add(&curve, 1, latency_seconds);
    be_curve_add(&curve, far_seconds * work_per_second, latency_seconds + far_seconds);
    return curve;
}
