#include "dqmc/run/choice.h"

#include <math.h>

/* These two times cannot be measured without starting the GPU. Both guesses err in the GPU's
 * favour, and they only decide whether the GPU is tried. */
static const double gpu_start_seconds = 0.7;
static const double least_gpu_slice_seconds = 20e-6;

/* Timings are noisy, so a trial must promise this share of the run, and a setting must gain it to
 * displace one that was tried before. */
static const double least_gain = 0.05;
/* The share of the run that may go on a trial whose gain is unknown. */
static const double blind_share = 0.05;
/* A trial has at most this many times the walkers of an earlier one. */
enum { LONGEST_STRIDE = 4 };

typedef struct {
    be_setting setting;
    double seconds; /* of the whole run */
    double step_seconds;
    bool timed;
} forecast;

static forecast forecast_of(const be_choice *choice, be_setting setting, double step_seconds,
                            bool timed)
{
    const double steps = (double)be_sweeps_due(&choice->schedule, setting.walkers);
    return (forecast){setting, steps * step_seconds, step_seconds, timed};
}

/* More walkers than this cannot help: they would take turns, or no walker would measure less
 * often. */
static int64_t most_useful(const be_choice *choice, be_processor_kind kind)
{
    const int64_t most =
        be_min(choice->most_walkers[kind], be_measurements_due(&choice->schedule, 1));
    return kind == BE_ON_CPU ? be_min(most, choice->threads) : most;
}

/* The setting that is taken if no trial is worth its time. */
static be_setting first_setting(const be_choice *choice, be_processor_kind kind)
{
    const int64_t most = most_useful(choice, kind);
    const int64_t walkers = kind == BE_ON_CPU ? most : be_min(choice->ranks, most);
    return (be_setting){kind, choice->walkers ? choice->walkers : walkers};
}

/* The best trial, or a hopeful guess if there has been none. */
static forecast best_on(const be_choice *choice, be_processor_kind kind)
{
    const be_setting first = first_setting(choice, kind);
    if (!choice->most_walkers[kind])
        return (forecast){first, INFINITY, INFINITY, true};
    const double guess = kind == BE_ON_GPU ? (double)choice->slices * least_gpu_slice_seconds
                                           : (double)be_divide_up(first.walkers, choice->threads) *
                                                 choice->cpu_sweep_seconds;
    forecast best = forecast_of(choice, first, guess, false);
    for (const be_trial *trial = choice->trials; trial < choice->trials + choice->trial_count;
         trial++) {
        const forecast tried = forecast_of(choice, trial->setting, trial->step_seconds, true);
        if (trial->setting.kind == kind &&
            (!best.timed || tried.seconds < (1 - least_gain) * best.seconds))
            best = tried;
    }
    return best;
}

/* Bounds on the time of a step with an untried number of walkers. More walkers never make a step
 * shorter, and never make the time for each walker longer. */
typedef struct {
    double shortest, longest;
    bool is_tried, is_near;
} bounds;

static bounds bounds_of(const be_choice *choice, be_setting setting)
{
    bounds step = {.longest = INFINITY};
    for (const be_trial *trial = choice->trials; trial < choice->trials + choice->trial_count;
         trial++) {
        const double ratio = (double)setting.walkers / (double)trial->setting.walkers;
        if (trial->setting.kind != setting.kind || (isinf(trial->step_seconds) && ratio < 1))
            continue;
        step.is_tried |= setting.walkers == trial->setting.walkers;
        step.is_near |= ratio <= LONGEST_STRIDE;
        step.shortest = fmax(step.shortest, trial->step_seconds * fmin(ratio, 1));
        step.longest = fmin(step.longest, trial->step_seconds * fmax(ratio, 1));
    }
    return step;
}

/* The GPU's walkers double from one for each rank, and the CPU's halve from one for each thread.
 * 0 ends the list. */
static int64_t next_candidate(const be_choice *choice, be_setting setting)
{
    const int64_t most = most_useful(choice, setting.kind);
    if (setting.kind == BE_ON_CPU)
        return setting.walkers / 2;
    return setting.walkers < most ? be_min(2 * setting.walkers, most) : 0;
}

/* Looks for the untried number of walkers that could gain most, after the cost of its trial. If
 * that number is far beyond all trials, a nearer number is tried first. */
static bool refine(const be_choice *choice, be_processor_kind kind, double best_seconds,
                   be_setting *next)
{
    double best_gain = least_gain * best_seconds;
    bool found = false;
    be_setting near = {0};
    double trial_seconds = INFINITY;
    for (be_setting setting = first_setting(choice, kind); setting.walkers > 0;
         setting.walkers = next_candidate(choice, setting)) {
        const bounds step = bounds_of(choice, setting);
        if (step.is_near) {
            near = setting;
            trial_seconds = step.is_tried ? (double)INFINITY : BE_STEPS_IN_TRIAL * step.longest;
        }
        const double gain = best_seconds - trial_seconds -
                            forecast_of(choice, setting, step.shortest, false).seconds;
        if (gain > best_gain) {
            best_gain = gain;
            *next = near;
            found = true;
        }
    }
    return found;
}

/* A GPU that has lost so far may still win with more walkers, if its steps get no longer. */
static double least_gpu_seconds(const be_choice *choice, const forecast *guess)
{
    const be_setting widest = {BE_ON_GPU,
                               choice->walkers ? choice->walkers : most_useful(choice, BE_ON_GPU)};
    return forecast_of(choice, widest, guess->step_seconds, false).seconds;
}

/* The GPU's start-up time is wasted if the GPU then loses, so the possible gain must be at least as
 * large. */
static bool repays_start(const be_choice *choice, const forecast *cpu, const forecast *gpu)
{
    const double start_seconds = choice->gpu_started ? 0 : gpu_start_seconds;
    return !gpu->timed && cpu->seconds - least_gpu_seconds(choice, gpu) > 2 * start_seconds;
}

static bool is_affordable(const forecast *untried, double run_seconds)
{
    return !untried->timed &&
           BE_STEPS_IN_TRIAL * untried->step_seconds <= blind_share * run_seconds;
}

static bool choose_trial(const be_choice *choice, const forecast *cpu, const forecast *gpu,
                         be_setting *next)
{
    const bool rivals = choice->most_walkers[BE_ON_CPU] && choice->most_walkers[BE_ON_GPU];
    if (choice->trial_count == BE_MOST_TRIALS || (!rivals && choice->walkers))
        return false;
    /* The GPU comes first if even a hopeful guess at the CPU is slow. */
    *next = gpu->setting;
    if (repays_start(choice, cpu, gpu))
        return true;
    const double gpu_seconds = gpu->timed ? gpu->seconds : (double)INFINITY;
    const double best_seconds = fmin(cpu->seconds, gpu_seconds);
    if (!choice->walkers && refine(choice, BE_ON_GPU, best_seconds, next))
        return true;
    /* On its own, the CPU has little to gain from trials: only a long run gets them. */
    *next = cpu->setting;
    const bool long_run = cpu->seconds > gpu_start_seconds;
    if (cpu->seconds < gpu_seconds && (rivals || long_run) && is_affordable(cpu, best_seconds))
        return true;
    return !choice->walkers && long_run && refine(choice, BE_ON_CPU, best_seconds, next);
}

bool be_next_trial(const be_choice *choice, be_setting *setting)
{
    const forecast cpu = best_on(choice, BE_ON_CPU);
    const forecast gpu = best_on(choice, BE_ON_GPU);
    if (choose_trial(choice, &cpu, &gpu, setting))
        return true;
    const bool gpu_wins = isinf(cpu.seconds) || (gpu.timed && gpu.seconds < cpu.seconds);
    *setting = gpu_wins ? gpu.setting : cpu.setting;
    return false;
}
