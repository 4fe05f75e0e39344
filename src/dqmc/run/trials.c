#include "dqmc/run/trials.h"

#include "backend/plugin.h"
#include "base/words.h"
#include "dqmc/run/worker_pool.h"
#include "timing/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double least_timed_seconds = 2e-3;

/* The kernel launches of one small run take about this share of what the driver can launch. */
static const double share_of_launches = 0.25;

/* At best, a slice of one spin costs as much as one and a half products of order `sites`. */
static double guess_cpu_sweep_seconds(const be_job *job)
{
    const be_hubbard *model = &job->input->model;
    const int64_t n = be_min(model->sites, 128);
    double *elements = calloc((size_t)(2 * n * n), sizeof *elements);
    be_processor *cpu = NULL;
    double seconds = INFINITY;
    if (elements && be_processor_open_cpu(&cpu, NULL) == BE_OK) {
        const be_block factor = be_packed(elements, n, n);
        for (int repeat = 0; repeat < 4; repeat++) {
            const double start = be_now_seconds();
            be_processor_multiply(cpu, BE_DOUBLE, 1, be_packed(elements + n * n, n, n), 1, factor,
                                  factor, 0);
            seconds = fmin(seconds, be_now_seconds() - start);
        }
    }
    be_processor_close(cpu);
    free(elements);
    return 1.5 * be_computed_spins(model, &job->settings) * model->slices *
           pow((double)model->sites / (double)n, 3) * fmin(seconds, 1);
}

static be_status time_round(be_worker_pool *pool, int64_t sweeps, bool is_measured,
                            double *step_seconds, be_error *error)
{
    const int64_t first = pool->state->chain.sweeps;
    const be_schedule schedule = {.nwarm = first, .tausk = is_measured ? 1 : sweeps + 1};
    const double start = be_now_seconds();
    const be_status status =
        be_pool_sweep(pool, &(be_round){.sweeps = sweeps, .schedule = &schedule}, error);
    *step_seconds = (be_now_seconds() - start) / (double)sweeps;
    return status;
}

/* The first sweep also pays for the set-up. A measurement is timed only if it is expensive. */
static be_status time_steps(be_worker_pool *pool, double measured_share, double *step_seconds,
                            be_error *error)
{
    const bool is_dear = pool->job->input->tdm;
    double seconds = 0;
    be_status status = time_round(pool, 1, is_dear, step_seconds, error);
    for (int64_t sweeps = 1, timed = 0; status == BE_OK && timed < 2;) {
        status = time_round(pool, sweeps, false, &seconds, error);
        *step_seconds = fmin(*step_seconds, seconds);
        if (seconds * (double)sweeps < least_timed_seconds)
            sweeps *= 2;
        else
            timed++;
    }
    if (status == BE_OK && is_dear) {
        status = time_round(pool, 1, true, &seconds, error);
        *step_seconds += measured_share * fmax(seconds - *step_seconds, 0);
    }
    return status;
}

/* If the walkers would take turns, only one turn is timed. */
static be_status time_setting(const be_job *job, be_setting setting, double measured_share,
                              double *step_seconds, be_error *error)
{
    const be_pool_shape shape = be_shape_pool(job, setting);
    const int64_t at_once = be_max(shape.workers * shape.batch * job->ranks->place.size, 1);
    const int64_t walkers =
        (int64_t)-be_ranks_most(job->ranks, (double)-be_min(setting.walkers, at_once));
    be_run_state state;
    be_worker_pool pool = {0};
    be_status status = be_state_create(&state, job, walkers, error);
    if (status == BE_OK)
        status = be_pool_create(&pool, job, &state, setting.kind, error);
    if (status == BE_OK && pool.count)
        status = time_steps(&pool, measured_share, step_seconds, error);
    be_pool_free(&pool);
    be_state_free(&state);
    *step_seconds =
        be_ranks_most(job->ranks, *step_seconds) * ((double)setting.walkers / (double)walkers);
    return be_ranks_agree(job->ranks, status, error);
}

/* Halves the walkers until their state leaves half of the host's memory for the sweeps. */
static int64_t fit_to_host(const be_job *job, int64_t walkers)
{
    while (walkers > 1 && be_state_bytes(job, walkers) > (double)job->host_bytes / 2)
        walkers /= 2;
    return walkers;
}

/* A trial has the GPU to itself, but the points of a scan share it. Their step lasts until the
 * driver has launched the kernels of all, and until the GPU has swept the walkers of all. */
static be_status try_setting(const be_job *job, const be_schedule *schedule, be_trial *trial,
                             be_error *error)
{
    const be_setting own = trial->setting;
    const double measured_share = (double)be_measurements_due(schedule, own.walkers) /
                                  (double)be_sweeps_due(schedule, own.walkers);
    be_status status = time_setting(job, own, measured_share, &trial->step_seconds, error);
    if (status != BE_OK || own.kind != BE_ON_GPU || job->sharers == 1)
        return status;
    const int64_t all_walkers = job->sharers * own.walkers;
    const be_setting timed = {BE_ON_GPU, fit_to_host(job, all_walkers)};
    double seconds = 0;
    status = time_setting(job, timed, measured_share, &seconds, error);
    trial->step_seconds = fmax(trial->step_seconds * fmax(job->sharers * share_of_launches, 1),
                               seconds * (double)all_walkers / (double)timed.walkers);
    return status;
}

/* How many walkers are worth having at once, on the rank with the least room. */
static int64_t most_at_once(const be_job *job, const be_choice *choice, be_processor_kind kind)
{
    const int64_t walkers = choice->walkers
                                ? choice->walkers
                                : fit_to_host(job, be_measurements_due(&job->schedule, 1));
    const be_pool_shape shape = be_shape_pool(job, (be_setting){kind, walkers});
    const int64_t on_rank = kind == BE_ON_GPU ? shape.batch : shape.workers;
    return be_min(walkers, (int64_t)-be_ranks_most(job->ranks, (double)-on_rank) * choice->ranks);
}

static be_status refuse_size(const be_job *job, int64_t walkers, bool on_gpu, be_error *error)
{
    const be_hubbard *model = &job->input->model;
    const double state_bytes = be_state_bytes(job, be_max(walkers, 1));
    const double walker_bytes = (double)be_batch_bytes(job, on_gpu, 1);
    if (!on_gpu && walkers > 1 && be_state_bytes(job, 1) + walker_bytes < (double)job->host_bytes)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "the run is too large for memory: %lld walkers need %s, and %s is free; "
                       "take fewer walkers",
                       (long long)walkers, be_say_bytes(state_bytes + walker_bytes).text,
                       be_say_bytes((double)job->host_bytes).text);
    return BE_FAIL(
        error, BE_ERROR_INPUT,
        "the run is too large for %s: %d sites and %d slices need %s with one walker, and %s is "
        "free; take fewer sites or slices%s",
        on_gpu ? "the GPU's memory" : "memory", model->sites, model->slices,
        be_say_bytes(walker_bytes + (on_gpu ? 0 : state_bytes)).text,
        be_say_bytes((double)(on_gpu ? be_gpu_bytes(job) : job->host_bytes)).text,
        job->input->tdm ? ", or fewer bins, or tdm = 0" : "");
}

static be_status start_gpu(be_job *job, be_choice *choice, be_error *error)
{
    if (choice->gpu_started)
        return BE_OK;
    choice->gpu_started = true;
    be_status status = job->gpu ? BE_OK : be_processor_open_gpu(&job->gpu, error);
    if (status != BE_OK)
        be_describe(error, "cannot use the GPU: %s", error->message);
    status = be_ranks_agree(job->ranks, status, error);
    if (status != BE_OK)
        return status;
    choice->most_walkers[BE_ON_GPU] = most_at_once(job, choice, BE_ON_GPU);
    return choice->most_walkers[BE_ON_GPU] ? BE_OK : refuse_size(job, choice->walkers, true, error);
}

static be_status survey(const be_job *job, be_device_option option, be_choice *choice,
                        be_error *error)
{
    be_error reason = {"another rank has none"};
    const bool has_gpu = option != BE_ONLY_CPU && be_backend_may_work(&reason);
    if (be_ranks_most(job->ranks, !has_gpu) == 0)
        choice->most_walkers[BE_ON_GPU] = most_at_once(job, choice, BE_ON_GPU);
    else if (option == BE_ONLY_GPU)
        return BE_FAIL(error, BE_ERROR_UNAVAILABLE, "cannot use the GPU: %s", reason.message);
    if (option != BE_ONLY_GPU)
        choice->most_walkers[BE_ON_CPU] = most_at_once(job, choice, BE_ON_CPU);
    if (!choice->most_walkers[BE_ON_CPU] && !choice->most_walkers[BE_ON_GPU])
        return refuse_size(job, choice->walkers, false, error);
    choice->threads = be_max(choice->most_walkers[BE_ON_CPU], 1);
    choice->cpu_sweep_seconds = be_ranks_most(job->ranks, guess_cpu_sweep_seconds(job));
    return BE_OK;
}

/* Returns whether the choice is made. */
static bool take_step(be_job *job, be_decision *decision, be_status *status, be_error *error)
{
    be_choice *choice = &decision->choice;
    const bool is_trial = be_next_trial(choice, &decision->setting);
    if (decision->setting.kind == BE_ON_GPU && !choice->gpu_started) {
        *status = start_gpu(job, choice, error);
        return false;
    }
    if (!is_trial)
        return true;
    be_trial *trial = &choice->trials[choice->trial_count++];
    *trial = (be_trial){.setting = decision->setting};
    *status = try_setting(job, &choice->schedule, trial, error);
    if (*status != BE_OK)
        trial->step_seconds = INFINITY;
    return false;
}

static be_workload workload_of(const be_job *job, const be_choice *choice)
{
    const be_hubbard *model = &job->input->model;
    const be_walker_settings *settings = &job->settings;
    return (be_workload){{model->sites, model->slices, model->projection,
                          model->particles[BE_SPIN_UP], model->particles[BE_SPIN_DOWN],
                          be_has_complex_hopping(model), be_computed_spins(model, settings),
                          settings->is_complex, settings->global_moves, settings->longest_product,
                          settings->interval, settings->unequal_times, choice->schedule.nwarm,
                          choice->schedule.npass, choice->schedule.tausk, choice->walkers,
                          job->threads}};
}

/* After a fault of the GPU, each run tries it again. */
static void take_over_trials(const be_decision *earlier, be_decision *decision)
{
    if (!earlier || earlier->gpu_fault.message[0] ||
        memcmp(&earlier->workload, &decision->workload, sizeof(be_workload)) != 0)
        return;
    decision->choice.trial_count = earlier->choice.trial_count;
    memcpy(decision->choice.trials, earlier->choice.trials, sizeof earlier->choice.trials);
}

be_status be_decide(be_job *job, const be_schedule *schedule, be_device_option option,
                    int64_t walkers, const be_decision *earlier, be_decision *decision,
                    be_error *error)
{
    const double start = be_now_seconds();
    *decision = (be_decision){.choice = {.schedule = *schedule,
                                         .walkers = walkers,
                                         .slices = job->input->model.slices,
                                         .ranks = job->ranks->place.size}};
    be_choice *choice = &decision->choice;
    decision->workload = workload_of(job, choice);
    take_over_trials(earlier, decision);
    be_status status = survey(job, option, choice, error);
    while (status == BE_OK && !take_step(job, decision, &status, error)) {
        if (status != BE_OK && decision->setting.kind == BE_ON_GPU &&
            choice->most_walkers[BE_ON_CPU]) {
            decision->gpu_fault = *error;
            choice->most_walkers[BE_ON_GPU] = 0;
            status = BE_OK;
        }
    }
    decision->seconds = be_now_seconds() - start;
    return status;
}
