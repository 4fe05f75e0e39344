#include "dqmc/engine/interval.h"

#include "base/numbers.h"

#include <float.h>
#include <math.h>

enum { CALM_SWEEPS = 5 };

/* Wrap errors have a long tail, so a longer interval must promise to stay this far below the limit.
 */
static const double margin = 1e-3;

/* Rounding grows by a fixed factor with each slice. This is how many times as many slices as made
 * `error` would make `target`. */
static double room(double error, double target)
{
    return log(fmax(target / DBL_EPSILON, 1)) / log(fmax(error / DBL_EPSILON, 2));
}

static be_chain_state with_interval(be_chain_state state, int64_t interval)
{
    state.interval = (int)interval;
    state.calm_sweeps = 0;
    state.checks = state.failures = 0;
    return state;
}

be_chain_state be_adapt_interval(be_chain_state state, const be_walker_settings *settings,
                                 int slices, const be_chain_counters *sweep)
{
    /* The slices are shared out evenly, so only the number of stretches matters. */
    const int64_t stretches = be_divide_up(slices, state.interval);
    const int64_t length = be_divide_up(slices, stretches);
    const double error = isfinite(sweep->largest_error) ? sweep->largest_error : DBL_MAX / 1e20;
    state.checks += sweep->checks;
    state.failures += sweep->failures;

    const bool fails = (double)state.failures > settings->failure_rate * (double)state.checks ||
                       !isfinite(sweep->largest_error);
    if (fails && length > 1) {
        const double share = fmin(1, fmax(0.5, room(error, settings->error_limit)));
        state.ceiling = (int)length - 1;
        return with_interval(state, be_clamp((int64_t)(share * (double)length), 1, length - 1));
    }

    const int64_t longer = be_divide_up(slices, be_max(1, stretches - be_max(1, stretches / 4)));
    const bool is_calm =
        longer > length && longer <= state.ceiling &&
        (double)longer <= (double)length * room(error, margin * settings->error_limit);
    state.calm_sweeps = is_calm ? state.calm_sweeps + 1 : 0;
    return state.calm_sweeps < CALM_SWEEPS ? state : with_interval(state, longer);
}
