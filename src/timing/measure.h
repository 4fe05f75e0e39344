#ifndef BE_TIMING_MEASURE_H
#define BE_TIMING_MEASURE_H

#include <stdbool.h>

/* When to stop repeating: once the spread is under `noise` and `least_seconds` have passed, or
 * once `most_seconds` have. */
typedef struct {
    double least_seconds, most_seconds;
    double noise;
} be_patience;

typedef struct {
    double seconds; /* the median time of one run */
    double spread;  /* the interquartile range over the median */
    int samples;
} be_timing;

/* Times `work`, after one run that warms up. Work too short for the clock is timed in batches. If
 * `work` returns false, timing ends and `seconds` is NaN. */
be_timing be_measure(bool (*work)(void *), void *argument, be_patience patience);

/* Sorts `values`, and interpolates the value below which `fraction` of them lie. count > 0. */
double be_quantile(double *values, int count, double fraction);

#endif
