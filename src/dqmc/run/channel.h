/* Which Hubbard-Stratonovich channel a run takes. Pure.
 *
 * Where the complex one has no sign problem it is always right, and the real one is cheaper. So,
 * unless it has heavy tails, the real one is tried for half of the warm-up. If it does not mix
 * freely in the second half of that, the run starts again in the complex one. With a sign problem
 * it does so only if that is mild. */
#ifndef BE_DQMC_RUN_CHANNEL_H
#define BE_DQMC_RUN_CHANNEL_H

#include "dqmc/run/job.h"

/* For fields that start at random. BE_CHANNEL_AUTO stands for the real one, on trial. */
be_channel be_first_channel(const be_job *job);

/* Real fields favour an axis: that of the spin if U > 0, and that of the charge if U < 0. What lies
 * across it, xx or the pair correlation, has rare, huge samples, where the fields turn over for
 * many slices. A bridge link cannot reach those. If H conserves the total spin, zz stands for xx.
 */
bool be_takes_zz_for_xx(const be_job *job);
/* Whether real fields would leave such a tail, and a heavy one. */
bool be_has_heavy_tails(const be_hubbard *model);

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
