#include "calibrate/survey.h"

#include "backend/plugin.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "device/pipeline.h"
#include "timing/clock.h"
#include "timing/waiting.h"

#include <math.h>
#include <stdio.h>

enum { SQUARE_UNITS = 2 };

/* A launch takes about 10 us. Processes that share a GPU take turns of a millisecond or more. */
static const double longest_launch_seconds = 500e-6;

double be_gpu_units(void)
{
    return 2 * be_product_units(SQUARE_UNITS) + BE_LINK_COUNT * BE_DIRECTION_COUNT * BE_LINK_UNITS;
}

static bool multiply(const void *context, const be_gemm_args *product)
{
    const be_gpu *gpu = context;
    const be_call call = be_gemm_call(product);
    return gpu->backend->run(gpu->device, &call) == BE_OK &&
           gpu->backend->finish(gpu->device) == BE_OK;
}

typedef struct {
    be_gpu *gpu;
    be_direction direction;
    char *host, *device;
    int threads; /* 0 leaves the copy to the driver */
} route;

static bool move(const void *context, int64_t bytes)
{
    const route *way = context;
    const be_gpu *gpu = way->gpu;
    if (way->threads > 0)
        return be_staged_transfer(way->gpu, way->direction, way->host, way->device, bytes,
                                  way->threads) == BE_OK;
    const int64_t up = way->direction == BE_UP ? bytes : way->direction == BE_DOWN ? 0 : bytes / 2;
    const int64_t down = bytes - up;
    const be_copy upward = {way->device, up, way->host, up, up, 1};
    const be_copy downward = {way->host + up, down, way->device + up, down, down, 1};
    return (up == 0 || gpu->backend->upload(gpu->device, &upward) == BE_OK) &&
           (down == 0 || gpu->backend->download(gpu->device, &downward) == BE_OK) &&
           gpu->backend->finish(gpu->device) == BE_OK;
}

static bool survey_links(be_survey *survey, be_gpu *gpu, const be_pools *pools,
                         be_gpu_profile *profile)
{
    const int threads[BE_LINK_COUNT] = {
        [BE_LINK_STAGED_ALONE] = 1, [BE_LINK_STAGED] = profile->threads};
    for (be_link link = 0; link < BE_LINK_COUNT; link++) {
        const bool is_pinned = link == BE_LINK_PINNED;
        const int64_t most_bytes =
            be_min(pools->output_bytes, is_pinned ? BE_STAGING_BYTES : survey->host.output_bytes);
        for (be_direction direction = 0; direction < BE_DIRECTION_COUNT; direction++) {
            const route way = {gpu, direction, is_pinned ? gpu->staging : survey->host.output,
                               pools->output, threads[link]};
            if (!be_survey_link(survey, move, &way, most_bytes, &profile->link[link][direction]))
                return false;
        }
    }
    return true;
}

/* As large as the host's pools, or as large as the GPU allows. */
static bool make_pools(const be_survey *survey, be_gpu *gpu, be_pools *pools)
{
    *pools = survey->host;
    be_status status = BE_OK;
    while ((status = be_gpu_reserve(gpu, pools->input_bytes + pools->output_bytes, INT64_MAX)) ==
               BE_ERROR_MEMORY &&
           pools->output_bytes > BE_MIB) {
        pools->input_bytes /= 2;
        pools->output_bytes /= 2;
    }
    if (status != BE_OK)
        return false;
    pools->input = gpu->arena;
    pools->output = gpu->arena + pools->input_bytes;
    /* A GPU multiplies zeros faster than it does real data. */
    return be_staged_transfer(gpu, BE_UP, survey->host.input, pools->input, pools->input_bytes,
                              be_staging_threads(be_usable_cores())) == BE_OK;
}

/* False if the GPU is not to be used any more. */
static bool survey_precision(be_survey *survey, be_gpu *gpu, const be_pools *pools,
                             be_precision precision, be_gpu_profile *profile, bool *is_measured)
{
    const be_status status = gpu->backend->set_precision(gpu->device, precision);
    if (status != BE_OK)
        return status == BE_ERROR_UNAVAILABLE;
    *is_measured =
        be_survey_products(survey, precision == BE_PRECISION_TF32 ? "TF32" : "emulated FP64",
                           (be_multiplier){multiply, gpu, .precision = precision}, pools,
                           SQUARE_UNITS, &profile->other);
    return gpu->backend->finish(gpu->device) == BE_OK &&
           gpu->backend->set_precision(gpu->device, BE_PRECISION_NATIVE) == BE_OK;
}

static bool survey_gpu(be_survey *survey, be_gpu *gpu, be_gpu_profile *profile)
{
    be_pools pools;
    snprintf(profile->name, sizeof profile->name, "%s", gpu->info.name);
    profile->memory_bytes = gpu->info.memory_bytes;
    profile->threads = be_staging_threads(be_usable_cores());
    if (!make_pools(survey, gpu, &pools) ||
        !be_survey_products(survey, "the GPU",
                            (be_multiplier){multiply, gpu, .precision = BE_PRECISION_NATIVE},
                            &pools, SQUARE_UNITS, &profile->resident))
        return false;
    profile->launch_seconds = profile->resident.of[BE_FLOAT][BE_SQUARE].points[0].seconds;
    if (profile->launch_seconds > longest_launch_seconds ||
        !survey_links(survey, gpu, &pools, profile))
        return false;
    /* These come last, so that a fault in either loses nothing else. */
    profile->other = profile->resident;
    if (survey_precision(survey, gpu, &pools, BE_PRECISION_TF32, profile, &profile->has_tf32))
        survey_precision(survey, gpu, &pools, BE_PRECISION_EMULATED, profile,
                         &profile->has_emulated);
    return true;
}

be_status be_survey_gpu(be_survey *survey, be_gpu_profile *profile, be_error *error)
{
    static be_gpu gpu;
    const be_backend *backend = NULL;
    const double start = be_now_seconds() - be_thread_waited_seconds();
    be_guess_gpu(profile);
    be_status status = be_backend_load(&backend, error);
    if (status == BE_OK)
        status = be_gpu_open(&gpu, backend, error);
    if (status != BE_OK)
        return status;
    profile->start_seconds = fmax(be_now_seconds() - be_thread_waited_seconds() - start, 1e-6);
    if (backend->enter(gpu.device) == BE_OK) {
        profile->measured = survey_gpu(survey, &gpu, profile);
        backend->leave(gpu.device);
    }
    if (profile->measured)
        return BE_OK;
    const bool is_shared = profile->launch_seconds > longest_launch_seconds;
    be_guess_gpu(profile);
    return BE_FAIL(error, BE_ERROR_DEVICE, "%s",
                   is_shared ? "another process keeps it busy" : backend->fault(gpu.device));
}
