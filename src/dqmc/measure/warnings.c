/* The warnings. Each test of a quantity gives a false alarm in about one run of 5,000, if its noise
 * is Gaussian. */
#include "base/numbers.h"
#include "dqmc/measure/tables.h"

#include <math.h>

static const double SMALL_SIGN = 0.2;
static const double RARE_DEVIATIONS = 3.7;
/* A quantity that varies less than this has only rounding for noise, which says nothing of
 * drift. Whether it should have varied is for be_mixing to say. */
static const double ROUNDING = 1e-7;

enum {
    BLOCKS_IN_A_BIN = 4,
    FEWEST_BLOCKS = 40,
    MOST_BLOCKS = 400,
    QUARTERS = 4,
    DRIFT_BLOCKS = 16
};

typedef struct {
    int sum;
    be_observable observable;
} watched;

/* The last is left out where its sums are not used. */
static const watched watch_list[] = {{BE_SUM_DENSITY, BE_OBSERVED_DENSITY},
                                     {BE_SUM_DOUBLE_OCCUPANCY, BE_OBSERVED_DOUBLE_OCCUPANCY},
                                     {BE_SUM_HOPPING, BE_OBSERVED_HOPPING_ENERGY},
                                     {BE_SUM_ZZ_STAGGERED, BE_OBSERVED_ZZ_STAGGERED},
                                     {BE_SUM_XX_STAGGERED, BE_OBSERVED_XX_STAGGERED}};

/* Rows in the order of time. */
typedef struct {
    const double *rows;
    int64_t count, step;
    int64_t filled; /* rows that hold measurements */
} history;

static history history_of(const double *rows, int64_t count, int64_t step)
{
    history past = {rows, count, step, 0};
    for (int64_t k = 0; k < count; k++)
        past.filled += rows[k * step + BE_SUM_COUNT] > 0;
    return past;
}

/* A stretch of time: its measurements, and the sum of their deviations from the run's mean. */
typedef struct {
    double count, excess;
} block;

/* To first order, a ratio of sums moves by (sum - mean * sum of signs) / (mean sign). */
static void split(const be_estimates *estimates, history past, watched what, int count,
                  block *blocks)
{
    for (int k = 0; k < count; k++)
        blocks[k] = (block){0};
    int64_t seen = 0;
    for (const double *row = past.rows; seen < past.filled; row += past.step) {
        if (!(row[BE_SUM_COUNT] > 0))
            continue;
        block *into = &blocks[seen++ * count / past.filled];
        into->count += row[BE_SUM_COUNT];
        into->excess += (row[what.sum] - estimates->means[what.observable] * row[BE_SUM_SIGN]) /
                        estimates->means[BE_OBSERVED_SIGN];
    }
}

static block joined(const block *blocks, int count)
{
    block all = {0};
    for (int k = 0; k < count; k++) {
        all.count += blocks[k].count;
        all.excess += blocks[k].excess;
    }
    return all;
}

/* The value of Student's t that is as rare as RARE_DEVIATIONS, to a few per cent. */
static double rare_t(double freedom)
{
    return sqrt(freedom * expm1(RARE_DEVIATIONS * RARE_DEVIATIONS / (freedom - 0.5)));
}

/* Compares the first quarter of the run with the rest. Bins of walkers give the noise, and a common
 * drift does not enter it. Otherwise the later blocks do. */
static bool warn_of_drift(be_estimates *estimates, history past, watched what)
{
    block blocks[DRIFT_BLOCKS];
    const int count = (int)be_min(past.filled, DRIFT_BLOCKS);
    const int first_late = (int)be_max(count / QUARTERS, 1);
    const int freedom =
        (estimates->bins_are_walkers ? estimates->bin_count : count - first_late) - 1;
    if (count < 2 || freedom < 1)
        return false;
    split(estimates, past, what, count, blocks);
    const block early = joined(blocks, first_late);
    const block late = joined(blocks + first_late, count - first_late);

    double variance = 0; /* of one measurement, had they been independent */
    if (estimates->bins_are_walkers)
        variance = pow(estimates->errors[what.observable], 2) * (early.count + late.count);
    else
        for (const block *one = blocks + first_late; one < blocks + count; one++)
            variance +=
                one->count * pow(one->excess / one->count - late.excess / late.count, 2) / freedom;
    const double change = late.excess / late.count - early.excess / early.count;
    const double noise = sqrt(variance * (1 / early.count + 1 / late.count));
    if (!(fabs(change) > fmax(rare_t(freedom) * noise, ROUNDING)))
        return false;
    const double mean = estimates->means[what.observable];
    be_note(&estimates->warnings,
            "%s drifts from %.5g early in the measurements to %.5g later, so the warm-up was too "
            "short; raise nwarm",
            be_observables[what.observable].name, mean + early.excess / early.count,
            mean + late.excess / late.count);
    return true;
}

/* Ten bins cannot show their own correlation, so this looks at shorter blocks. If neighbours among
 * m blocks to a bin correlate by 0.14 m, the errors are about an eighth too small. */
static bool warn_of_correlation(be_estimates *estimates, history past, watched what)
{
    block blocks[MOST_BLOCKS];
    const int count =
        (int)be_min(past.filled, be_clamp(BLOCKS_IN_A_BIN * (int64_t)estimates->bin_count,
                                          FEWEST_BLOCKS, MOST_BLOCKS));
    split(estimates, past, what, count, blocks);
    double squares = 0;
    double products = 0;
    double before = 0;
    for (int k = 0; k < count; k++) {
        const double deviation = blocks[k].excess / sqrt(blocks[k].count);
        squares += deviation * deviation;
        products += deviation * before;
        before = deviation;
    }
    const double harmful = fmin(0.14 * count / estimates->bin_count, 0.8);
    if (!(squares > ROUNDING * ROUNDING * (double)estimates->measurements &&
          products / squares > fmax(harmful, (RARE_DEVIATIONS - 0.4) / sqrt(count))))
        return false;
    be_note(&estimates->warnings,
            "the bins of %s are correlated, so errors are too small; raise npass or ntry, or use "
            "at least nbin walkers",
            be_observables[what.observable].name);
    return true;
}

/* The mean halfway to the window less that in it. `left_out` is a bin, or NULL. */
static double halfway_excess(const be_measurement_plan *plan, const double *row,
                             const double *left_out, int sum)
{
    const int64_t halfway = be_halfway_start(plan);
    const int64_t places[] = {halfway + sum, halfway + BE_SUM_SIGN, sum, BE_SUM_SIGN};
    double sums[BE_COUNT(places)];
    for (int i = 0; i < BE_COUNT(places); i++)
        sums[i] = row[places[i]] - (left_out ? left_out[places[i]] : 0);
    return sums[0] / sums[1] - sums[2] / sums[3];
}

/* With a gap D, the trial state leaves an error of 2 a exp(-D theta) in the window. Halfway there
 * it is cosh(D theta / 2) times as large, so while the two cannot be told apart it is small. */
static bool warn_of_theta(be_estimates *estimates, const be_samples *samples, const double *total,
                          watched what)
{
    const be_measurement_plan *plan = estimates->plan;
    const double excess = halfway_excess(plan, total, NULL, what.sum);
    double variance = 0;
    for (int bin = 0; bin < samples->bin_count; bin++) {
        const double *row = samples->bins + bin * be_row_length(plan);
        variance += be_jackknife_weight(estimates, (double)samples->bin_sizes[bin]) *
                    pow(halfway_excess(plan, total, row, what.sum) - excess, 2);
    }
    if (!(fabs(excess) > fmax(rare_t(estimates->bin_count - 1) * sqrt(variance), ROUNDING)))
        return false;
    const double mean = estimates->means[what.observable];
    be_note(&estimates->warnings,
            "theta = %g may be too short: %s still changes from %.5g at theta / 2 to %.5g; raise "
            "theta until the results stay",
            plan->model->projection * plan->model->dtau, be_observables[what.observable].name,
            mean + excess, mean);
    return true;
}

static void warn_of_sign(be_estimates *estimates)
{
    const double sign = estimates->means[BE_OBSERVED_SIGN];
    const double error = estimates->errors[BE_OBSERVED_SIGN];
    const char *length = estimates->plan->model->projection > 0 ? "theta" : "beta";
    if (!be_has_sign(estimates))
        be_note(&estimates->warnings,
                "the average sign, %.2g +- %.2g, cannot be told from 0, so there are no estimates; "
                "raise npass, or lower %s",
                sign, error, length);
    else if (sign < SMALL_SIGN)
        be_note(&estimates->warnings,
                "the average sign is only %.2g +- %.2g: errors grow as 1 / sign, and it falls "
                "exponentially with %s and the size",
                sign, error, length);
}

void be_find_warnings(be_estimates *estimates, const be_samples *samples, const double *total)
{
    if (samples->mixing.warning.message[0])
        be_note(&estimates->warnings, "%s", samples->mixing.warning.message);
    warn_of_sign(estimates);
    if (samples->mixing.is_stuck || !be_has_sign(estimates))
        return;
    history past = history_of(samples->series, samples->series_count, BE_ROW_HEAD);
    if (!samples->bins_are_walkers && past.filled < estimates->bin_count)
        past = history_of(samples->bins, samples->bin_count, be_row_length(estimates->plan));
    const int count = BE_COUNT(watch_list) - samples->takes_zz_for_xx;
    bool has_warned = estimates->plan->model->projection == 0;
    for (int k = 0; k < count && !has_warned; k++)
        has_warned = warn_of_theta(estimates, samples, total, watch_list[k]);
    has_warned = false;
    for (int k = 0; k < count && !has_warned; k++)
        has_warned = warn_of_drift(estimates, past, watch_list[k]);
    has_warned = samples->bins_are_walkers;
    for (int k = 0; k < count && !has_warned; k++)
        has_warned = warn_of_correlation(estimates, past, watch_list[k]);
}
