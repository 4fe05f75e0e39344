/* The workers of one rank: one for the card, or one for each thread. */
#ifndef BE_DQMC_RUN_SQUAD_H
#define BE_DQMC_RUN_SQUAD_H

#include "dqmc/run/choice.h"
#include "dqmc/run/gang.h"
#include "dqmc/run/worker.h"

typedef struct {
    const be_job *job;
    be_run_state *state;
    be_processor *card;
    int64_t most_batch;
    int count; /* 0 on a rank without walkers */
    be_worker *workers;
    be_gang *gang;
    const be_round *round;
} be_squad;

/* How many workers a rank takes for `walkers` of the run, and the most that each holds at once. No
 * batch means that nothing fits. */
typedef struct {
    int64_t workers, batch;
} be_squad_shape;

be_squad_shape be_shape_squad(const be_job *job, be_setting setting);

/* For the card, the job's must have been started. be_squad_free follows in any case. */
be_status be_squad_create(be_squad *squad, const be_job *job, be_run_state *state,
                          be_processor_kind kind, be_error *error);
void be_squad_free(be_squad *squad);

/* Also moves state->chain on. */
be_status be_squad_sweep(be_squad *squad, const be_round *round, be_error *error);

/* As for each worker, in order. */
be_status be_squad_hand_in(be_squad *squad, double *tuning_sums, be_error *error);
be_status be_squad_store_fields(be_squad *squad, be_error *error);

#endif
