#include "dqmc/run/state.h"

#include "dqmc/measure/estimates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double be_state_bytes(const be_job *job, int64_t walkers)
{
    /* HDF5 holds a checkpoint twice. A result takes a mean and an error for each sum and for its
     * transform, as JSON values and then as text. */
    enum { COPIES = 3, RESULT_BYTES_PER_SUM = 400 };
    const be_hubbard *model = &job->input->model;
    const double row_length = (double)be_row_length(job->plan);
    const be_record bins = be_bin_record(walkers, job->schedule.nbin, 1);
    return COPIES * ((double)walkers * model->slices * model->sites +
                     (double)be_record_bytes(&bins) * row_length) +
           RESULT_BYTES_PER_SUM * row_length +
           COPIES * be_kept_bins_bytes(job->plan, job->schedule.nbin);
}

be_chain_state be_new_chain(const be_job *job)
{
    const int slices = job->input->model.slices;
    const int interval = (int)be_min(job->settings.interval, slices);
    /* Complex fields make measurements that are noisy, but independent within a few slices. So
     * more of them gain more than a longer interval saves. */
    const bool may_grow = !job->settings.is_complex || !job->input->every_wrap;
    return (be_chain_state){.interval = interval,
                            .ceiling = may_grow ? slices : interval,
                            .mu_shift = job->settings.mu_shift};
}

be_status be_state_create(be_run_state *state, const be_job *job, int64_t walkers, be_error *error)
{
    const be_hubbard *model = &job->input->model;
    *state = (be_run_state){
        .fields = {walkers, model->slices, model->sites, NULL, job->settings.is_complex},
        .chain = be_new_chain(job),
        .bins = be_bin_record(walkers, job->schedule.nbin, be_row_length(job->plan)),
        .series = be_series_record()};
    state->fields.values = calloc((size_t)walkers, (size_t)model->slices * (size_t)model->sites);
    state->bins.sums = calloc(1, (size_t)be_record_bytes(&state->bins));
    state->series.sums = calloc(1, (size_t)be_record_bytes(&state->series));
    if (state->fields.values && state->bins.sums && state->series.sums)
        return BE_OK;
    return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the fields and bins of %lld walkers",
                   (long long)walkers);
}

void be_state_free(be_run_state *state)
{
    free(state->fields.values);
    free(state->bins.sums);
    free(state->series.sums);
    *state = (be_run_state){0};
}

void be_merge_chain(be_chain_state *chain, const be_chain_state *other)
{
    if (other->interval < chain->interval)
        *chain = *other;
}

be_range be_walkers_of_rank(const be_ranks *ranks, int64_t walkers, int rank)
{
    return be_even_part((be_range){0, walkers}, ranks->place.size, rank);
}

static void broadcast_fields(const be_fields *fields, const be_ranks *ranks, be_range walkers,
                             int from_rank)
{
    be_ranks_broadcast(ranks, be_fields_of(fields, walkers.first),
                       walkers.count * fields->slices * fields->sites, from_rank);
}

void be_state_spread(be_run_state *state, const be_job *job)
{
    const be_ranks *ranks = job->ranks;
    broadcast_fields(&state->fields, ranks, (be_range){0, state->fields.walkers}, 0);
    be_ranks_broadcast(ranks, &state->has_fields, sizeof state->has_fields, 0);
    be_ranks_broadcast(ranks, &state->chain, sizeof state->chain, 0);
    be_ranks_broadcast(ranks, &state->tuning, sizeof state->tuning, 0);
    const int64_t measurements = be_measurements_begun(&job->schedule, state->chain.sweeps);
    be_record_make_room(&state->bins, measurements);
    be_record_make_room(&state->series, measurements);
}

static void gather_record(const be_record *record, const be_ranks *ranks, int64_t measurements)
{
    const int64_t count =
        be_stretches_used(record, measurements) * record->groups * record->row_length;
    be_ranks_sum(ranks, record->sums, count);
    if (ranks->place.rank != 0)
        memset(record->sums, 0, (size_t)count * sizeof(double));
}

void be_gather_counters(be_chain_counters *counters, const be_ranks *ranks)
{
    for (int rank = 1; rank < ranks->place.size; rank++) {
        be_chain_counters theirs = *counters;
        be_ranks_broadcast(ranks, &theirs, sizeof theirs, rank);
        if (ranks->place.rank == 0)
            be_add_counters(counters, &theirs);
    }
    if (ranks->place.rank != 0)
        *counters = (be_chain_counters){0};
}

void be_state_gather(be_run_state *state, const be_job *job)
{
    const be_ranks *ranks = job->ranks;
    const int64_t measurements = be_measurements_begun(&job->schedule, state->chain.sweeps);
    gather_record(&state->bins, ranks, measurements);
    gather_record(&state->series, ranks, measurements);
    for (int rank = 1; rank < ranks->place.size; rank++) {
        const be_range walkers = be_walkers_of_rank(ranks, state->fields.walkers, rank);
        be_chain_state chain = state->chain;
        broadcast_fields(&state->fields, ranks, walkers, rank);
        be_ranks_broadcast(ranks, &chain, sizeof chain, rank);
        if (ranks->place.rank == 0 && walkers.count)
            be_merge_chain(&state->chain, &chain);
    }
    be_gather_counters(&state->counters, ranks);
}
