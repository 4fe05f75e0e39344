/* Finds the chemical potential that gives a density, during warm-up. Pure.
 *
 * The shift of mu moves at sweeps that depend on nwarm alone, by what all walkers have measured.
 * The last eighth of the warm-up runs at the final value. */
#ifndef BE_DQMC_RUN_TUNING_H
#define BE_DQMC_RUN_TUNING_H

#include "dqmc/measure/plan.h"

enum { BE_MOST_TUNING_STEPS = 64, BE_LEAST_TUNING_WARM_UP = 20 };

typedef struct {
    double shifts[BE_MOST_TUNING_STEPS];
    double sums[BE_MOST_TUNING_STEPS][BE_ROW_HEAD]; /* measured at that shift */
} be_tuning;

/* The step that a sweep belongs to, and the first sweep after that step. -1 once tuning is over. */
int be_tuning_step(int64_t nwarm, int64_t sweep, int64_t *end);

/* The shift that is to follow `step`. */
double be_tuned_shift(const be_tuning *tuning, int step, int64_t nwarm, const be_hubbard *model,
                      double density);

#endif
