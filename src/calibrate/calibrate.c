#include "calibrate/calibrate.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "backend/plugin.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "base/words.h"
#include "calibrate/survey.h"
#include "policy/trust.h"
#include "store/machine.h"
#include "store/store.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Square products on all threads decide the most, and take the longest to reach their full rate. */
enum { SMALL_UNITS = 1, ONE_THREAD_UNITS = 2, ALL_THREADS_UNITS = 8 };

/* The input takes twice as much. */
static int64_t output_pool_bytes(bool quick)
{
    const int64_t free_bytes = be_host_free_bytes(1);
    int64_t bytes = quick ? 64 * BE_MIB : 512 * BE_MIB;
    while (bytes > free_bytes / 12 && bytes > 4 * BE_MIB)
        bytes /= 2;
    return bytes;
}

static bool make_pools(bool quick, be_pools *pools)
{
    pools->output_bytes = output_pool_bytes(quick);
    pools->input_bytes = 2 * pools->output_bytes;
    pools->input = malloc((size_t)pools->input_bytes);
    pools->output = malloc((size_t)pools->output_bytes);
    if (!pools->input || !pools->output)
        return false;
    /* Two such floats side by side are an ordinary double too. */
    be_fill_random(BE_FLOAT, pools->input, BE_MIB / be_element_bytes(BE_FLOAT), 1);
    for (int64_t done = BE_MIB; done < pools->input_bytes; done += BE_MIB)
        memcpy(pools->input + done, pools->input, BE_MIB);
    memcpy(pools->output, pools->input, (size_t)pools->output_bytes);
    return true;
}

static bool multiply_small(const void *context, const be_gemm_args *call)
{
    be_small_gemm *const *kernels = context;
    kernels[call->type](call);
    return true;
}

static bool multiply_by_blas(const void *context, const be_gemm_args *call)
{
    const be_blas *blas = context;
    be_blas_call(&blas->gemm[call->type], call);
    return true;
}

static bool survey_small(be_survey *survey, be_machine_profile *machine)
{
    be_small_gemm *kernels[BE_TYPE_COUNT];
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        kernels[type] = be_small_kernel(be_best_simd(), type);
    return be_survey_products(survey, "the small kernels",
                              (be_multiplier){.run = multiply_small, .context = kernels},
                              &survey->host, SMALL_UNITS, &machine->small);
}

static bool can_vary_threads(const be_blas *blas)
{
    return blas->info.set_threads && blas->info.get_threads && be_usable_cores() > 1;
}

/* All threads come last, since a BLAS's workers spin on after a call. */
static bool survey_blas(be_survey *survey, const be_blas *blas, be_blas_profile *profile)
{
    be_multiplier multiplier = {.run = multiply_by_blas, .context = blas};
    snprintf(profile->identity, sizeof profile->identity, "%s", blas->info.identity);
    profile->threads = be_usable_cores();
    if (can_vary_threads(blas)) {
        blas->info.set_threads(1);
        if (!be_survey_products(survey, "the BLAS on one thread", multiplier, &survey->host,
                                ONE_THREAD_UNITS, &profile->one_thread))
            return false;
        blas->info.set_threads(profile->threads);
        profile->threads = (int)be_max(1, blas->info.get_threads());
        for (be_type type = 0; type < BE_TYPE_COUNT; type++)
            for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
                profile->all_threads.of[type][shape] = be_guess_threaded(
                    &profile->one_thread.of[type][shape], shape, profile->threads);
    } else if (profile->threads == 1) {
        profile->all_threads = profile->one_thread;
    }
    multiplier.is_threaded = true;
    /* Loading the GPU's kernels may have used up the spare time. */
    survey->spare_seconds = fmax(survey->spare_seconds, 20 * survey->unit_seconds);
    if (!be_survey_products(survey, "the BLAS", multiplier, &survey->host, ALL_THREADS_UNITS,
                            &profile->all_threads))
        return false;
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        be_drop_slow_end(&profile->one_thread.of[type][BE_SQUARE]);
        be_drop_slow_end(&profile->all_threads.of[type][BE_SQUARE]);
    }
    be_survey_grid(survey, "the BLAS", multiplier, profile);
    if (!can_vary_threads(blas))
        profile->one_thread = profile->all_threads;
    /* The scheduler does not see a hypervisor take a core away. */
    survey->has_guessed |= be_drop_outliers(profile);
    return true;
}

static be_status measure(be_survey *survey, const be_blas *blas, be_profile *profile, be_gaps *gaps,
                         be_error *error)
{
    be_machine description;
    be_machine_profile *machine = &profile->machine;
    be_describe_machine(&description);
    be_guess_machine(machine, description.cores);
    snprintf(machine->cpu, sizeof machine->cpu, "%s", description.cpu);

    const double gpu_units = be_backend_may_work(NULL) ? be_gpu_units() : 0;
    survey->units_in_all = gpu_units + be_product_units(SMALL_UNITS);
    if (blas)
        survey->units_in_all += be_product_units(ALL_THREADS_UNITS) +
                                BE_TYPE_COUNT * BE_GRID_UNITS + BE_ROUTINE_UNITS +
                                (can_vary_threads(blas) ? be_product_units(ONE_THREAD_UNITS) : 0);

    be_survey_gpu(survey, &machine->gpu, &gaps->gpu);
    survey->units_done = gpu_units;
    machine->measured = survey_small(survey, machine);
    be_guess_blas(&profile->blas, machine);
    profile->blas.measured = blas && survey_blas(survey, blas, &profile->blas);
    if (profile->blas.measured)
        be_survey_routines(survey, blas, profile);
    machine->usable_cores = be_usable_cores();
    machine->is_provisional = survey->has_guessed || (gpu_units > 0 && !machine->gpu.measured);
    gaps->was_busy = survey->has_guessed;
    if (!machine->measured || (blas && !profile->blas.measured))
        return BE_FAIL(error, BE_ERROR_SYSTEM, "cannot calibrate: the clock does not advance");
    return BE_OK;
}

/* Besides its buffer in the BLAS, a thread has a stack, and may get 64 MiB from malloc. */
static be_status check_address_space(bool quick, be_error *error)
{
    struct rlimit stack = {0};
    getrlimit(RLIMIT_STACK, &stack);
    const int64_t stack_bytes = stack.rlim_cur < 1024 * BE_GIB ? (int64_t)stack.rlim_cur : 0;
    const int64_t needed_bytes =
        512 * BE_MIB + 3 * output_pool_bytes(quick) +
        be_usable_cores() * (BE_BLAS_BUFFER_BYTES + 64 * BE_MIB + stack_bytes);
    const int64_t left_bytes = be_address_space_bytes();
    if (left_bytes >= needed_bytes)
        return BE_OK;
    return BE_FAIL(
        error, BE_ERROR_MEMORY,
        "cannot calibrate: that takes %s of address space, and ulimit -v or -d leaves %s",
        be_say_bytes((double)needed_bytes).text, be_say_bytes((double)left_bytes).text);
}

be_status be_check_calibration(bool quick, be_error *error)
{
    const be_status status = check_address_space(quick, error);
    return status == BE_OK ? be_store_check_room(error) : status;
}

be_status be_calibrate(const be_calibration *calibration, be_profile *profile, be_gaps *gaps,
                       be_error *error)
{
    be_blas blas;
    *gaps = (be_gaps){0};
    be_status status = be_check_calibration(calibration->quick, error);
    if (status != BE_OK)
        return status;
    if (be_load_machine(&profile->machine, error) == BE_ERROR_VERSION)
        return BE_ERROR_VERSION;
    const bool has_blas = be_blas_open(calibration->blas, &blas, &gaps->blas) == BE_OK;
    if (!has_blas && calibration->blas)
        return BE_FAIL(error, BE_ERROR_INPUT, "%s", gaps->blas.message);

    be_survey survey = {.calibration = calibration,
                        .unit_seconds = calibration->quick ? 0.045 : 0.3};
    survey.spare_seconds = 40 * survey.unit_seconds;
    status = make_pools(calibration->quick, &survey.host)
                 ? measure(&survey, has_blas ? &blas : NULL, profile, gaps, error)
                 : BE_FAIL(error, BE_ERROR_MEMORY, "cannot calibrate: out of memory");
    free(survey.host.input);
    free(survey.host.output);
    if (calibration->progress)
        calibration->progress(1, "");

    /* The machine's file comes last, as it is what tells `run` that the work is done. */
    be_error blas_error;
    const be_status blas_status =
        status == BE_OK && has_blas ? be_save_blas(&profile->blas, &blas_error) : BE_OK;
    if (status == BE_OK)
        status = be_save_machine(&profile->machine, error);
    if (status == BE_OK && blas_status != BE_OK)
        return BE_FAIL(error, blas_status, "%s", blas_error.message);
    return status;
}
