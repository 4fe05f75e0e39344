#include "dqmc/run/job.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/memory.h"
#include "dqmc/measure/sampler.h"
#include "dqmc/run/address_limit.h"

be_status be_job_create(be_job *job, const be_input *input, const be_ranks *ranks, int threads,
                        be_error *error)
{
    *job = (be_job){.input = input,
                    .schedule = {input->nwarm, input->npass, input->tausk, input->nbin},
                    .settings = {.seed = input->seed,
                                 .global_moves = input->ntry,
                                 .longest_product = input->north,
                                 .interval = input->nwrap,
                                 .adapts = !input->fixwrap,
                                 .error_limit = input->difflim,
                                 .failure_rate = input->errrate,
                                 .mu_moves = input->density > 0,
                                 .unequal_times = input->tdm},
                    .ranks = ranks,
                    .threads = threads};
    be_status status =
        be_measurement_plan_create(&input->model, &input->lattice, input->tdm, &job->plan, error);
    if (status != BE_OK || (status = be_fit_address_limit(job, error)) != BE_OK)
        return status;
    const be_blas *blas = be_system_blas();
    if (blas->info.set_threads)
        blas->info.set_threads(1);
    job->host_bytes = be_host_free_bytes(ranks->place.local_size) / 10 * 9;
    return BE_OK;
}

void be_job_free(be_job *job)
{
    be_processor_close(job->card);
    be_measurement_plan_destroy(job->plan);
    *job = (be_job){0};
}

int64_t be_batch_bytes(const be_job *job, bool on_card, int64_t walkers)
{
    return be_walkers_bytes(&job->input->model, &job->settings, on_card, walkers) +
           be_sampler_bytes(job->plan, walkers);
}

int64_t be_largest_batch(const be_job *job, bool on_card, int64_t bytes, int64_t most)
{
    /* Doubling first, so that no size is asked for that could overflow. */
    int64_t fits = 0;
    int64_t stride = 1;
    for (bool growing = true; stride > 0; stride = growing ? 2 * stride : stride / 2) {
        if (fits + stride <= most && be_batch_bytes(job, on_card, fits + stride) <= bytes)
            fits += stride;
        else
            growing = false;
    }
    return fits;
}

int64_t be_card_bytes(const be_job *job)
{
    return be_processor_card(job->card)->memory_bytes / 8 * 7;
}
