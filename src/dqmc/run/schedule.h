/* When each walker does what. Pure. Sweeps count from 0, warm-up included, and every walker has the
 * same schedule. */
#ifndef BE_DQMC_RUN_SCHEDULE_H
#define BE_DQMC_RUN_SCHEDULE_H

#include "base/numbers.h"

#include <stdbool.h>

typedef struct {
    int64_t nwarm, npass, tausk, nbin;
} be_schedule;

/* Of each walker. Together they make at least npass sweeps, and fill every bin. */
static inline int64_t be_measurements_due(const be_schedule *schedule, int64_t walkers)
{
    return be_divide_up(be_max(be_divide_up(schedule->npass, schedule->tausk), schedule->nbin),
                        walkers);
}

static inline int64_t be_sweeps_due(const be_schedule *schedule, int64_t walkers)
{
    return schedule->nwarm + schedule->tausk * be_measurements_due(schedule, walkers);
}

/* Of each walker, in its first `sweeps` sweeps. */
static inline int64_t be_measurements_done(const be_schedule *schedule, int64_t sweeps)
{
    return be_max(sweeps - schedule->nwarm, 0) / schedule->tausk;
}

/* Likewise, with the one that the last of those sweeps leads up to. */
static inline int64_t be_measurements_begun(const be_schedule *schedule, int64_t sweeps)
{
    return be_divide_up(be_max(sweeps - schedule->nwarm, 0), schedule->tausk);
}

static inline bool be_is_measured(const be_schedule *schedule, int64_t sweep)
{
    return be_measurements_done(schedule, sweep + 1) > be_measurements_done(schedule, sweep);
}

#endif
