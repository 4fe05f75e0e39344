#include "dqmc/run/worker.h"

#include <stdlib.h>
#include <string.h>

static int64_t group_of(const be_worker *worker, int64_t walker)
{
    return be_group_of(walker, worker->state->fields.walkers, worker->state->bins.groups);
}

static void free_batch(be_worker *worker)
{
    be_sampler_destroy(worker->sampler);
    be_walkers_destroy(worker->batch);
    worker->sampler = NULL;
    worker->batch = NULL;
}

static be_status create_batch(be_worker *worker, int64_t most_batch)
{
    const be_job *job = worker->job;
    const be_walker_settings settings = be_settings_on(job, be_processor_gpu(worker->processor));
    for (;;) {
        worker->turns = be_divide_up(worker->share.count, most_batch);
        const int64_t size = be_divide_up(worker->share.count, worker->turns);
        be_status status = be_walkers_create(&worker->batch, worker->processor, &job->input->model,
                                             &settings, size, &worker->error);
        if (status == BE_OK)
            status = be_sampler_create(worker->processor, job->plan, job->settings.is_complex, size,
                                       &worker->sampler, &worker->error);
        if (status != BE_ERROR_MEMORY || size == 1)
            return status;
        free_batch(worker);
        be_processor_recover(worker->processor);
        most_batch = size * 2 / 3;
    }
}

static be_status create_sums(be_worker *worker)
{
    const be_range share = worker->share;
    const int64_t first_group = group_of(worker, share.first);
    const int64_t groups = group_of(worker, share.first + share.count - 1) - first_group + 1;
    worker->groups = (be_range){first_group, groups};
    worker->series = be_series_record();
    worker->series.sums = calloc(1, (size_t)be_record_bytes(&worker->series));
    worker->rows = calloc((size_t)(groups * worker->state->bins.row_length), sizeof(double));
    worker->heads = calloc((size_t)groups, sizeof *worker->heads);
    worker->row_of = calloc((size_t)share.count, sizeof *worker->row_of);
    worker->chains = calloc((size_t)worker->turns, sizeof *worker->chains);
    if (!worker->series.sums || !worker->rows || !worker->heads || !worker->row_of ||
        !worker->chains)
        return BE_FAIL(&worker->error, BE_ERROR_MEMORY, "out of memory for the walkers' sums");
    for (int64_t turn = 0; turn < worker->turns; turn++)
        worker->chains[turn] = worker->state->chain;
    return BE_OK;
}

void be_worker_create(be_worker *worker, const be_job *job, be_run_state *state, be_range share,
                      be_processor *gpu, int64_t most_batch)
{
    *worker =
        (be_worker){.job = job, .state = state, .share = share, .processor = gpu, .undrained = -1};
    if (!gpu)
        worker->status = be_processor_open_cpu(&worker->processor, &worker->error);
    if (worker->status == BE_OK)
        worker->status = create_batch(worker, most_batch);
    if (worker->status == BE_OK)
        worker->status = create_sums(worker);
}

void be_worker_free(be_worker *worker)
{
    free_batch(worker);
    if (worker->processor && !be_processor_gpu(worker->processor))
        be_processor_close(worker->processor);
    free(worker->series.sums);
    free(worker->rows);
    free(worker->heads);
    free(worker->row_of);
    free(worker->chains);
}

static be_status drain_tuning(be_worker *worker, be_range walkers)
{
    for (int64_t i = 0; i < walkers.count; i++)
        worker->row_of[i] = worker->tuning_sums;
    return be_sampler_drain(worker->sampler, walkers.count, BE_ROW_HEAD, worker->row_of,
                            &worker->error);
}

/* The series needs only what this drain adds to the heads of the rows, so the earlier sums are set
 * aside meanwhile. */
static be_status drain(be_worker *worker, be_range walkers)
{
    if (worker->undrained < 0)
        return BE_OK;
    const int64_t length = worker->state->bins.row_length;
    for (int64_t i = 0; i < walkers.count; i++)
        worker->row_of[i] =
            worker->rows + (group_of(worker, walkers.first + i) - worker->groups.first) * length;
    for (int64_t group = 0; group < worker->groups.count; group++) {
        memcpy(worker->heads[group], worker->rows + group * length, sizeof *worker->heads);
        memset(worker->rows + group * length, 0, sizeof *worker->heads);
    }
    const be_status status =
        be_sampler_drain(worker->sampler, walkers.count, length, worker->row_of, &worker->error);
    for (int64_t group = 0; group < worker->groups.count; group++) {
        double *head = worker->rows + group * length;
        be_add_row(be_record_rows(&worker->series, worker->undrained), head, BE_ROW_HEAD);
        be_add_row(head, worker->heads[group], BE_ROW_HEAD);
    }
    worker->undrained = -1;
    return status;
}

static be_status load(be_worker *worker, int64_t turn, be_range walkers)
{
    const be_run_state *state = worker->state;
    be_chain_state *chain = &worker->chains[turn];
    const bool mu_has_moved = chain->mu_shift != state->chain.mu_shift;
    chain->mu_shift = state->chain.mu_shift;
    if (worker->is_loaded) {
        if (mu_has_moved)
            be_walkers_shift_mu(worker->batch, chain->mu_shift);
        return BE_OK;
    }
    worker->is_loaded = worker->turns == 1;
    return be_walkers_start(worker->batch, walkers.first, walkers.count,
                            state->has_fields ? be_fields_of(&state->fields, walkers.first) : NULL,
                            chain, &worker->error);
}

static be_status sweep_once(be_worker *worker, be_range walkers, const be_round *round,
                            int64_t sweep)
{
    const be_input *input = worker->job->input;
    const bool is_measured = be_is_measured(round->schedule, sweep);
    const bool is_watched = is_measured && (input->every_wrap || input->model.projection > 0);
    const be_observer observer = be_sampler_observer(worker->sampler);
    const be_status status =
        is_watched
            ? be_walkers_sweep_and_show(worker->batch, &observer, &worker->error)
            : be_walkers_sweep(worker->batch, sweep < round->schedule->nwarm, &worker->error);
    if (status != BE_OK || !(round->is_tuning || is_measured))
        return status;
    if (!is_watched || input->tdm)
        be_sampler_measure(worker->sampler, worker->batch, round->is_tuning);
    if (round->is_tuning)
        return BE_OK;
    worker->undrained = be_measurements_done(round->schedule, sweep);
    return (worker->undrained + 1) % worker->series.length == 0 ? drain(worker, walkers) : BE_OK;
}

static be_status unload(be_worker *worker, be_range walkers)
{
    const be_status status = drain(worker, walkers);
    if (status != BE_OK)
        return status;
    return be_walkers_fields(worker->batch, be_fields_of(&worker->state->fields, walkers.first),
                             &worker->error);
}

static be_status take_turn(be_worker *worker, int64_t turn, const be_round *round)
{
    const be_range walkers = be_even_part(worker->share, worker->turns, turn);
    const int64_t first = worker->state->chain.sweeps;
    be_status status = load(worker, turn, walkers);
    for (int64_t sweep = first; status == BE_OK && sweep < first + round->sweeps; sweep++)
        status = sweep_once(worker, walkers, round, sweep);
    if (status == BE_OK && round->is_tuning)
        status = drain_tuning(worker, walkers);
    if (status != BE_OK)
        return status;
    be_chain_counters of_warm_up = {0};
    be_walkers_drain(worker->batch, first < round->schedule->nwarm && !round->is_trial
                                        ? &of_warm_up
                                        : &worker->counters);
    worker->chains[turn] = be_walkers_state(worker->batch);
    return worker->is_loaded ? be_processor_finish(worker->processor, &worker->error)
                             : unload(worker, walkers);
}

void be_worker_sweep(be_worker *worker, const be_round *round)
{
    worker->series.length = worker->state->series.length;
    for (int64_t turn = 0; worker->status == BE_OK && turn < worker->turns; turn++)
        worker->status = take_turn(worker, turn, round);
}

static void move_sums(double *target, double *source, int64_t count)
{
    be_add_row(target, source, count);
    memset(source, 0, (size_t)count * sizeof *source);
}

void be_worker_flush(be_worker *worker, double *tuning_sums)
{
    be_run_state *state = worker->state;
    if (worker->status == BE_OK)
        worker->status = drain(worker, worker->share);
    if (worker->status != BE_OK)
        return;
    const int64_t length = state->bins.row_length;
    const int64_t done = be_measurements_done(&worker->job->schedule, state->chain.sweeps);
    if (done > 0)
        move_sums(be_record_rows(&state->bins, done - 1) + worker->groups.first * length,
                  worker->rows, worker->groups.count * length);
    move_sums(state->series.sums, worker->series.sums, worker->series.stretches * BE_ROW_HEAD);
    move_sums(tuning_sums, worker->tuning_sums, BE_ROW_HEAD);
    be_add_counters(&state->counters, &worker->counters);
    worker->counters = (be_chain_counters){0};
}

void be_worker_store_fields(be_worker *worker)
{
    if (worker->status == BE_OK && worker->is_loaded)
        worker->status = unload(worker, worker->share);
}
