/* How the interval between recomputations of G adapts to the wrap error. Pure. */
#ifndef BE_DQMC_ENGINE_INTERVAL_H
#define BE_DQMC_ENGINE_INTERVAL_H

#include "dqmc/engine/walkers.h"

/* The state after a warm-up sweep with those counts. Its largest error may be NaN. */
be_chain_state be_adapt_interval(be_chain_state state, const be_walker_settings *settings,
                                 int slices, const be_chain_counters *sweep);

#endif
