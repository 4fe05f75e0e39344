/* Makes the timed trials that choice.h asks for. All ranks take part, and reach one answer. */
#ifndef BE_DQMC_RUN_TRIALS_H
#define BE_DQMC_RUN_TRIALS_H

#include "dqmc/run/choice.h"
#include "dqmc/run/job.h"

typedef enum { BE_ANY_DEVICE, BE_ONLY_CPU, BE_ONLY_GPU } be_device_option;

/* What the times of trials depend on. That leaves out the values of U and mu. */
typedef struct {
    int64_t traits[17];
} be_workload;

typedef struct {
    be_setting setting;
    be_choice choice;
    be_workload workload;
    double seconds;     /* that choosing took, with the start of the GPU */
    be_error gpu_fault; /* why a GPU that is there was passed over, or empty */
} be_decision;

/* `walkers` is 0 if they are to be chosen. `schedule` is of the work that is left. Starts the job's
 * GPU if it is tried or chosen. A run that cannot fit into memory gives BE_ERROR_INPUT. `earlier`
 * may be NULL; if it has this run's workload, its trials are not made again. */
be_status be_decide(be_job *job, const be_schedule *schedule, be_device_option option,
                    int64_t walkers, const be_decision *earlier, be_decision *decision,
                    be_error *error);

#endif
