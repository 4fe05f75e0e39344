#include "policy/advice.h"

#include "base/numbers.h"
#include "routines/family.h"
#include "routines/typical.h"

#include <math.h>

be_resources be_measured_resources(const be_profile *profile)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    return (be_resources){.blas_threads = profile->blas.threads,
                          .staging_threads = gpu->measured ? gpu->threads : 0};
}

/* To move all that the call reads up, or all that it writes down. */
static double copy_seconds(const be_gpu_profile *gpu, const be_question *question,
                           be_direction direction)
{
    const be_call *call = &question->call;
    double bytes = 0;
    for (int i = 0; i < BE_MOST_OPERANDS; i++)
        bytes += be_operand_bytes(call, i, direction == BE_UP ? call->read[i] : call->written[i]);
    return be_link_seconds(gpu, question->resources.pinned == BE_ALL_PINNED, direction, bytes,
                           question->resources.staging_threads);
}

static double resident_seconds(const be_gpu_profile *gpu, const be_call *call)
{
    return be_call_bytes(call) > (double)gpu->memory_bytes ? INFINITY
                                                           : be_compute_seconds(gpu, call);
}

static double host_seconds(const double seconds[BE_ROUTE_COUNT])
{
    return fmin(fmin(seconds[BE_ROUTE_CPU], seconds[BE_ROUTE_SMALL]), seconds[BE_ROUTE_SUBSTITUTE]);
}

static be_call scaled(const be_call *call, double factor)
{
    be_named_sizes sizes = be_named_sizes_of(call);
    for (int i = 0; i < sizes.count; i++)
        sizes.values[i] = be_clamp(llround((double)sizes.values[i] * factor), 1, INT32_MAX);
    be_call other = *call;
    be_resize_call(&other, sizes.values);
    return other;
}

be_call be_break_even(const be_profile *profile, const be_call *call, const be_resources *resources,
                      bool resident)
{
    double most_elements = 1;
    for (const be_block *block = call->operands; block < call->operands + BE_MOST_OPERANDS; block++)
        most_elements = fmax(most_elements, (double)block->rows * (double)block->columns);
    const double longest = (double)be_max(call->k, be_max(call->m, call->n));
    const double largest = BE_LARGEST_SIDE / sqrt(most_elements);
    const double step = 0.98;
    be_call smallest = {.routine = call->routine, .type = call->type};
    for (int steps = 0; largest * pow(step, steps) * longest >= 1; steps++) {
        const be_call trial = scaled(call, largest * pow(step, steps));
        const be_prediction prediction = be_predict(profile, &trial, resources);
        const double seconds = resident ? resident_seconds(&profile->machine.gpu, &trial)
                                        : prediction.seconds[BE_ROUTE_GPU];
        if (seconds < host_seconds(prediction.seconds))
            smallest = trial;
        else if (smallest.n > 0)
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
    const be_call *call = &question->call;
    const double calls = (double)question->calls;
    const double copies = advice->upload_seconds + advice->download_seconds;
    const double round_trip =
        be_staged_seconds(gpu, BE_UP, 1, 1) + be_staged_seconds(gpu, BE_DOWN, 1, 1);
    const double fixed =
        calls * advice->latency_seconds + (question->resident ? 1 : calls) * round_trip;
    const double best_rate = be_curve_peak(&gpu->resident.of[call->type][BE_SQUARE]) *
                             be_gpu_cost(gpu, call).gpu_efficiency;
    if (isinf(be_gpu_cost(gpu, call).gpu_seconds))
        return BE_LIMIT_SIZE;
    if (isinf(advice->seconds[BE_ROUTE_GPU]))
        return BE_LIMIT_MEMORY;
    if (fixed > 0.5 * advice->seconds[BE_ROUTE_GPU])
        return BE_LIMIT_LATENCY;
    if (copies > advice->compute_seconds)
        return BE_LIMIT_COPIES;
    if (calls * be_call_flops(call) / best_rate < 0.5 * advice->compute_seconds)
        return BE_LIMIT_UNDERFILL;
    return be_is_double(call->type) && be_fp64_ratio(gpu) > 4 ? BE_LIMIT_CUT_FP64
                                                              : BE_LIMIT_ARITHMETIC;
}

/* How many times `gain` it takes to exceed `cost`. */
static double times_to_repay(double cost, double gain)
{
    return gain > 0 ? floor(cost / gain) + 1 : INFINITY;
}

/* The best one, even where `run` would not consider the hybrid route. */
static be_split split_of(const be_profile *profile, const be_question *question)
{
    const be_call *call = &question->call;
    if (call->routine != BE_GEMM || question->resident || question->resources.staging_threads == 0)
        return (be_split){.seconds = INFINITY};
    const be_gemm_args product = be_gemm_plain(call->type, call->m, call->n, call->k);
    return be_predict_split(profile, &product, &question->resources);
}

be_advice be_advise(const be_profile *profile, const be_question *question)
{
    const be_gpu_profile *gpu = &profile->machine.gpu;
    const be_call *call = &question->call;
    const double calls = (double)question->calls;
    const be_prediction one = be_predict(profile, call, &question->resources);
    const double resident =
        question->resources.staging_threads > 0 ? resident_seconds(gpu, call) : INFINITY;
    const double up = copy_seconds(gpu, question, BE_UP);
    const double down = copy_seconds(gpu, question, BE_DOWN);
    const double host = host_seconds(one.seconds);
    const be_split split = split_of(profile, question);
    const double with_gpu = fmin(one.seconds[BE_ROUTE_GPU], one.seconds[BE_ROUTE_HYBRID]);

    be_advice advice = {
        .upload_seconds = question->resident ? up : calls * one.upload_seconds,
        .compute_seconds = calls * (question->resident ? resident : one.compute_seconds),
        .download_seconds = question->resident ? down : calls * one.download_seconds,
        .latency_seconds = (1 + be_gpu_cost(gpu, call).launches) * gpu->launch_seconds,
        .break_even = be_break_even(profile, call, &question->resources, question->resident),
        .reuses = times_to_repay(up + down, host - resident),
        .calls_to_start = question->resident
                              ? times_to_repay(be_start_seconds(gpu) + up + down, host - resident)
                              : times_to_repay(be_start_seconds(gpu), host - with_gpu),
        .gpu_share = split.gpu_share};
    for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
        advice.seconds[route] = calls * one.seconds[route];
    if (question->resident) {
        advice.seconds[BE_ROUTE_GPU] = up + advice.compute_seconds + down;
        advice.seconds[BE_ROUTE_HYBRID] = INFINITY;
    }
    advice.fastest = be_fastest_route(advice.seconds);
    const double gain = host_seconds(advice.seconds) - advice.seconds[advice.fastest];
    advice.route = gain >= be_first_use_seconds(gpu, call->routine, false)
                       ? advice.fastest
                       : be_fastest_on_host(advice.seconds);
    advice.seconds[BE_ROUTE_HYBRID] = calls * split.seconds;
    advice.limit = find_limit(gpu, question, &advice);
    return advice;
}

be_question be_in_float(const be_question *question)
{
    be_question other = *question;
    other.call.type = be_is_complex(question->call.type) ? BE_COMPLEX_FLOAT : BE_FLOAT;
    return other;
}
