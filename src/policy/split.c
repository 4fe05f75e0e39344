#include "policy/split.h"

#include "base/numbers.h"

#include <math.h>

/* Both sides need all of the matrix that the axis does not cross, so the longest is divided.
 * Columns are preferred, as they are contiguous, and k costs an extra pass over C. */
be_axis be_split_axis(const be_gemm_args *call)
{
    if (call->k / 4 >= be_max(call->m, call->n))
        return BE_ALONG_K;
    return call->m / 2 >= call->n ? BE_ALONG_M : BE_ALONG_N;
}

int64_t be_split_length(const be_gemm_args *call)
{
    const int64_t sizes[] = {call->m, call->n, call->k};
    return sizes[be_split_axis(call)];
}

be_gemm_args be_split_part(const be_gemm_args *call, be_range range)
{
    be_range ranges[] = {{0, call->m}, {0, call->n}, {0, call->k}};
    ranges[be_split_axis(call)] = range;
    return be_gemm_part(call, ranges[BE_ALONG_M], ranges[BE_ALONG_N], ranges[BE_ALONG_K]);
}

be_gemm_args be_split_shape(const be_gemm_args *call, int64_t length)
{
    be_gemm_args shape = *call;
    int64_t *const sizes[] = {&shape.m, &shape.n, &shape.k};
    *sizes[be_split_axis(call)] = length;
    return shape;
}

/* Kernels like multiples of 16, but a short side needs finer steps. */
static int64_t grain_of(int64_t length)
{
    return INT64_C(1) << be_log2((uint64_t)be_clamp(length / 32, 1, 16));
}

int64_t be_split_morsel(int64_t length)
{
    return be_round_up(be_divide_up(length, 32), grain_of(length));
}

static int64_t in_grains(double amount, int64_t grain)
{
    return be_max(1, llround(amount / (double)grain)) * grain;
}

/* A short first round finds a wrong share out cheaply, and a short last one evens the finish. */
be_round be_deal_round(const be_split *split, int index, int64_t length, int64_t left)
{
    static const double parts_of_rest[BE_MOST_ROUNDS][BE_MOST_ROUNDS] = {
        {1}, {0.6, 1}, {0.25, 0.75, 1}, {0.1, 0.55, 0.75, 1}};
    const int64_t grain = grain_of(length);
    const int64_t wanted = in_grains(parts_of_rest[split->rounds - 1][index] * (double)left, grain);
    const int64_t both =
        index == split->rounds - 1 || wanted + 2 * grain > left ? left : be_max(wanted, 2 * grain);
    const int64_t cpu = be_min(in_grains((1 - split->gpu_share) * (double)both, grain),
                               both - be_min(grain, be_divide_up(both, 2)));
    return (be_round){cpu, both - cpu};
}

static double odds_of(double share)
{
    const double least = 0.005;
    const double held = fmin(fmax(share, least), 1 - least);
    return held / (1 - held);
}

double be_scale_odds(double share, double factor)
{
    const double odds = odds_of(1 - 1 / (1 + odds_of(share) * factor));
    return odds / (1 + odds);
}

double be_odds_ratio(double from, double to)
{
    return odds_of(to) / odds_of(from);
}

double be_approach_share(double used, double even)
{
    const double longest_step = 1.4;
    const double step = sqrt(be_odds_ratio(used, even));
    return be_scale_odds(used, fmin(fmax(step, 1 / longest_step), longest_step));
}
