/* What a run is to do, and what it has to do it with. */
#ifndef BE_DQMC_RUN_JOB_H
#define BE_DQMC_RUN_JOB_H

#include "dqmc/engine/walkers.h"
#include "dqmc/measure/plan.h"
#include "dqmc/model/input.h"
#include "dqmc/run/ranks.h"
#include "dqmc/run/schedule.h"

typedef struct {
    const be_input *input;
    be_measurement_plan *plan;
    be_schedule schedule;
    be_walker_settings settings;
    be_channel channel; /* BE_CHANNEL_AUTO while the real one is on trial */
    const be_ranks *ranks;
    int threads;        /* that this rank may use */
    int64_t host_bytes; /* likewise */
    int sharers;        /* runs that use the GPU at once, with this one */
    be_processor *gpu;  /* NULL until it is started */
} be_job;

/* Borrows the input and the ranks. Holds the system's BLAS to one thread. be_job_free follows in
 * any case. */
be_status be_job_create(be_job *job, const be_input *input, const be_ranks *ranks, int threads,
                        be_error *error);
void be_job_free(be_job *job);

void be_set_blas_threads(int threads);

/* Makes the schedule and the settings those of the input, as it now is. The channel is the one that
 * the input forces, or else the real one. */
void be_job_follow_input(be_job *job);
void be_job_set_channel(be_job *job, be_channel channel);

/* The job's, with few products kept if one walker would not fit otherwise. */
be_walker_settings be_settings_on(const be_job *job, bool on_gpu);

/* For a batch of walkers and its sampler, in the processor's memory. */
int64_t be_batch_bytes(const be_job *job, bool on_gpu, int64_t walkers);

/* The largest batch, up to `most`, that fits into `bytes`. May be 0. */
int64_t be_largest_batch(const be_job *job, bool on_gpu, int64_t bytes, int64_t most);

/* What is left of the GPU's memory after its own needs. */
int64_t be_gpu_bytes(const be_job *job);

#endif
