#include "timing/measure.h"

#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 201, LEAST_SAMPLES = 3 };
static const double shortest_batch_seconds = 20e-6;

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

double be_quantile(double *values, int count, double fraction)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    const double position = fraction * (count - 1);
    const int below = (int)position;
    if (below + 1 >= count)
        return values[count - 1];
    return values[below] + (position - below) * (values[below + 1] - values[below]);
}

static double time_batch(bool (*work)(void *), void *argument, long runs)
{
    const int64_t start = be_now_nanoseconds();
    for (long i = 0; i < runs; i++)
        if (!work(argument))
            return NAN;
    return (double)(be_now_nanoseconds() - start) * 1e-9;
}

be_timing be_measure(bool (*work)(void *), void *argument, be_patience patience)
{
    if (!work(argument))
        return (be_timing){.seconds = NAN};
    const double batch_seconds =
        fmax(shortest_batch_seconds, patience.least_seconds / MOST_SAMPLES);
    const double start = be_now_seconds();
    double samples[MOST_SAMPLES];
    be_timing timing = {0};
    for (long runs = 1; timing.samples < MOST_SAMPLES;) {
        const double seconds = time_batch(work, argument, runs);
        if (isnan(seconds))
            return (be_timing){.seconds = NAN};
        if (timing.samples == 0 && seconds < batch_seconds) {
            runs *= 2;
            continue;
        }
        samples[timing.samples++] = seconds / (double)runs;
        timing.seconds = be_quantile(samples, timing.samples, 0.5);
        timing.spread = (be_quantile(samples, timing.samples, 0.75) -
                         be_quantile(samples, timing.samples, 0.25)) /
                        timing.seconds;
        const double elapsed = be_now_seconds() - start;
        const bool settled = timing.samples >= LEAST_SAMPLES && timing.spread <= patience.noise;
        if (elapsed >= patience.most_seconds || (settled && elapsed >= patience.least_seconds))
            break;
    }
    return timing;
}
