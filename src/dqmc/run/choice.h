/* The device and the number of walkers that finish a run soonest. Pure: the caller makes the trials
 * that it asks for, and asks again.
 *
 * More walkers share npass, but each does all of nwarm. So a run takes be_sweeps_due() steps, and a
 * step, which is one sweep of every walker, takes longer with more of them. */
#ifndef BE_DQMC_RUN_CHOICE_H
#define BE_DQMC_RUN_CHOICE_H

#include "dqmc/run/schedule.h"

typedef enum { BE_ON_CPU, BE_ON_GPU, BE_PROCESSOR_KINDS } be_processor_kind;

typedef struct {
    be_processor_kind kind;
    int64_t walkers;
} be_setting;

typedef struct {
    be_setting setting;
    double step_seconds; /* with its share of the measurements; infinite if it cannot run */
} be_trial;

enum { BE_MOST_TRIALS = 24 };

typedef struct {
    be_schedule schedule;
    int64_t walkers; /* if the user has fixed them, or else 0 */
    int64_t slices;
    int64_t ranks;
    int64_t threads;                          /* of all ranks */
    int64_t most_walkers[BE_PROCESSOR_KINDS]; /* that fit at once; 0 rules the processor out */
    double cpu_sweep_seconds;                 /* a hopeful guess, for one walker on one core */
    bool gpu_started;
    int trial_count;
    be_trial trials[BE_MOST_TRIALS];
} be_choice;

/* A trial costs about this many steps. */
enum { BE_STEPS_IN_TRIAL = 3 };

/* True if `setting` is to be tried, and false if it is the choice. At least one processor must be
 * able to run. */
bool be_next_trial(const be_choice *choice, be_setting *setting);

#endif
