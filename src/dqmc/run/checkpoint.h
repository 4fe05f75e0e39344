/* A run's state as an HDF5 file; docs/dqmc.md gives the format. Rank 0 alone calls these. Failures
 * are those of archive.h. */
#ifndef BE_DQMC_RUN_CHECKPOINT_H
#define BE_DQMC_RUN_CHECKPOINT_H

#include "dqmc/run/archive.h"
#include "dqmc/run/state.h"

/* The name of a setting that decides the chains, and its value, or a hash if it has many. */
typedef struct {
    const char *name;
    uint64_t value;
    bool is_hash;
} be_trait;

enum { BE_TRAIT_COUNT = 17 };

/* All that two runs must share to be one, but for the seed and the walkers. */
void be_describe_run(const be_job *job, be_trait traits[BE_TRAIT_COUNT]);

typedef struct {
    int64_t walkers, sweeps;
    uint64_t seed;
    int64_t is_finished; /* and its results were written */
    int64_t channel;     /* the job's be_channel */
    int64_t has_bridge_link;
    be_sampling sampling;
    be_trait traits[BE_TRAIT_COUNT];
} be_checkpoint_facts;

be_status be_checkpoint_inspect(const char *path, be_checkpoint_facts *facts, be_error *error);

/* How the job differs from the checkpoint's run, as a clause; or empty. A seed of 0 in the job, no
 * channel or no `walkers` agrees with any. */
be_error be_checkpoint_difference(const be_checkpoint_facts *facts, const be_job *job,
                                  int64_t walkers);

/* `state` is new, for a job and walkers that do not differ. */
be_status be_checkpoint_read(const char *path, const be_job *job, be_run_state *state,
                             be_error *error);

/* Like be_fields_read, from the checkpoint of any run with these sites and slices. */
be_status be_checkpoint_read_fields(const char *path, be_fields *fields, int64_t *found,
                                    be_error *error);

/* In memory, until be_archive_close writes it. */
be_archive be_checkpoint_draft(const char *path, const be_job *job, be_run_state *state,
                               bool is_finished);

#endif
