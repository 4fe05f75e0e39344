/* The simulation's measurements. Every sum goes through a fixed tree of shuffles. */
#include "backend/cuda/kernels/common.cuh"
#include "dqmc/kernels/cuda/measure_arguments.h"

#define KERNEL(name)                                                                               \
    extern "C" __global__ void __launch_bounds__(BE_MEASURE_THREADS)                               \
        BE_TYPED(name)(const be_measure_arguments given)

__device__ static be_number sum_number(be_number value, int lanes = 32)
{
    return be_number_of(sum_over_lanes(be_real(value), lanes),
                        BE_PARTS == 2 ? sum_over_lanes(be_imaginary(value), lanes) : 0);
}

/* Threads past the end repeat the last member's work, since a shuffle needs the whole warp. */
struct place {
    int64_t member, task;
    int lane;
    bool writes;
};

__device__ static place find_place(const be_measure_arguments &given)
{
    const int64_t group =
        (int64_t)blockIdx.x * (BE_MEASURE_THREADS / given.lanes) + threadIdx.x / given.lanes;
    const int64_t member = group / given.tasks;
    const int lane = threadIdx.x % given.lanes;
    return {member < given.batch ? member : given.batch - 1, group - member * given.tasks, lane,
            member < given.batch && lane == 0};
}

template <int count>
__device__ static void sum_class(const be_measure_arguments &given, place at, be_number *terms)
{
    be_add_class(terms, given.blocks, at.member, at.task, at.lane, given.lanes,
                 count == BE_PAIR_TERMS);
#pragma unroll
    for (int k = 0; k < count; k++)
        terms[k] = sum_number(terms[k], given.lanes);
}

/* A task is a class. */
KERNEL(measure_classes)
{
    const place at = find_place(given);
    be_number terms[BE_PAIR_TERMS] = {};
    sum_class<BE_EQUAL_TERMS>(given, at, terms);
    if (!at.writes)
        return;
    be_number shares[BE_SHARES] = {};
    be_keep_equal(terms, given.blocks, at.member, at.task, given.alpha, shares);
    for (int k = 0; k < BE_SHARES; k++)
        given.parts[(at.member * BE_SHARES + k) * given.tasks + at.task] = shares[k];
}

__device__ static be_number sum_parts(const be_number *parts, int64_t count, int lane)
{
    be_number sum = 0;
    for (int64_t i = lane; i < count; i += 32)
        sum += parts[i];
    return sum_number(sum);
}

/* A member is one task. */
KERNEL(measure_scalars)
{
    const place at = find_place(given);
    const int64_t classes = given.blocks[BE_EQUAL_STARTS].rows - 1;
    be_number shares[BE_SHARES];
#pragma unroll
    for (int k = 0; k < BE_SHARES; k++)
        shares[k] =
            sum_parts(given.parts + (at.member * BE_SHARES + k) * classes, classes, at.lane);
    if (at.writes)
        be_keep_scalars(shares, given.blocks, at.member, given.alpha);
}

/* A task is a class. */
KERNEL(measure_lagged)
{
    const place at = find_place(given);
    be_number terms[BE_PAIR_TERMS] = {};
    sum_class<BE_PAIR_TERMS>(given, at, terms);
    if (at.writes)
        be_keep_lagged(terms, given.blocks, at.member, at.task, given.slice);
}

/* A task is a term and a column l: the sum over i of (X W)_il (V Y)_il. */
KERNEL(measure_wave_columns)
{
    const place at = find_place(given);
    const be_block &x = given.blocks[BE_BLOCK_GREENS];
    const be_block *tables = given.blocks + BE_WAVES_TABLES;
    const int32_t *__restrict__ sites = static_cast<const int32_t *>(tables[0].elements);
    const double *__restrict__ weights = static_cast<const double *>(tables[1].elements);
    const int n = (int)x.rows;
    const int l = (int)(at.task % n);
    const int32_t *range = &BE_AT(int32_t, tables[2], 0, 0, at.task / n);
    const int first_of_v = range[BE_FIRST_OF_V], end_of_v = range[BE_END_OF_V];
    const int first_of_w = range[BE_FIRST_OF_W], end_of_w = range[BE_END_OF_W];
    const be_number *y = &BE_AT(be_number, given.blocks[BE_BLOCK_GREENS + 1], at.member, 0, l);

    constexpr int ROWS = 4; /* of each thread at a time, for loads in flight */
    be_number sum = 0;
    for (int first = at.lane; first < n; first += 32 * ROWS) {
        be_number left[ROWS] = {}, right[ROWS] = {};
        for (int64_t c = first_of_w; c < end_of_w; c++) {
            const be_number *column = &BE_AT(be_number, x, at.member, 0, sites[l + n * c]);
            const double weight = weights[l + n * c];
#pragma unroll
            for (int k = 0; k < ROWS; k++)
                if (first + 32 * k < n)
                    left[k] += weight * column[first + 32 * k];
        }
        for (int64_t c = first_of_v; c < end_of_v; c++)
#pragma unroll
            for (int k = 0; k < ROWS; k++)
                if (first + 32 * k < n)
                    right[k] += weights[first + 32 * k + n * c] * y[sites[first + 32 * k + n * c]];
#pragma unroll
        for (int k = 0; k < ROWS; k++)
            sum += left[k] * right[k];
    }
    sum = sum_number(sum);
    if (at.writes)
        given.parts[at.member * given.tasks + at.task] = sum;
}

__device__ static void keep_term(const be_measure_arguments &given, place at, be_number value)
{
    if (at.writes)
        BE_AT(double, given.blocks[BE_BLOCK_SUMS], at.member, at.task, 0) +=
            given.alpha * be_real(be_walker_weight(given.blocks, at.member) * value);
}

/* A task is a term, here and below. */
KERNEL(measure_wave_totals)
{
    const place at = find_place(given);
    const int64_t n = given.blocks[BE_BLOCK_GREENS].rows;
    keep_term(given, at,
              sum_parts(given.parts + (at.member * given.tasks + at.task) * n, n, at.lane));
}

KERNEL(measure_traces)
{
    const place at = find_place(given);
    be_number product = 1;
#pragma unroll
    for (int first = BE_BLOCK_GREENS; first < BE_TRACES_TABLES; first += 2)
        product *= sum_number(
            be_sparse_trace(given.blocks, given.blocks + first, at.member, at.task, at.lane, 32));
    keep_term(given, at, product);
}
