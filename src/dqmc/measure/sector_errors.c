/* What the bins cannot know: that a chain was stuck, or may have missed a rare sector. */
#include "dqmc/measure/tables.h"

#include <math.h>

static void widen(be_estimates *estimates, int64_t place, double by)
{
    estimates->errors[place] = hypot(estimates->errors[place], by);
}

static int class_of_zero(const be_k_grid *grid)
{
    int found = 0;
    double least = INFINITY;
    for (int k = 0; k < grid->classes; k++) {
        const double *point = grid->points[grid->first[k]];
        const double length = hypot(hypot(point[0], point[1]), point[2]);
        found = length < least ? k : found;
        least = fmin(least, length);
    }
    return found;
}

static void widen_at_zero(be_estimates *estimates, be_function function, double by)
{
    const be_measurement_plan *plan = estimates->plan;
    const int64_t pairs = be_orbital_pairs(plan->lattice);
    const int64_t first = pairs * class_of_zero(&plan->lattice->grids[BE_GRID_PLAIN]);
    for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
        const be_table table = estimates->tables.by_k[timing][function];
        const double time = timing == BE_INTEGRATED ? plan->model->slices * plan->model->dtau : 1;
        for (int64_t row = first; table.rows > 0 && row < first + pairs; row++)
            for (int column = 0; column < table.columns; column++)
                widen(estimates, be_spot(table, row, column), time * by);
    }
}

static bool is_fixed(int64_t place, const be_mixing *mixing)
{
    const bool is_of_one_spin =
        place == BE_OBSERVED_DENSITY_UP || place == BE_OBSERVED_DENSITY_DOWN;
    return mixing->fixes_density &&
           (place == BE_OBSERVED_DENSITY || (is_of_one_spin && mixing->averages_spins));
}

/* The next sector differs by two particles, or by a flipped spin. That moves a sum over the sites
 * by up to about 4, and what N and S_z alone decide by more. */
static void allow_for_unseen(be_estimates *estimates, const be_mixing *mixing)
{
    const be_hubbard *model = estimates->plan->model;
    const double beta = model->slices * model->dtau;
    const double shift =
        4 * mixing->unseen_weight / fabs(estimates->means[BE_OBSERVED_SIGN]) / model->sites;
    for (int64_t place = BE_OBSERVED_SIGN_DOWN + 1; place < estimates->tables.count; place++)
        if (!is_fixed(place, mixing))
            widen(estimates, place, shift);
    widen(estimates, BE_OBSERVED_COMPRESSIBILITY, beta * shift);
    widen(estimates, BE_OBSERVED_CHI_UNIFORM, beta * shift);
    for (be_function function = BE_FUNCTION_SAME; function < BE_FUNCTION_COUNT; function++) {
        const bool holds_mean = function == BE_FUNCTION_SAME || function == BE_FUNCTION_OPPOSITE ||
                                function == BE_FUNCTION_DENSITY;
        if (function != BE_FUNCTION_PAIR)
            widen_at_zero(estimates, function,
                          holds_mean && !mixing->fixes_density ? shift * model->sites : shift);
    }
}

static void withhold(be_estimates *estimates, const be_mixing *mixing)
{
    for (int64_t place = BE_OBSERVED_SIGN_DOWN + 1; place < estimates->tables.count; place++)
        if (!is_fixed(place, mixing))
            estimates->means[place] = estimates->errors[place] = NAN;
    estimates->trotter_error = NAN;
}

void be_allow_for_sectors(be_estimates *estimates, const be_mixing *mixing)
{
    estimates->has_sector_means = mixing->is_stuck && mixing->is_in_one_sector;
    for (be_observable which = 0; which < BE_OBSERVABLE_COUNT; which++) {
        estimates->sector_means[which] = estimates->means[which];
        estimates->sector_errors[which] = estimates->errors[which];
    }
    if (mixing->is_stuck || !be_has_sign(estimates))
        withhold(estimates, mixing);
    else if (mixing->unseen_weight > 0)
        allow_for_unseen(estimates, mixing);
}
