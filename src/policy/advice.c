#include "policy/advice.h"

#include "base/numbers.h"

#include <math.h>

be_resources be_measured_resources(const be_profile *profile)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    return (be_resources){.blas_threads = profile->blas.threads,
                          .staging_threads = gpu->measured ? gpu->threads : 0};
}

static double input_bytes(const be_gemm_args *call)
{
    return ((double)call->m + (double)call->n) * (double)call->k *
           (double)be_element_bytes(call->type);
}

static double output_bytes(const be_gemm_args *call)
{
    return (double)call->m * (double)call->n * (double)be_element_bytes(call->type);
}

double be_resident_seconds(const be_gpu_profile *gpu, const be_gemm_args *call)
{
    if (input_bytes(call) + output_bytes(call) > (double)gpu->memory_bytes)
        return INFINITY;
    return be_product_seconds(&gpu->resident, call->type, (double)call->m, (double)call->n,
                              (double)call->k);
}

static double host_seconds(const be_prediction *prediction)
{
    return fmin(prediction->seconds[BE_ROUTE_CPU], prediction->seconds[BE_ROUTE_SMALL]);
}

static be_gemm_args scaled(const be_gemm_args *call, double factor)
{
    return be_gemm_plain(call->type, be_max(1, llround((double)call->m * factor)),
                         be_max(1, llround((double)call->n * factor)),
                         be_max(1, llround((double)call->k * factor)));
}

be_gemm_args be_break_even(const be_profile *profile, const be_gemm_args *call,
                           const be_resources *resources, bool resident)
{
    const double m = (double)call->m;
    const double n = (double)call->n;
    const double k = (double)call->k;
    const double largest = BE_LARGEST_SIDE / sqrt(fmax(m * n, k * fmax(m, n)));
    const double step = 0.98;
    be_gemm_args smallest = be_gemm_plain(call->type, 0, 0, 0);
    for (int steps = 0; largest * pow(step, steps) * fmax(k, fmax(m, n)) >= 1; steps++) {
        const be_gemm_args trial = scaled(call, largest * pow(step, steps));
        const be_prediction prediction = be_predict_gemm(profile, &trial, resources);
        const double seconds = resident ? be_resident_seconds(&profile->machine.gpu, &trial)
                                        : prediction.seconds[BE_ROUTE_GPU];
        if (seconds < host_seconds(&prediction))
            smallest = trial;
        else if (smallest.m > 0)
            break;
    }
    return smallest;
}

double be_fp64_ratio(const be_gpu_profile *gpu)
{
    return be_curve_peak(&gpu->resident.of[BE_FLOAT][BE_SQUARE]) /
           be_curve_peak(&gpu->resident.of[BE_DOUBLE][BE_SQUARE]);
}

static be_limit find_limit(const be_gpu_profile *gpu, const be_question *question,
                           const be_advice *advice)
{
    const be_gemm_args *call = &question->call;
    const double calls = (double)question->calls;
    const double copies = advice->upload_seconds + advice->download_seconds;
    const double round_trip =
        be_staged_seconds(gpu, BE_UP, 1, 1) + be_staged_seconds(gpu, BE_DOWN, 1, 1);
    const double fixed =
        calls * gpu->launch_seconds + (question->resident ? 1 : calls) * round_trip;
    const double ideal =
        calls * be_gemm_flops(call) / be_curve_peak(&gpu->resident.of[call->type][BE_SQUARE]);
    if (isinf(advice->seconds[BE_ROUTE_GPU]))
        return BE_LIMIT_MEMORY;
    if (fixed > 0.5 * advice->seconds[BE_ROUTE_GPU])
        return BE_LIMIT_LATENCY;
    if (copies > advice->compute_seconds)
        return BE_LIMIT_COPIES;
    if (ideal < 0.5 * advice->compute_seconds)
        return BE_LIMIT_UNDERFILL;
    return be_is_double(call->type) && be_fp64_ratio(gpu) > 4 ? BE_LIMIT_CUT_FP64
                                                              : BE_LIMIT_ARITHMETIC;
}

/* How many times `gain` it takes to exceed `cost`. */
static double times_to_repay(double cost, double gain)
{
    return gain > 0 ? floor(cost / gain) + 1 : INFINITY;
}

be_advice be_advise(const be_profile *profile, const be_question *question)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const be_gemm_args *call = &question->call;
    const int threads = question->resources.staging_threads;
    const double calls = (double)question->calls;
    const be_prediction one = be_predict_gemm(profile, call, &question->resources);
    const double resident = threads > 0 ? be_resident_seconds(gpu, call) : INFINITY;
    const bool is_pinned = question->resources.pinned == BE_ALL_PINNED;
    const double up = be_link_seconds(gpu, is_pinned, BE_UP, input_bytes(call), threads);
    const double down = be_link_seconds(gpu, is_pinned, BE_DOWN, output_bytes(call), threads);
    const double host = host_seconds(&one);
    const be_split split = threads > 0 && !question->resident
                               ? be_predict_split(profile, call, &question->resources)
                               : (be_split){.seconds = INFINITY};
    const double with_gpu = fmin(one.seconds[BE_ROUTE_GPU], one.seconds[BE_ROUTE_HYBRID]);

    be_advice advice = {
        .upload_seconds = question->resident ? up : calls * one.upload_seconds,
        .compute_seconds = calls * (question->resident ? resident : one.compute_seconds),
        .download_seconds = question->resident ? down : calls * one.download_seconds,
        .break_even = be_break_even(profile, call, &question->resources, question->resident),
        .reuses = times_to_repay(up + down, host - resident),
        .calls_to_start = question->resident
                              ? times_to_repay(gpu->start_seconds + up + down, host - resident)
                              : times_to_repay(gpu->start_seconds, host - with_gpu),
        .gpu_share = split.gpu_share};
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        advice.seconds[route] = calls * one.seconds[route];
    if (question->resident) {
        advice.seconds[BE_ROUTE_GPU] = up + advice.compute_seconds + down;
        advice.seconds[BE_ROUTE_HYBRID] = INFINITY;
    }
    advice.route = be_fastest_route(advice.seconds);
    /* Also where `run` would not so much as weigh it. */
    advice.seconds[BE_ROUTE_HYBRID] = calls * split.seconds;
    advice.limit = find_limit(gpu, question, &advice);
    return advice;
}
