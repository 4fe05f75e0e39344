/* SIGKILL may follow SIGTERM before a round ends: mpirun allows one second. So where rounds are
 * long, rank 0 keeps the checkpoint of an earlier one in memory, and a thread writes it as soon as
 * the run is asked to stop. That needs neither the workers nor the other ranks. */
#ifndef BE_DQMC_RUN_STANDBY_H
#define BE_DQMC_RUN_STANDBY_H

#include "dqmc/run/simulation.h"

typedef struct be_standby be_standby;

/* NULL if there is no memory or no thread for it. The other functions accept that. */
be_standby *be_standby_create(be_simulation *run);
void be_standby_destroy(be_standby *standby);

/* Takes a copy of the state, which must be whole. */
void be_standby_keep(be_standby *standby);

/* For when a later state is on disk. */
void be_standby_forget(be_standby *standby);

/* The thread acts only between these two, and the caller must then leave alone HDF5, the outputs
 * and the reporter. Disarming waits for a write that has begun. */
void be_standby_arm(be_standby *standby);
void be_standby_disarm(be_standby *standby);

#endif
