/* The tuning of mu, on free fermions whose measured density is blurred. */
#include "support/test.h"

#include "base/numbers.h"
#include "dqmc/run/tuning.h"

#include <math.h>

enum { SITES = 16 };

/* On 4 x 4 sites, whose few levels leave wide plateaus in the cold. */
static double density_at(double mu, double beta, double *variance)
{
    double density = 0;
    *variance = 0;
    for (int k = 0; k < SITES; k++) {
        const int row = k / 4;
        const double energy = -2 * (cos(M_PI / 2 * (k % 4)) + cos(M_PI / 2 * row));
        const double filled = 1 / (1 + exp(beta * (energy - mu)));
        density += 2 * filled / SITES;
        *variance += 2 * filled * (1 - filled) / (SITES * SITES);
    }
    return density;
}

typedef struct {
    double beta, first_mu, density;
    int64_t nwarm;
    double noise, sign, tolerance;
} problem;

static double tune(const problem *posed, uint64_t *seed)
{
    const be_hubbard model = {.sites = SITES, .slices = 100, .dtau = posed->beta / 100};
    be_tuning tuning = {0};
    double shift = 0;
    int64_t end = 0;
    for (int64_t sweep = 0; sweep < posed->nwarm; sweep++) {
        const int step = be_tuning_step(posed->nwarm, sweep, &end);
        if (step < 0)
            break;
        double variance = 0;
        const double density = density_at(posed->first_mu + shift, posed->beta, &variance) +
                               posed->noise * (2 * be_random(seed) - 1);
        const double sign = 2 * be_random(seed) - 1 < posed->sign ? 1 : -1;
        double *sums = tuning.sums[step];
        tuning.shifts[step] = shift;
        sums[BE_SUM_COUNT]++;
        sums[BE_SUM_SIGN] += sign;
        sums[BE_SUM_DENSITY] += sign * density;
        sums[BE_SUM_DENSITY_SQUARED] += sign * (density * density + variance);
        if (sweep + 1 == end)
            shift = be_tuned_shift(&tuning, step, posed->nwarm, &model, posed->density);
    }
    return posed->first_mu + shift;
}

static void the_density_is_found(void **state)
{
    (void)state;
    static const problem problems[] = {
        {2, 0, 0.8, 20, 0, 1, 5e-3},          {2, 0, 0.8, 200, 0, 1, 1e-5},
        {10, 0, 0.3, 200, 0, 1, 1e-4},        {20, 0, 1.6, 200, 0, 1, 1e-3},
        {4, 30, 0.875, 200, 0, 1, 1e-4},      {0.1, 0, 0.2, 200, 0, 1, 1e-4},
        {10, 0, 0.625, 200, 0, 1, 1e-3},      {4, 0, 0.875, 1000, 0.05, 1, 6e-3},
        {4, 0, 0.875, 4000, 0.05, 0.3, 0.012}};
    uint64_t seed = 1;
    for (int i = 0; i < 20 * BE_COUNT(problems); i++) {
        const problem *posed = &problems[i / 20];
        double variance = 0;
        const double density = density_at(tune(posed, &seed), posed->beta, &variance);
        if (!(fabs(density - posed->density) <= posed->tolerance))
            fail_msg("problem %d: the density is %g, not %g", i / 20, density, posed->density);
    }
}

static void tuning_ends_before_warm_up_does(void **state)
{
    (void)state;
    for (int64_t nwarm = BE_LEAST_TUNING_WARM_UP; nwarm < 300; nwarm++) {
        int64_t sweep = 0;
        int64_t end = 0;
        for (int step = 0; be_tuning_step(nwarm, sweep, &end) >= 0; step++, sweep = end)
            assert_int_equal(be_tuning_step(nwarm, sweep, &end), step);
        assert_int_equal(sweep, nwarm - nwarm / 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_density_is_found),
                                       cmocka_unit_test(tuning_ends_before_warm_up_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
