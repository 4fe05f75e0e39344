#include "policy/trust.h"

#include <math.h>
#include <string.h>

bool be_is_disturbed(double elapsed_seconds, double waited_seconds)
{
    return waited_seconds > 0.2 * elapsed_seconds;
}

bool be_complete_curve(be_curve *curve, const be_curve *guess)
{
    const double telling_seconds = 0.5e-3; /* fixed costs are a small part of this */
    const double far_seconds = 1000;
    if (curve->count == 0) {
        *curve = *guess;
        return true;
    }
    const double work = curve->points[curve->count - 1].work;
    const double seconds = curve->points[curve->count - 1].seconds;
    const double rate = fmax(be_curve_peak(curve), be_curve_peak(guess));
    return seconds < telling_seconds &&
           be_curve_add(curve, work + far_seconds * rate, seconds + far_seconds);
}

void be_drop_slow_end(be_curve *squares)
{
    if (squares->count < 2)
        return;
    be_curve earlier = *squares;
    earlier.count--;
    const double work = squares->points[earlier.count].work;
    if (squares->points[earlier.count].seconds > 1.3 * be_curve_seconds(&earlier, work))
        *squares = earlier;
}

/* Waking many threads may take up to a millisecond, and a BLAS wakes none for a tiny product. */
static bool has_outlier(const be_curve *together, const be_curve *alone)
{
    const double reach = 4 * alone->points[alone->count - 1].work;
    for (int i = 0; i < together->count && together->points[i].work <= reach; i++) {
        const double seconds = be_curve_seconds(alone, together->points[i].work);
        if (together->points[i].seconds > fmin(50 * seconds, 4 * seconds + 1e-3))
            return true;
    }
    return false;
}

bool be_drop_outliers(be_blas_profile *blas)
{
    bool has_dropped = false;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++) {
            const be_curve *alone = &blas->one_thread.of[type][shape];
            be_curve *together = &blas->all_threads.of[type][shape];
            if (!has_outlier(together, alone))
                continue;
            *together = be_guess_threaded(alone, shape, blas->threads);
            memset(blas->corrections[type], 0, sizeof blas->corrections[type]);
            memset(blas->routines, 0, sizeof blas->routines);
            has_dropped = true;
        }
    }
    return has_dropped;
}

bool be_is_too_narrow(int measured_cores, int usable_cores)
{
    return measured_cores > 0 && usable_cores >= 1.5 * measured_cores;
}

bool be_is_calibration_due(const be_calibration_facts *facts)
{
    const double first_pause_seconds = 3600;
    const bool has_paused =
        facts->setbacks == 0 ||
        fabs(facts->seconds_since) >= first_pause_seconds * pow(4, facts->setbacks - 1);
    if (!facts->has_profile || be_is_too_narrow(facts->measured_cores, facts->usable_cores))
        return has_paused || !facts->had_same_limits;
    /* A process that is bound to fewer cores would trade one flaw for another. */
    return facts->is_provisional && has_paused && facts->load < 1 &&
           facts->usable_cores >= facts->measured_cores;
}
