/* Which Hubbard-Stratonovich channel a run takes. These functions are pure.
 *
 * Complex fields without a sign problem are always right, but real fields are cheaper. So real
 * fields are tried for half of the warm-up, unless they have heavy tails. If they do not mix freely
 * in the second half of that trial, the run starts again with complex fields, provided that the
 * sign problem of those is mild. */
#ifndef BE_DQMC_RUN_CHANNEL_H
#define BE_DQMC_RUN_CHANNEL_H

#include "dqmc/run/job.h"

/* For fields that start at random. BE_CHANNEL_AUTO stands for the real one, on trial. */
be_channel be_first_channel(const be_job *job);

/* Real fields favour one axis: of the spin if U > 0, and of the charge if U < 0. The correlation
 * across that axis, xx or the pair correlation, has rare, huge samples when the fields reverse over
 * many slices. A bridge link cannot reach those samples. If H conserves the total spin, xx equals
 * zz, and the zz estimator is used for both. */
bool be_takes_zz_for_xx(const be_job *job);
/* Names the correlations that real fields would leave with a heavy tail, or returns NULL. At
 * unequal times every correlation has such a tail, and the currents have the heaviest. */
const char *be_heavy_tailed(const be_input *input);

/* The sweeps whose counts decide the trial, which ends with them. */
be_range be_trial_sweeps(int64_t nwarm);

/* Whether the number that real fields couple to changes all the time. Complex fields would not
 * help the other. */
bool be_mixes_freely(const be_job *job, const be_chain_counters *counters);

/* From best to worst. */
typedef enum {
    BE_CHANGES_FREELY, /* or need not change */
    BE_CHANGES_ENOUGH, /* for error bars */
    BE_KEEPS_ONE_VALUE,
    BE_CHANGES_TOO_SLOWLY
} be_pace;

/* In chains of so many sweeps each. */
be_pace be_pace_of(const be_job *job, const be_chain_counters *counters, be_conserved which,
                   int64_t chain_sweeps);

/* Over all sweeps of all walkers. */
double be_sector_mean(const be_chain_counters *counters, be_conserved which);
double be_sector_variance(const be_chain_counters *counters, be_conserved which);

#endif
