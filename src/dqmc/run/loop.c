/* The sweeps go in rounds. Only between two rounds do threads and ranks meet, and all walkers stand
 * at one sweep; there mu moves, and checkpoints are made. A round's length follows the clock, so no
 * result may depend on it. */
#include "dqmc/run/sitting.h"

#include "dqmc/run/standby.h"
#include "timing/clock.h"

#include <math.h>

/* mpirun gives its ranks one second between SIGTERM and SIGKILL. */
static const double round_seconds = 0.2;
/* A turn starts with a third of a sweep, which several sweeps should share, but not for ever. */
static const double longest_round_seconds = 10;
enum { SWEEPS_IN_TURN = 16 };
/* Longer rounds than this get a standby checkpoint, which may take that share of the time. */
static const double long_round_seconds = 0.25, standby_share = 0.01;

/* What the ranks tell each other after a round. The largest counts. */
enum { FAILED, TO_STOP, TO_SAVE, IS_EARLY_TO_KEEP, SECONDS, TAKES_TURNS, NEWS };

typedef struct {
    be_sitting *sitting;
    int tuning_step; /* of the last round, or -1 */
    int64_t pace;    /* the most sweeps in the next round */
    double saved_at, saving_seconds;
    be_standby *standby;
    double next_keeping;
} loop;

/* The next sweep at which sums must be handed in: mu moves, or a stretch ends, or the series is
 * full. Makes room for what is measured until then. */
static int64_t next_boundary(loop *running)
{
    be_sitting *sitting = running->sitting;
    be_run_state *state = &sitting->state;
    const be_schedule *schedule = &sitting->job.schedule;
    const int64_t sweep = state->chain.sweeps;
    int64_t end = 0;
    running->tuning_step =
        sitting->job.settings.mu_moves ? be_tuning_step(schedule->nwarm, sweep, &end) : -1;
    if (sweep < schedule->nwarm)
        return running->tuning_step >= 0 ? end : schedule->nwarm;
    const int64_t next = be_measurements_done(schedule, sweep) + 1;
    be_record_make_room(&state->bins, next);
    be_record_make_room(&state->series, next);
    end = be_min(be_round_up(next, state->bins.length),
                 state->series.stretches * state->series.length);
    return be_min(schedule->nwarm + schedule->tausk * end, sitting->last_sweep);
}

static be_status hand_in(const loop *running, be_error *error)
{
    be_sitting *sitting = running->sitting;
    be_run_state *state = &sitting->state;
    const be_ranks *ranks = sitting->job.ranks;
    double sums[BE_ROW_HEAD] = {0};
    const be_status status =
        be_ranks_agree(ranks, be_squad_hand_in(&sitting->squad, sums, error), error);
    if (status == BE_OK && running->tuning_step >= 0) {
        be_ranks_sum(ranks, sums, BE_ROW_HEAD);
        be_add_row(state->tuning.sums[running->tuning_step], sums, BE_ROW_HEAD);
    }
    return status;
}

static void move_mu(const loop *running)
{
    be_run_state *state = &running->sitting->state;
    const be_input *input = running->sitting->job.input;
    state->tuning.shifts[running->tuning_step] = state->chain.mu_shift;
    state->chain.mu_shift = be_tuned_shift(&state->tuning, running->tuning_step, input->nwarm,
                                           &input->model, input->density);
}

static be_status make_whole(const loop *running, be_error *error)
{
    be_sitting *sitting = running->sitting;
    be_status status = hand_in(running, error);
    if (status == BE_OK)
        status = be_ranks_agree(sitting->job.ranks, be_squad_store_fields(&sitting->squad, error),
                                error);
    if (status == BE_OK)
        be_state_gather(&sitting->state, &sitting->job);
    return status;
}

/* A checkpoint that cannot be written is no reason to lose the run: there may be room later. */
static be_status save_and_go_on(loop *running, be_error *error)
{
    be_sitting *sitting = running->sitting;
    const double start = be_now_seconds();
    const be_status status = make_whole(running, error);
    be_error fault;
    be_standby_forget(running->standby);
    if (status == BE_OK && be_is_first_rank(sitting) &&
        be_sitting_save(sitting, false, &fault) != BE_OK)
        be_tell(sitting, sitting->wishes->audience.warn,
                "%s; the run goes on, and any earlier checkpoint is intact", fault.message);
    running->saved_at = be_now_seconds();
    running->saving_seconds = running->saved_at - start;
    return status;
}

static be_status keep_on_standby(loop *running, be_error *error)
{
    const double start = be_now_seconds();
    const be_status status = make_whole(running, error);
    if (status != BE_OK || !be_is_first_rank(running->sitting))
        return status;
    if (!running->standby)
        running->standby = be_standby_create(running->sitting);
    be_standby_keep(running->standby);
    running->next_keeping = start + (be_now_seconds() - start) / standby_share;
    return BE_OK;
}

static void gather_news(const loop *running, be_status status, double seconds, double *news)
{
    const be_sitting *sitting = running->sitting;
    const be_run_wishes *wishes = sitting->wishes;
    const int asked = atomic_fetch_and(wishes->asked, ~BE_ASK_CHECKPOINT);
    const double now = be_now_seconds();
    const double next_chance = now + 2 * (seconds + running->saving_seconds);
    news[FAILED] = status != BE_OK;
    news[TO_STOP] = (asked & BE_ASK_STOP) || next_chance - wishes->started > wishes->limit_seconds;
    news[TO_SAVE] = (asked & BE_ASK_CHECKPOINT) ||
                    (sitting->has_hdf5 && now - running->saved_at >= wishes->checkpoint_seconds);
    news[IS_EARLY_TO_KEEP] = now < running->next_keeping;
    news[SECONDS] = seconds;
    news[TAKES_TURNS] = sitting->squad.count && sitting->squad.workers[0].turns > 1;
    be_ranks_largest(sitting->job.ranks, news, NEWS);
}

static int64_t next_pace(const double *news, int64_t sweeps)
{
    const double step_seconds = fmax(news[SECONDS] / (double)sweeps, 1e-6);
    const double for_turns =
        news[TAKES_TURNS] != 0 ? fmin(SWEEPS_IN_TURN, longest_round_seconds / step_seconds) : 0;
    return (int64_t)fmax(fmax(round_seconds / step_seconds, for_turns), 1);
}

static void show_progress(const be_sitting *sitting)
{
    const int64_t sweeps = sitting->state.chain.sweeps;
    const double step_seconds = sitting->sweep_seconds / (double)(sweeps - sitting->first_sweep);
    if (be_is_first_rank(sitting))
        sitting->wishes->audience.progress(
            &(be_progress){sweeps < sitting->job.schedule.nwarm, sweeps, sitting->last_sweep,
                           (double)sitting->state.fields.walkers / step_seconds,
                           (double)(sitting->last_sweep - sweeps) * step_seconds});
}

static be_status play_round(loop *running, bool *is_stopped, be_error *error)
{
    be_sitting *sitting = running->sitting;
    be_run_state *state = &sitting->state;
    const double start = be_now_seconds();
    const int64_t boundary = next_boundary(running);
    const be_round round = {be_min(running->pace, boundary - state->chain.sweeps),
                            &sitting->job.schedule, running->tuning_step >= 0};
    be_standby_arm(running->standby);
    be_status status = be_squad_sweep(&sitting->squad, &round, error);
    double news[NEWS];
    gather_news(running, status, be_now_seconds() - start, news);
    be_standby_disarm(running->standby);
    if (news[FAILED] != 0)
        return be_ranks_agree(sitting->job.ranks, status, error);
    if (state->chain.sweeps == boundary)
        status = hand_in(running, error);
    if (status != BE_OK)
        return status;
    if (state->chain.sweeps == boundary && round.is_tuning)
        move_mu(running);
    const double seconds = be_now_seconds() - start;
    sitting->sweep_seconds += seconds;
    state->sweep_seconds += seconds;
    running->pace = next_pace(news, round.sweeps);
    show_progress(sitting);
    *is_stopped = news[TO_STOP] != 0 || state->chain.sweeps == sitting->last_sweep;
    if (*is_stopped)
        return BE_OK;
    if (news[TO_SAVE] != 0)
        return save_and_go_on(running, error);
    const double next_seconds = news[SECONDS] * (double)running->pace / (double)round.sweeps;
    return sitting->has_hdf5 && next_seconds > long_round_seconds && news[IS_EARLY_TO_KEEP] == 0
               ? keep_on_standby(running, error)
               : BE_OK;
}

be_status be_sitting_sweep(be_sitting *sitting, be_error *error)
{
    loop running = {sitting, .pace = 1, .saved_at = be_now_seconds()};
    be_status status = BE_OK;
    for (bool is_stopped = false; status == BE_OK && !is_stopped;)
        status = play_round(&running, &is_stopped, error);
    be_standby_destroy(running.standby);
    if (be_is_first_rank(sitting))
        sitting->wishes->audience.progress(NULL);
    return status == BE_OK ? make_whole(&running, error) : status;
}
