/* Measures a batch of walkers on its own processor, and keeps a row (plan.h) for each there. A
 * walker's row does not depend on the others in its batch. For one thread at a time. */
#ifndef BE_DQMC_MEASURE_SAMPLER_H
#define BE_DQMC_MEASURE_SAMPLER_H

#include "dqmc/engine/walkers.h"
#include "dqmc/measure/plan.h"

typedef struct be_sampler be_sampler;

/* Of the processor's memory. A sampler also takes one row, or a few MiB, of the host's. */
int64_t be_sampler_bytes(const be_measurement_plan *plan, bool is_complex, int64_t most_walkers);

/* Borrows the processor and the plan. */
be_status be_sampler_create(be_processor *processor, const be_measurement_plan *plan,
                            bool is_complex, int64_t most_walkers, be_sampler **sampler,
                            be_error *error);
void be_sampler_destroy(be_sampler *sampler);

/* Queues one measurement of each walker as it stands between sweeps, at unequal times too if the
 * plan says so and `equal_time_only` is false. Rows of the two kinds must not be added to each
 * other. A failure shows when it is drained. */
void be_sampler_measure(be_sampler *sampler, be_walkers *walkers, bool equal_time_only);

/* For be_walkers_sweep_and_show: that sweep then adds one measurement at equal times. */
be_observer be_sampler_observer(be_sampler *sampler);

/* Waits for the processor. For each of the first `count` walkers, in turn, adds the first `length`
 * sums of its row to rows[walker]; several may be the same. Then all sums start again from zero. */
be_status be_sampler_drain(be_sampler *sampler, int64_t count, int64_t length, double *const *rows,
                           be_error *error);

#endif
