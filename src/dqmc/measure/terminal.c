#include "dqmc/measure/tables.h"

#include <inttypes.h>
#include <math.h>

enum { FEWEST_DECIMALS = 4, MOST_DECIMALS = 10 };

int be_decimals_for(double error)
{
    return (int)fmin(fmax(1 - floor(log10(error)), FEWEST_DECIMALS), MOST_DECIMALS);
}

static void print_row(FILE *stream, const char *name, const be_estimates *estimates, int64_t place,
                      const char *words)
{
    const double error = estimates->errors[place];
    if (isnan(estimates->means[place])) {
        fprintf(stream, "%-26s%-*s  %s\n", name, 2 * MOST_DECIMALS + 12, "    no estimate", words);
        return;
    }
    const int decimals = be_decimals_for(error);
    const int padding = MOST_DECIMALS - decimals;
    fprintf(stream, "%-26s%*.*f%*s +- %.*f%*s  %s\n", name, decimals + 6, decimals,
            estimates->means[place], padding, "", decimals, error, padding, "", words);
}

void be_estimates_print(const be_estimates *estimates, FILE *stream)
{
    static const be_observable order[] = {BE_OBSERVED_SIGN,
                                          BE_OBSERVED_DENSITY,
                                          BE_OBSERVED_DOUBLE_OCCUPANCY,
                                          BE_OBSERVED_HOPPING_ENERGY,
                                          BE_OBSERVED_ENERGY,
                                          BE_OBSERVED_ENERGY_H,
                                          BE_OBSERVED_ZZ_NEIGHBOURS,
                                          BE_OBSERVED_ZZ_FERRO,
                                          BE_OBSERVED_ZZ_STAGGERED,
                                          BE_OBSERVED_XX_STAGGERED,
                                          BE_OBSERVED_STAGGERED,
                                          BE_OBSERVED_COMPRESSIBILITY,
                                          BE_OBSERVED_GREEN_HALF_BETA,
                                          BE_OBSERVED_CHI_UNIFORM,
                                          BE_OBSERVED_CHI_STAGGERED,
                                          BE_OBSERVED_CHI_PAIR};
    const be_table waves = estimates->tables.waves[BE_EQUAL_TIME];
    for (const be_observable *which = order; which < order + sizeof order / sizeof *order;
         which++) {
        if (estimates->tables.has[*which])
            print_row(stream, be_observables[*which].name, estimates, *which,
                      be_observables[*which].words);
        if (*which == BE_OBSERVED_ENERGY && estimates->trotter_error > 0)
            fprintf(stream, "  its Trotter error is about %.2g, and falls as dtau^2\n",
                    estimates->trotter_error);
    }
    for (int wave = 0; wave < waves.rows; wave++)
        print_row(stream, be_wave_label(estimates->plan->lattice, wave).text, estimates,
                  be_spot(waves, wave, 0), "pair structure factor");
    fprintf(stream, "Errors are one standard deviation, from %" PRId64 " measurements in %d %s.\n",
            estimates->measurements, estimates->bin_count,
            estimates->bins_are_walkers ? "groups of walkers" : "stretches of time");
}
