#include "dqmc/run/channel.h"

#include <math.h>

/* The share of the sweeps that change a number, if it mixes freely. */
static const double free_share = 0.2;

/* For error bars: the changes in all, and the relaxation times in all and in each chain. */
static const double fewest_changes = 100;
static const double fewest_relaxations = 400;
static const double fewest_chain_relaxations = 20;

/* Below this variance, a number has kept one value. */
static const double one_value = 0.02;

/* Up to this beta |U|, the tails of real fields fall fast enough for a variance. */
static const double light_tails = 8;

static bool has_stand_in(const be_hubbard *model)
{
    return be_is_repulsive(model) && be_is_isotropic(model);
}

/* A run that began without a bridge link keeps all of its estimators. */
bool be_takes_zz_for_xx(const be_job *job)
{
    return !job->settings.is_complex && job->settings.has_bridge_link &&
           has_stand_in(&job->input->model);
}

const char *be_heavy_tailed(const be_input *input)
{
    const be_hubbard *model = &input->model;
    const bool is_cold =
        model->slices * model->dtau * be_hubbard_strongest_u(model) > light_tails * (1 + 1e-9);
    if (is_cold && !has_stand_in(model))
        return be_is_repulsive(model) ? (input->tdm ? "xx and unequal-time" : "xx")
                                      : (input->tdm ? "pair and unequal-time" : "pair");
    /* In an open shell, a projector's currents have the tail at any U. */
    const bool is_ground_state = model->projection > 0 && be_is_interacting(model);
    return input->tdm && (is_cold || is_ground_state) ? "unequal-time" : NULL;
}

be_channel be_first_channel(const be_job *job)
{
    const be_input *input = job->input;
    if (input->channel != BE_CHANNEL_AUTO)
        return input->channel;
    /* While mu moves, a repulsive model's phase at one mu says nothing of the next. */
    if (!be_is_interacting(&input->model) ||
        (job->settings.mu_moves && be_is_repulsive(&input->model)))
        return BE_CHANNEL_REAL;
    /* A projector has no sectors to stick in. */
    if (input->model.projection > 0)
        return be_heavy_tailed(input) && be_computed_spins(&input->model, &job->settings) == 1
                   ? BE_CHANNEL_COMPLEX
                   : BE_CHANNEL_REAL;
    if (be_computed_spins(&input->model, &job->settings) == 2)
        return input->nwarm > 0 ? BE_CHANNEL_AUTO : BE_CHANNEL_REAL;
    return input->nwarm > 0 && !be_heavy_tailed(input) ? BE_CHANNEL_AUTO : BE_CHANNEL_COMPLEX;
}

be_range be_trial_sweeps(int64_t nwarm)
{
    const int64_t end = be_divide_up(nwarm, 2);
    return (be_range){end / 2, end - end / 2};
}

double be_sector_mean(const be_chain_counters *counters, be_conserved which)
{
    return (double)counters->sectors[which].sum / (double)counters->sweeps;
}

double be_sector_variance(const be_chain_counters *counters, be_conserved which)
{
    const double mean = be_sector_mean(counters, which);
    return (double)counters->sectors[which].squares / (double)counters->sweeps - mean * mean;
}

/* The square root keeps a few lucky sweeps from passing. */
bool be_mixes_freely(const be_job *job, const be_chain_counters *counters)
{
    const double sweeps = (double)counters->sweeps;
    const be_conserved coupled =
        be_is_repulsive(&job->input->model) ? BE_MAGNETISATION : BE_PARTICLES;
    return (double)counters->sectors[coupled].changes > free_share * sweeps + sqrt(sweeps);
}

be_pace be_pace_of(const be_job *job, const be_chain_counters *counters, be_conserved which,
                   int64_t chain_sweeps)
{
    const double sweeps = (double)counters->sweeps;
    const be_sector_counts *counts = &counters->sectors[which];
    if (!be_sector_moves(&job->input->model, &job->settings, which) ||
        (double)counts->changes >= free_share * sweeps)
        return BE_CHANGES_FREELY;
    const double variance = be_sector_variance(counters, which);
    /* The sweeps in which a random walk with these jumps would cross its own width. */
    const double relaxation = 2 * variance * sweeps / (double)counts->squared_jumps;
    if ((double)counts->changes >= fewest_changes && sweeps >= fewest_relaxations * relaxation &&
        (double)chain_sweeps >= fewest_chain_relaxations * relaxation)
        return BE_CHANGES_ENOUGH;
    return variance < one_value ? BE_KEEPS_ONE_VALUE : BE_CHANGES_TOO_SLOWLY;
}
