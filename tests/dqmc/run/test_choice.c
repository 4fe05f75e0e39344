/* The choice of device and walkers, on made-up machines. */
#include "support/test.h"

#include "dqmc/run/choice.h"

#include <math.h>

typedef struct {
    const char *name;
    double cpu_sweep;            /* seconds, on one core */
    double gpu_step, gpu_walker; /* a step's least time, and its time for each of many walkers */
    int64_t threads, real_cores; /* threads beyond the cores gain nothing */
    int64_t gpu_room;            /* in walkers; 0 without a GPU */
} machine;

static const double start_seconds = 0.7;

static const machine machines[] = {{"4x4", 2e-4, 1.5e-3, 4e-6, 16, 16, 16384},
                                   {"8x8", 8e-3, 3e-3, 6e-5, 16, 16, 16384},
                                   {"16x16", 0.3, 0.03, 1e-3, 16, 16, 4000},
                                   {"32x32", 12, 0.2, 0.04, 16, 16, 250},
                                   {"64x64", 700, 3, 2.5, 16, 16, 3},
                                   {"a weak GPU", 0.3, 0.5, 0.2, 16, 16, 100},
                                   {"no GPU", 0.3, 0, 0, 16, 16, 0},
                                   {"hyperthreads", 0.3, 0, 0, 32, 16, 0},
                                   {"two cores", 8e-3, 3e-3, 6e-5, 2, 2, 16384}};

static const be_schedule schedules[] = {
    {1000, 5000, 10, 10}, {200, 100000, 1, 10}, {5000, 1000, 5, 20}, {100, 2000, 2, 10}};

/* `softness` 0 gives a sharp knee, and 1 a sum. */
static double step_seconds(const machine *on, be_setting setting, double softness)
{
    const double walkers = (double)setting.walkers;
    if (setting.kind == BE_ON_CPU)
        return on->cpu_sweep * (double)be_divide_up(setting.walkers, on->real_cores);
    return fmax(on->gpu_step, on->gpu_walker * walkers) +
           softness * fmin(on->gpu_step, on->gpu_walker * walkers);
}

static be_choice choice_on(const machine *on, be_schedule schedule)
{
    return (be_choice){.schedule = schedule,
                       .slices = 80,
                       .ranks = 1,
                       .threads = on->threads,
                       .most_walkers = {on->threads, on->gpu_room},
                       .cpu_sweep_seconds = on->cpu_sweep / 2};
}

/* Returns the time of the trials, the GPU's start and the run. */
static double play(be_choice *choice, const machine *on, double softness, be_setting *setting)
{
    double seconds = 0;
    for (bool is_trial = true; is_trial;) {
        is_trial = be_next_trial(choice, setting);
        assert_true(setting->walkers >= 1 && choice->most_walkers[setting->kind] > 0);
        if (setting->kind == BE_ON_GPU && !choice->gpu_started) {
            choice->gpu_started = true;
            seconds += start_seconds;
        }
        const double step = step_seconds(on, *setting, softness);
        if (is_trial)
            choice->trials[choice->trial_count++] = (be_trial){*setting, step};
        seconds += step * (double)(is_trial ? BE_STEPS_IN_TRIAL
                                            : be_sweeps_due(&choice->schedule, setting->walkers));
    }
    return seconds;
}

static double best_seconds(const machine *on, const be_schedule *schedule, double softness)
{
    double best = INFINITY;
    for (be_setting any = {BE_ON_CPU, 1}; any.kind < BE_PROCESSOR_KINDS; any.kind++)
        for (any.walkers = 1; any.walkers <= (any.kind == BE_ON_GPU ? on->gpu_room : 64);
             any.walkers++)
            best = fmin(best, (any.kind == BE_ON_GPU ? start_seconds : 0) +
                                  step_seconds(on, any, softness) *
                                      (double)be_sweeps_due(schedule, any.walkers));
    return best;
}

/* Where the CPU needs about as long as the GPU takes to start, only the start can tell which wins,
 * and a wrong guess costs that much. */
static void the_whole_time_is_within_a_quarter_of_the_best(void **state)
{
    (void)state;
    for (const machine *on = machines; on < machines + BE_COUNT(machines); on++) {
        for (int i = 0; i < 2 * BE_COUNT(schedules); i++) {
            be_choice choice = choice_on(on, schedules[i / 2]);
            be_setting setting;
            const double seconds = play(&choice, on, i % 2, &setting);
            const double best = best_seconds(on, &choice.schedule, i % 2);
            const bool is_close_call = best > start_seconds && best < 3 * start_seconds;
            if (!(seconds <= (is_close_call ? best + start_seconds + 0.1 : 1.25 * best)))
                fail_msg("%s, schedule %d: %g s with %d walkers after %d trials; the best is %g s",
                         on->name, i / 2, seconds, (int)setting.walkers, choice.trial_count, best);
        }
    }
}

static void a_short_run_leaves_the_gpu_alone(void **state)
{
    (void)state;
    be_choice choice = choice_on(&machines[0], schedules[0]);
    be_setting setting;
    play(&choice, &machines[0], 1, &setting);
    assert_false(choice.gpu_started);
    assert_int_equal(setting.walkers, 16);
}

static void a_slow_cpu_is_not_timed(void **state)
{
    (void)state;
    be_choice choice = choice_on(&machines[4], (be_schedule){10, 40, 1, 4});
    be_setting setting;
    play(&choice, &machines[4], 1, &setting);
    assert_int_equal(setting.kind, BE_ON_GPU);
    for (int i = 0; i < choice.trial_count; i++)
        assert_int_equal(choice.trials[i].setting.kind, BE_ON_GPU);
}

static void what_the_user_has_fixed_is_kept(void **state)
{
    (void)state;
    for (int fixed = 1; fixed < 4; fixed++) {
        be_choice choice = choice_on(&machines[0], schedules[0]);
        be_setting setting;
        choice.walkers = fixed & 1 ? 37 : 0;
        choice.most_walkers[BE_ON_CPU] = fixed & 2 ? 0 : 16;
        play(&choice, &machines[0], 1, &setting);
        assert_true(!choice.walkers || setting.walkers == 37);
        assert_int_equal(setting.kind, fixed & 2 ? BE_ON_GPU : BE_ON_CPU);
        assert_true(fixed != 3 || choice.trial_count == 0);
    }
}

static void every_rank_gets_equally_many_on_its_gpu(void **state)
{
    (void)state;
    be_choice choice = choice_on(&machines[2], schedules[0]);
    be_setting setting;
    choice.ranks = 3;
    play(&choice, &machines[2], 1, &setting);
    assert_int_equal(setting.kind, BE_ON_GPU);
    assert_int_equal(setting.walkers % 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_time_is_within_a_quarter_of_the_best),
        cmocka_unit_test(a_short_run_leaves_the_gpu_alone),
        cmocka_unit_test(a_slow_cpu_is_not_timed),
        cmocka_unit_test(what_the_user_has_fixed_is_kept),
        cmocka_unit_test(every_rank_gets_equally_many_on_its_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
