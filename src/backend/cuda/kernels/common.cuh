/* What the kernels' files share. */
#ifndef BE_BACKEND_CUDA_KERNELS_COMMON_CUH
#define BE_BACKEND_CUDA_KERNELS_COMMON_CUH

#include "backend/cuda/kernels/arguments.h"

constexpr unsigned WHOLE_WARP = 0xffffffff;

/* The entries NAME_float and NAME_double, for the template BODY<real, ...>(arguments). */
#define BE_IN_BOTH_PRECISIONS(name, arguments, most_threads, body, ...)                            \
    extern "C" __global__ void __launch_bounds__(most_threads) name##_float(arguments given)       \
    {                                                                                              \
        body<float, ##__VA_ARGS__>(given);                                                         \
    }                                                                                              \
    extern "C" __global__ void __launch_bounds__(most_threads) name##_double(arguments given)      \
    {                                                                                              \
        body<double, ##__VA_ARGS__>(given);                                                        \
    }

/* Divides *value, and returns the remainder. */
__device__ inline int64_t divide(int64_t *value, be_divisor by)
{
    int64_t quotient = __umul64hi(*value, by.reciprocal);
    int64_t rest = *value - quotient * by.value;
    if (rest >= by.value) {
        quotient++;
        rest -= by.value;
    }
    *value = quotient;
    return rest;
}

/* Over each aligned group of `lanes`, a power of two. The whole warp must call it. */
template <typename real> __device__ inline real sum_over_lanes(real value, int lanes = 32)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

/* Neighbouring elements of a column, moved in one access. */
template <typename real, int width> struct alignas(width * sizeof(real)) pack {
    real values[width];
};

template <typename real, int width>
__device__ inline pack<real, width> &pack_at(const be_block &block, int64_t member, int64_t i,
                                             int64_t j)
{
    return reinterpret_cast<pack<real, width> &>(BE_AT(real, block, member, i, j));
}

#endif
