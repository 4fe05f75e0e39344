/* The kernels that memory bounds. A thread takes 16 bytes of a column where their alignment allows,
 * and one element otherwise. */
#include "backend/cuda/kernels/common.cuh"
#include "routines/order.h"

#include <math.h>

struct place {
    int64_t member, row, column;
    bool exists;
};

__device__ inline place locate(const be_element_arguments &given, int width)
{
    place here;
    here.member = blockIdx.x * int64_t{BE_ELEMENT_THREADS} + threadIdx.x;
    here.exists = here.member < given.threads;
    here.row = divide(&here.member, given.per_column) * width;
    here.column = divide(&here.member, given.columns);
    return here;
}

template <typename real>
__device__ inline real evaluate(int formula, real x, real y, real z, real alpha, real beta)
{
    switch (formula) {
    case BE_FILL:
        return alpha;
    case BE_SCALE:
        return alpha * x;
    case BE_ADD:
        return alpha * x + beta * y;
    case BE_TIMES:
        return alpha * x * y;
    case BE_OVER:
        return x / y;
    case BE_TIMES_PLUS:
        return alpha * x * y + beta * z;
    case BE_TIMES_OVER:
        return x * y / z;
    case BE_TANH:
        return tanh(x);
    default:
        return 1 / (1 + exp(-x));
    }
}

template <typename real, int bytes> __device__ inline void map(const be_element_arguments &given)
{
    constexpr int width = bytes ? bytes / sizeof(real) : 1;
    const place here = locate(given, width);
    if (!here.exists)
        return;
    pack<real, width> inputs[3] = {};
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const be_block &block = given.blocks[1 + k];
        if (k >= BE_INPUTS_OF(given.formula))
            continue;
        if (block.row_step != 0) {
            inputs[k] = pack_at<real, width>(block, here.member, here.row, here.column);
            continue;
        }
        const real repeated = BE_AT(real, block, here.member, 0, here.column);
        for (real &value : inputs[k].values)
            value = repeated;
    }
    pack<real, width> result;
#pragma unroll
    for (int i = 0; i < width; i++)
        result.values[i] = evaluate<real>(given.formula, inputs[0].values[i], inputs[1].values[i],
                                          inputs[2].values[i], given.alpha, given.beta);
    pack_at<real, width>(given.blocks[0], here.member, here.row, here.column) = result;
}

BE_IN_BOTH_PRECISIONS(map, be_element_arguments, BE_ELEMENT_THREADS, map, 0)
BE_IN_BOTH_PRECISIONS(map_wide, be_element_arguments, BE_ELEMENT_THREADS, map, BE_PACK_BYTES)

/* The threads of a column are lanes of one warp. */
template <int width> __device__ inline void scale_columns(const be_element_arguments &given)
{
    constexpr int in_flight = 4;
    const place here = locate(given, width);
    const be_block &a = given.blocks[0];
    const int lanes = given.per_column.value;
    double sum = 0;
    if (here.exists) {
        const double factor = BE_AT(double, given.blocks[2], here.member, here.column, 0);
        const int step = lanes * width;
        for (int64_t first = here.row; first < a.rows; first += in_flight * step) {
            pack<double, width> packs[in_flight];
#pragma unroll
            for (int k = 0; k < in_flight; k++)
                if (first + k * step < a.rows)
                    packs[k] =
                        pack_at<double, width>(a, here.member, first + k * step, here.column);
#pragma unroll
            for (int k = 0; k < in_flight; k++)
                if (first + k * step < a.rows) {
                    for (double &value : packs[k].values) {
                        value *= factor;
                        sum += value * value;
                    }
                    pack_at<double, width>(a, here.member, first + k * step, here.column) =
                        packs[k];
                }
        }
    }
    sum = sum_over_lanes(sum, lanes);
    if (here.exists && here.row == 0)
        BE_AT(double, given.blocks[1], here.member, here.column, 0) = sum;
}

template <int width> __device__ inline void permute_columns(const be_element_arguments &given)
{
    const place here = locate(given, width);
    if (!here.exists)
        return;
    const int64_t source = BE_AT(int32_t, given.blocks[2], here.member, here.column, 0);
    pack<double, width> moved;
    for (double &value : moved.values)
        value = NAN;
    if (source >= 0 && source < given.blocks[1].columns)
        moved = pack_at<double, width>(given.blocks[1], here.member, here.row, source);
    pack_at<double, width>(given.blocks[0], here.member, here.row, here.column) = moved;
}

/* Half of the columns' length is only written. So a thread takes a place in the upper left and its
 * mirror image in the lower right, and always has a load in flight. */
template <int width> __device__ inline void divide_permute(const be_element_arguments &given)
{
    const place here = locate(given, width);
    if (!here.exists)
        return;
    const be_block &t = given.blocks[0];
    const int64_t rows[2] = {here.row, t.rows - width - here.row};
    const int64_t columns[2] = {here.column, t.columns - 1 - here.column};
    int64_t targets[2];
    pack<double, width> results[2] = {};
    double divisors[2][width];
#pragma unroll
    for (int k = 0; k < 2; k++) {
        targets[k] = BE_AT(int32_t, given.blocks[3], here.member, columns[k], 0);
        if (rows[k] > columns[k])
            continue;
        results[k] = pack_at<double, width>(given.blocks[1], here.member, rows[k], columns[k]);
#pragma unroll
        for (int i = 0; i < width; i++)
            divisors[k][i] = BE_AT(double, given.blocks[2], here.member, rows[k] + i, 0);
    }
#pragma unroll
    for (int k = 0; k < 2; k++) {
#pragma unroll
        for (int i = 0; i < width; i++)
            results[k].values[i] =
                rows[k] + i <= columns[k] ? results[k].values[i] / divisors[k][i] : 0;
        if (targets[k] >= 0 && targets[k] < t.columns && (k == 0 || columns[1] != columns[0]))
            pack_at<double, width>(t, here.member, rows[k], targets[k]) = results[k];
    }
}

#define IN_BOTH_WIDTHS(name)                                                                       \
    extern "C" __global__ void __launch_bounds__(BE_ELEMENT_THREADS)                               \
        name##_double(be_element_arguments given)                                                  \
    {                                                                                              \
        name<1>(given);                                                                            \
    }                                                                                              \
    extern "C" __global__ void __launch_bounds__(BE_ELEMENT_THREADS)                               \
        name##_wide_double(be_element_arguments given)                                             \
    {                                                                                              \
        name<BE_PACK_BYTES / sizeof(double)>(given);                                               \
    }

IN_BOTH_WIDTHS(scale_columns)
IN_BOTH_WIDTHS(permute_columns)
IN_BOTH_WIDTHS(divide_permute)

/* Each thread counts the values that come before its own. */
extern "C" __global__ void __launch_bounds__(BE_ELEMENT_THREADS) sort(be_member_arguments given)
{
    __shared__ int64_t keys[BE_ELEMENT_THREADS];
    const be_block &values = given.blocks[1];
    const int64_t member = blockIdx.x / given.parts;
    const int count = values.rows;
    const int own = blockIdx.x % given.parts * blockDim.x + threadIdx.x;
    const int64_t key = be_sort_key(BE_AT(double, values, member, min(own, count - 1), 0));
    int rank = 0;
    for (int first = 0; first < count; first += blockDim.x) {
        const int length = min((int)blockDim.x, count - first);
        if (threadIdx.x < length)
            keys[threadIdx.x] = be_sort_key(BE_AT(double, values, member, first + threadIdx.x, 0));
        __syncthreads();
        for (int i = 0; i < length; i++)
            rank += keys[i] > key || (keys[i] == key && first + i > own);
        __syncthreads();
    }
    if (own < count)
        BE_AT(int32_t, given.blocks[0], member, rank, 0) = own;
}
