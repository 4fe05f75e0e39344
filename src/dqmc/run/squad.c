#include "dqmc/run/squad.h"

#include <math.h>
#include <stdlib.h>

/* Small walkers share the cost of each call, as long as all of them stay in a core's cache. */
enum { CACHED_BYTES = BE_MIB, MOST_CARD_BATCH = 16384 };

be_squad_shape be_shape_squad(const be_job *job, be_setting setting)
{
    const int64_t share = be_divide_up(setting.walkers, job->ranks->place.size);
    const int64_t spare_bytes =
        (int64_t)fmax((double)job->host_bytes - be_state_bytes(job, setting.walkers), 0);
    if (setting.kind == BE_ON_GPU) {
        const int64_t most =
            be_min(be_min(share, MOST_CARD_BATCH), spare_bytes / be_sampler_bytes(job->plan, 1));
        return (be_squad_shape){1, job->card ? be_largest_batch(job, true, be_card_bytes(job), most)
                                             : most};
    }
    const int64_t workers =
        be_min(be_min(share, job->threads), spare_bytes / be_batch_bytes(job, false, 1));
    if (!workers)
        return (be_squad_shape){0};
    const int64_t cached = be_largest_batch(job, false, CACHED_BYTES, be_divide_up(share, workers));
    return (be_squad_shape){workers, be_max(cached, 1)};
}

static be_status first_failure(const be_squad *squad, be_error *error)
{
    for (const be_worker *worker = squad->workers; worker < squad->workers + squad->count; worker++)
        if (worker->status != BE_OK)
            return BE_FAIL(error, worker->status, "%s", worker->error.message);
    return BE_OK;
}

static be_range share_of(const be_squad *squad)
{
    const be_ranks *ranks = squad->job->ranks;
    return be_walkers_of_rank(ranks, squad->state->fields.walkers, ranks->place.rank);
}

/* On its own thread, so that its memory lies near its core. */
static void create_worker(void *context, int member)
{
    const be_squad *squad = context;
    be_worker_create(&squad->workers[member], squad->job, squad->state,
                     be_even_part(share_of(squad), squad->count, member), squad->card,
                     squad->most_batch);
}

be_status be_squad_create(be_squad *squad, const be_job *job, be_run_state *state,
                          be_processor_kind kind, be_error *error)
{
    const be_squad_shape shape = be_shape_squad(job, (be_setting){kind, state->fields.walkers});
    *squad =
        (be_squad){job, state, kind == BE_ON_GPU ? job->card : NULL, .most_batch = shape.batch};
    if (!shape.batch)
        return BE_FAIL(error, BE_ERROR_MEMORY, "not one walker fits into memory");
    if (be_measurement_plan_complete(job->plan, error) != BE_OK)
        return BE_ERROR_MEMORY;
    const int count = (int)be_min(shape.workers, share_of(squad).count);
    if (!count)
        return BE_OK;
    squad->workers = calloc((size_t)count, sizeof *squad->workers);
    squad->gang = be_gang_create(count);
    if (!squad->workers || !squad->gang)
        return BE_FAIL(error, BE_ERROR_SYSTEM,
                       "cannot start %d threads; set OMP_NUM_THREADS to fewer", count);
    squad->count = count;
    be_gang_run(squad->gang, create_worker, squad);
    return first_failure(squad, error);
}

void be_squad_free(be_squad *squad)
{
    for (int i = 0; i < squad->count; i++)
        be_worker_free(&squad->workers[i]);
    be_gang_destroy(squad->gang);
    free(squad->workers);
    *squad = (be_squad){0};
}

static void sweep_worker(void *context, int member)
{
    const be_squad *squad = context;
    be_worker_sweep(&squad->workers[member], squad->round);
}

be_status be_squad_sweep(be_squad *squad, const be_round *round, be_error *error)
{
    be_run_state *state = squad->state;
    const int64_t end = state->chain.sweeps + round->sweeps;
    if (squad->count) {
        squad->round = round;
        be_gang_run(squad->gang, sweep_worker, squad);
        state->chain = squad->workers[0].chains[0];
    }
    for (const be_worker *worker = squad->workers; worker < squad->workers + squad->count; worker++)
        for (int64_t turn = 0; turn < worker->turns; turn++)
            be_merge_chain(&state->chain, &worker->chains[turn]);
    state->chain.sweeps = end;
    state->has_fields = true;
    return first_failure(squad, error);
}

be_status be_squad_hand_in(be_squad *squad, double *tuning_sums, be_error *error)
{
    for (int i = 0; i < squad->count; i++)
        be_worker_hand_in(&squad->workers[i], tuning_sums);
    return first_failure(squad, error);
}

be_status be_squad_store_fields(be_squad *squad, be_error *error)
{
    for (int i = 0; i < squad->count; i++)
        be_worker_store_fields(&squad->workers[i]);
    return first_failure(squad, error);
}
