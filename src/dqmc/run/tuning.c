#include "dqmc/run/tuning.h"

#include "base/numbers.h"

#include <math.h>

static int64_t tuned_sweeps(int64_t nwarm)
{
    return nwarm - nwarm / 8;
}

static int step_count(int64_t nwarm)
{
    return (int)be_min(BE_MOST_TUNING_STEPS, tuned_sweeps(nwarm));
}

int be_tuning_step(int64_t nwarm, int64_t sweep, int64_t *end)
{
    for (int step = 0; step < step_count(nwarm); step++) {
        *end = tuned_sweeps(nwarm) * (step + 1) / step_count(nwarm);
        if (sweep < *end)
            return step;
    }
    return -1;
}

typedef struct {
    double sums[BE_ROW_HEAD];
    double shift; /* the mean */
} recent_sums;

/* From step `first` to `last`, and further back while the signs nearly cancel. */
static recent_sums look_back(const be_tuning *tuning, int first, int last)
{
    recent_sums seen = {0};
    for (int step = last; step >= 0; step--) {
        if (step < first && seen.sums[BE_SUM_SIGN] >=
                                fmin(2 * sqrt(seen.sums[BE_SUM_COUNT]), seen.sums[BE_SUM_COUNT]))
            break;
        for (int i = 0; i < BE_ROW_HEAD; i++)
            seen.sums[i] += tuning->sums[step][i];
        seen.shift += tuning->shifts[step] * tuning->sums[step][BE_SUM_COUNT];
    }
    seen.shift /= seen.sums[BE_SUM_COUNT];
    return seen;
}

/* The density is about linear over a range of the temperature. Beyond that, the longest move grows
 * while moves agree in direction, and halves when they turn, as in a bisection. */
static double longest_move(const be_tuning *tuning, int step, double miss, double temperature)
{
    const double last =
        step ? tuning->shifts[step] - tuning->shifts[step - 1] : copysign(0.5, miss);
    return fmax(temperature / 2, fmin(fabs(last) * (last * miss > 0 ? 1.5 : 0.5), 8));
}

/* Newton's method, with d<n>/d(mu) = beta sites Var(n). The first third of the steps search, and
 * forget; the rest average over all since, so that the noise falls. */
double be_tuned_shift(const be_tuning *tuning, int step, int64_t nwarm, const be_hubbard *model,
                      double density)
{
    const double beta = model->slices * model->dtau;
    const recent_sums seen = look_back(tuning, (int)be_min(step, step_count(nwarm) / 3), step);
    const double sign = seen.sums[BE_SUM_SIGN];
    if (!(sign > 0))
        return tuning->shifts[step];
    const double mean = seen.sums[BE_SUM_DENSITY] / sign;
    const double variance = seen.sums[BE_SUM_DENSITY_SQUARED] / sign - mean * mean;
    /* A variance from few samples can be too small, or negative. The floor keeps a miss that is
     * only rounding from making a move. */
    const double slope = fmax(beta * model->sites * variance, 1e-3);
    const double miss = density - mean;
    const double move = fmin(fabs(miss) / slope, longest_move(tuning, step, miss, 1 / beta));
    /* On this grid, the order of the sums and the processor's rounding leave no trace. */
    const double grid = 1e6;
    return round((seen.shift + copysign(move, miss)) * grid) / grid;
}
