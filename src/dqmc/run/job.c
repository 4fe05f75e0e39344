#include "dqmc/run/job.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/memory.h"
#include "dqmc/measure/sampler.h"
#include "dqmc/run/address_limit.h"
#include "dqmc/run/state.h"

void be_job_set_channel(be_job *job, be_channel channel)
{
    job->channel = channel;
    job->settings.is_complex = channel == BE_CHANNEL_COMPLEX;
}

void be_job_follow_input(be_job *job)
{
    const be_input *input = job->input;
    double shift = 0;
    const bool needs_no_tuning = input->density == 1 && be_find_half_filling(&input->model, &shift);
    job->schedule = (be_schedule){input->nwarm, input->npass, input->tausk, input->nbin};
    job->settings = (be_walker_settings){.seed = input->seed,
                                         .has_bridge_link = true,
                                         .global_moves = input->ntry,
                                         .longest_product = input->north,
                                         .interval = input->nwrap,
                                         .adapts = !input->fixwrap,
                                         .error_limit = input->difflim,
                                         .failure_rate = input->errrate,
                                         .mu_shift = needs_no_tuning ? shift : 0,
                                         .mu_moves = input->density > 0 && !needs_no_tuning,
                                         .unequal_times = input->tdm};
    be_job_set_channel(job,
                       input->channel == BE_CHANNEL_COMPLEX ? BE_CHANNEL_COMPLEX : BE_CHANNEL_REAL);
}

void be_set_blas_threads(int threads)
{
    const be_blas *blas = be_system_blas();
    if (blas->info.set_threads)
        blas->info.set_threads(threads);
}

be_status be_job_create(be_job *job, const be_input *input, const be_ranks *ranks, int threads,
                        be_error *error)
{
    *job = (be_job){
        .input = input, .ranks = ranks, .threads = threads, .host_bytes = INT64_MAX, .sharers = 1};
    be_job_follow_input(job);
    be_status status =
        be_measurement_plan_create(&input->model, &input->lattice, input->tdm, &job->plan, error);
    if (status != BE_OK || (status = be_fit_address_limit(job, error)) != BE_OK)
        return status;
    be_set_blas_threads(1);
    job->host_bytes = be_host_free_bytes(ranks->place.local_size) / 10 * 9;
    return BE_OK;
}

void be_job_free(be_job *job)
{
    be_processor_close(job->gpu);
    be_measurement_plan_destroy(job->plan);
    *job = (be_job){0};
}

static int64_t batch_bytes(const be_job *job, const be_walker_settings *settings, bool on_gpu,
                           int64_t walkers)
{
    return be_walkers_bytes(&job->input->model, settings, on_gpu, walkers) +
           be_sampler_bytes(job->plan, settings->is_complex, walkers);
}

be_walker_settings be_settings_on(const be_job *job, bool on_gpu)
{
    be_walker_settings settings = job->settings;
    const double room =
        on_gpu ? (double)be_gpu_bytes(job) : (double)job->host_bytes - be_state_bytes(job, 1);
    settings.keeps_few_products = (double)batch_bytes(job, &settings, on_gpu, 1) > room;
    return settings;
}

int64_t be_batch_bytes(const be_job *job, bool on_gpu, int64_t walkers)
{
    const be_walker_settings settings = be_settings_on(job, on_gpu);
    return batch_bytes(job, &settings, on_gpu, walkers);
}

int64_t be_largest_batch(const be_job *job, bool on_gpu, int64_t bytes, int64_t most)
{
    /* Doubling first, so that no size is asked for that could overflow. */
    const be_walker_settings settings = be_settings_on(job, on_gpu);
    int64_t fits = 0;
    int64_t stride = 1;
    for (bool growing = true; stride > 0; stride = growing ? 2 * stride : stride / 2) {
        if (fits + stride <= most && batch_bytes(job, &settings, on_gpu, fits + stride) <= bytes)
            fits += stride;
        else
            growing = false;
    }
    return fits;
}

int64_t be_gpu_bytes(const be_job *job)
{
    return be_processor_gpu(job->gpu)->memory_bytes / 8 * 7 / job->sharers;
}
