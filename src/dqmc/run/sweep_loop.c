/* The sweeps are made in rounds. Threads and ranks meet only between two rounds, when all walkers
 * stand at the same sweep. That is when mu moves and checkpoints are written. The length of a round
 * follows the clock, so no result may depend on it. */
#include "dqmc/run/simulation.h"

#include "dqmc/run/channel.h"
#include "dqmc/run/mixing.h"
#include "dqmc/run/standby.h"
#include "timing/clock.h"

#include <math.h>

/* mpirun gives its ranks one second between SIGTERM and SIGKILL. */
static const double round_seconds = 0.2;
/* When walkers take turns, each turn first rebuilds G and the stack, which costs a third of a
 * sweep. Several sweeps should share that cost, as long as the round stays short. */
static const double longest_round_seconds = 10;
enum { SWEEPS_IN_TURN = 16 };
/* Longer rounds than this get a standby checkpoint, which may take that share of the time. */
static const double long_round_seconds = 0.25, standby_share = 0.01;

/* What the ranks tell each other after a round. The largest counts. */
enum { FAILED, TO_STOP, TO_SAVE, IS_EARLY_TO_KEEP, SECONDS, TAKES_TURNS, FLAG_COUNT };

typedef struct {
    be_simulation *run;
    int tuning_step;  /* of the last round, or -1 */
    int64_t step_end; /* of that step */
    int64_t pace;     /* the most sweeps in the next round */
    double saved_at, saving_seconds;
    be_standby *standby;
    double next_keeping;
} loop_state;

/* The next sweep at which sums must be flushed: mu moves, or a stretch ends, or the series is
 * full, or the counts for the trial of the channel begin or end. Makes room for what is measured
 * until then. */
static int64_t next_boundary(loop_state *loop)
{
    be_simulation *run = loop->run;
    be_run_state *state = &run->state;
    const be_schedule *schedule = &run->job.schedule;
    const int64_t sweep = state->chain.sweeps;
    int64_t end = 0;
    loop->tuning_step =
        run->job.settings.mu_moves ? be_tuning_step(schedule->nwarm, sweep, &end) : -1;
    if (sweep < schedule->nwarm) {
        const be_range trial = be_trial_sweeps(schedule->nwarm);
        end = loop->tuning_step >= 0 ? end : schedule->nwarm;
        loop->step_end = end;
        return run->job.channel != BE_CHANNEL_AUTO
                   ? end
                   : be_min(end, trial.first + (sweep < trial.first ? 0 : trial.count));
    }
    const int64_t next = be_measurements_done(schedule, sweep) + 1;
    be_record_make_room(&state->bins, next);
    be_record_make_room(&state->series, next);
    end = be_min(be_round_up(next, state->bins.length),
                 state->series.stretches * state->series.length);
    return be_min(schedule->nwarm + schedule->tausk * end, run->last_sweep);
}

static be_status flush(const loop_state *loop, be_error *error)
{
    be_simulation *run = loop->run;
    be_run_state *state = &run->state;
    const be_ranks *ranks = run->job.ranks;
    double sums[BE_ROW_HEAD] = {0};
    const be_status status = be_ranks_agree(ranks, be_pool_flush(&run->pool, sums, error), error);
    if (status == BE_OK && loop->tuning_step >= 0) {
        be_ranks_sum(ranks, sums, BE_ROW_HEAD);
        be_add_row(state->tuning.sums[loop->tuning_step], sums, BE_ROW_HEAD);
    }
    return status;
}

static void move_mu(const loop_state *loop)
{
    be_run_state *state = &loop->run->state;
    const be_input *input = loop->run->job.input;
    state->tuning.shifts[loop->tuning_step] = state->chain.mu_shift;
    state->chain.mu_shift = be_tuned_shift(&state->tuning, loop->tuning_step, input->nwarm,
                                           &input->model, input->density);
}

static be_status make_whole(const loop_state *loop, be_error *error)
{
    be_simulation *run = loop->run;
    be_status status = flush(loop, error);
    if (status == BE_OK)
        status = be_ranks_agree(run->job.ranks, be_pool_store_fields(&run->pool, error), error);
    if (status == BE_OK)
        be_state_gather(&run->state, &run->job);
    return status;
}

/* A checkpoint that cannot be written is no reason to lose the run: there may be room later. */
static be_status save_and_go_on(loop_state *loop, be_error *error)
{
    be_simulation *run = loop->run;
    const double start = be_now_seconds();
    const be_status status = make_whole(loop, error);
    be_error fault;
    be_standby_forget(loop->standby);
    if (status == BE_OK && be_is_first_rank(run) && be_simulation_save(run, false, &fault) != BE_OK)
        be_tell(run, run->options->reporter.warn,
                "%s; the run goes on, and any earlier checkpoint is intact", fault.message);
    loop->saved_at = be_now_seconds();
    loop->saving_seconds = loop->saved_at - start;
    return status;
}

static be_status keep_on_standby(loop_state *loop, be_error *error)
{
    const double start = be_now_seconds();
    const be_status status = make_whole(loop, error);
    if (status != BE_OK || !be_is_first_rank(loop->run))
        return status;
    if (!loop->standby)
        loop->standby = be_standby_create(loop->run);
    be_standby_keep(loop->standby);
    loop->next_keeping = start + (be_now_seconds() - start) / standby_share;
    return BE_OK;
}

static void gather_flags(const loop_state *loop, be_status status, double seconds, double *flags)
{
    const be_simulation *run = loop->run;
    const be_run_options *options = run->options;
    const int asked = atomic_fetch_and(options->asked, ~BE_ASK_CHECKPOINT);
    const double now = be_now_seconds();
    const double next_chance = now + 2 * (seconds + loop->saving_seconds);
    flags[FAILED] = status != BE_OK;
    flags[TO_STOP] =
        (asked & BE_ASK_STOP) || next_chance - options->started > options->limit_seconds;
    flags[TO_SAVE] = (asked & BE_ASK_CHECKPOINT) ||
                     (run->has_hdf5 && now - loop->saved_at >= options->checkpoint_seconds);
    flags[IS_EARLY_TO_KEEP] = now < loop->next_keeping;
    flags[SECONDS] = seconds;
    flags[TAKES_TURNS] = run->pool.count && run->pool.workers[0].turns > 1;
    be_ranks_largest(run->job.ranks, flags, FLAG_COUNT);
}

static int64_t next_pace(const double *flags, int64_t sweeps)
{
    const double step_seconds = fmax(flags[SECONDS] / (double)sweeps, 1e-6);
    const double for_turns =
        flags[TAKES_TURNS] != 0 ? fmin(SWEEPS_IN_TURN, longest_round_seconds / step_seconds) : 0;
    return (int64_t)fmax(fmax(round_seconds / step_seconds, for_turns), 1);
}

static void show_progress(const be_simulation *run)
{
    const int64_t sweeps = run->state.chain.sweeps;
    const double step_seconds = run->sweep_seconds / (double)(sweeps - run->first_sweep);
    if (be_is_first_rank(run))
        run->options->reporter.progress(
            &(be_progress){sweeps < run->job.schedule.nwarm, sweeps, run->last_sweep,
                           (double)run->state.fields.walkers / step_seconds,
                           (double)(run->last_sweep - sweeps) * step_seconds});
}

static be_status do_round(loop_state *loop, bool *is_stopped, be_error *error)
{
    be_simulation *run = loop->run;
    be_run_state *state = &run->state;
    const double start = be_now_seconds();
    const int64_t boundary = next_boundary(loop);
    const be_round round = {be_min(loop->pace, boundary - state->chain.sweeps), &run->job.schedule,
                            loop->tuning_step >= 0,
                            run->job.channel == BE_CHANNEL_AUTO &&
                                state->chain.sweeps >=
                                    be_trial_sweeps(run->job.schedule.nwarm).first};
    be_standby_arm(loop->standby);
    const be_sharing *sharing = &run->options->sharing;
    if (sharing->sharers > 1)
        sharing->let_go(sharing->context);
    be_status status = be_pool_sweep(&run->pool, &round, error);
    if (sharing->sharers > 1)
        sharing->take_turn(sharing->context);
    double flags[FLAG_COUNT];
    gather_flags(loop, status, be_now_seconds() - start, flags);
    be_standby_disarm(loop->standby);
    if (flags[FAILED] != 0)
        return be_ranks_agree(run->job.ranks, status, error);
    if (state->chain.sweeps == boundary)
        status = flush(loop, error);
    if (status != BE_OK)
        return status;
    if (state->chain.sweeps == loop->step_end && round.is_tuning)
        move_mu(loop);
    const double seconds = be_now_seconds() - start;
    run->sweep_seconds += seconds;
    state->sweep_seconds += seconds;
    loop->pace = next_pace(flags, round.sweeps);
    show_progress(run);
    *is_stopped = flags[TO_STOP] != 0 || state->chain.sweeps == run->last_sweep;
    if (*is_stopped)
        return BE_OK;
    if (flags[TO_SAVE] != 0)
        return save_and_go_on(loop, error);
    const double next_seconds = flags[SECONDS] * (double)loop->pace / (double)round.sweeps;
    /* A standby checkpoint would be written without the lock that runs side by side share. */
    return run->has_hdf5 && sharing->sharers <= 1 && next_seconds > long_round_seconds &&
                   flags[IS_EARLY_TO_KEEP] == 0
               ? keep_on_standby(loop, error)
               : BE_OK;
}

static be_status start_again_in_complex(loop_state *loop, be_error *error)
{
    be_simulation *run = loop->run;
    const int64_t walkers = run->state.fields.walkers;
    be_tell(run, run->options->reporter.note,
            "real fields sample this model poorly; starting again with complex ones");
    be_pool_free(&run->pool);
    be_state_free(&run->state);
    be_job_set_channel(&run->job, BE_CHANNEL_COMPLEX);
    run->first_sweep = 0;
    run->sweep_seconds = 0;
    loop->pace = 1;
    const be_status status = be_ranks_agree(
        run->job.ranks, be_state_create(&run->state, &run->job, walkers, error), error);
    return status == BE_OK ? be_simulation_create_pool(run, error) : status;
}

/* Ends the real channel's trial, if it is time. */
static be_status settle_channel(loop_state *loop, be_error *error)
{
    be_job *job = &loop->run->job;
    be_run_state *state = &loop->run->state;
    const be_range trial = be_trial_sweeps(job->schedule.nwarm);
    if (job->channel != BE_CHANNEL_AUTO || state->chain.sweeps < trial.first + trial.count)
        return BE_OK;
    be_gather_counters(&state->counters, job->ranks);
    be_standby_arm(loop->standby);
    bool switches = be_is_first_rank(loop->run) &&
                    (be_heavy_tailed(job->input) || !be_mixes_freely(job, &state->counters)) &&
                    be_complex_fields_serve(loop->run);
    be_standby_disarm(loop->standby);
    be_ranks_broadcast(job->ranks, &switches, sizeof switches, 0);
    state->counters = (be_chain_counters){0};
    be_job_set_channel(job, BE_CHANNEL_REAL);
    return switches ? start_again_in_complex(loop, error) : BE_OK;
}

be_status be_simulation_sweep(be_simulation *run, be_error *error)
{
    loop_state loop = {run, .pace = 1, .saved_at = be_now_seconds()};
    be_status status = BE_OK;
    for (bool is_stopped = false; status == BE_OK && !is_stopped;) {
        status = settle_channel(&loop, error);
        if (status == BE_OK)
            status = do_round(&loop, &is_stopped, error);
    }
    be_standby_destroy(loop.standby);
    if (be_is_first_rank(run))
        run->options->reporter.progress(NULL);
    return status == BE_OK ? make_whole(&loop, error) : status;
}
