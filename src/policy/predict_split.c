/* The hybrid route's prediction. Staging takes the BLAS's cores for as long as it lasts, so only
 * the time in which the GPU needs no help is shared. */
#include "policy/predict.h"

#include "base/numbers.h"

#include <math.h>

typedef struct {
    const be_profile *profile;
    const be_gemm_args *call;
    be_resources resources;
} question;

typedef struct {
    double cpu, attended, unattended;
} round_times;

/* For a round that takes `part` of the product. */
static round_times time_round(const question *asked, double part, double gpu_share)
{
    const double length = part * (double)be_split_length(asked->call);
    const be_gemm_args here =
        be_split_shape(asked->call, be_max(1, llround((1 - gpu_share) * length)));
    const be_gemm_args there = be_split_shape(asked->call, be_max(1, llround(gpu_share * length)));
    be_prediction gpu = {.attended_seconds = INFINITY};
    be_predict_gpu(&asked->profile->machine.gpu, &there, &asked->resources, &gpu);
    return (round_times){
        be_blas_seconds(&asked->profile->blas, &here, asked->resources.blas_threads),
        gpu.attended_seconds, gpu.unattended_seconds};
}

static double seconds_of(round_times times)
{
    return times.attended + fmax(times.cpu, times.unattended);
}

/* As many as cost about 3% of the time. */
static int affordable_rounds(double seconds, double seconds_per_round)
{
    const double ratio = seconds / seconds_per_round;
    return 1 + (ratio > 40) + (ratio > 120) + (ratio > 400);
}

be_split be_predict_split(const be_profile *profile, const be_gemm_args *call,
                          const be_resources *resources)
{
    question asked = {profile, call, *resources};
    if (be_split_axis(call) == BE_ALONG_K)
        asked.resources.pinned &= ~(unsigned)BE_PINNED_C;
    be_split split = {0.5, 1, INFINITY};
    round_times times = time_round(&asked, 1, split.gpu_share);
    if (isinf(times.attended))
        return split;
    /* Were each side's time proportional to its share, one step would balance them. */
    for (int step = 0; step < 6 && fabs(times.cpu - times.unattended) > 0.02 * times.cpu; step++) {
        split.gpu_share = be_scale_odds(split.gpu_share, times.cpu / times.unattended);
        times = time_round(&asked, 1, split.gpu_share);
    }
    const double whole = seconds_of(times);
    const double per_round = fmax(2 * seconds_of(time_round(&asked, 0.5, split.gpu_share)) - whole,
                                  2 * profile->machine.gpu.launch_seconds);
    split.rounds = affordable_rounds(whole, per_round);
    split.seconds = whole + (split.rounds - 1) * per_round;
    return split;
}
