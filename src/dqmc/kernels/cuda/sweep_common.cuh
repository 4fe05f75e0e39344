/* What the sweep's kernels share. */
#ifndef BE_DQMC_KERNELS_CUDA_SWEEP_COMMON_CUH
#define BE_DQMC_KERNELS_CUDA_SWEEP_COMMON_CUH

#include "dqmc/kernels/cuda/sweep_arguments.h"

/* Unrolled in full, so that the arrays it indexes can live in registers. */
#define foreach(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* An argument that is indexed or referred to without a copy, where the toolkit and card can. */
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ >= 12
#define IN_PLACE const __grid_constant__
#else
#define IN_PLACE const
#endif

__device__ inline int block_number(int goes_back)
{
    return goes_back ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

/* Keeps the compiler from working out all that follows from `value` ahead of a loop, which would
 * take more registers than there are. */
__device__ inline int afresh(int value)
{
    asm volatile("" : "+r"(value));
    return value;
}

__device__ inline void prefetch(const double *address)
{
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

__device__ inline unsigned warp_maximum(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(~0U, value);
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(~0U, value, distance));
    return value;
#endif
}

/* Right to the last place or so, and without a branch. Zero gives NaN or an infinity. */
__device__ inline double reciprocal(double value)
{
#if __CUDA_ARCH__ >= 800
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
    const double miss = fma(-value, guess, 1.0);
    return fma(guess, fma(miss, miss, miss), guess);
#else
    return 1 / value;
#endif
}

/* Sizes order as these do, with NaN on top. */
__device__ inline long long size_bits(double value)
{
    return __double_as_longlong(value) & INT64_MAX;
}

/* By whole warps. */
__device__ inline void raise_error(const be_block &error, int member, long long bits)
{
    for (int distance = 16; distance > 0; distance /= 2)
        bits = max(bits, __shfl_xor_sync(~0U, bits, distance));
    if (threadIdx.x % 32 == 0 && error.rows > 0)
        atomicMax(&BE_AT(long long, error, member, 0, 0), bits);
}

/* By a whole block, for its member: the product of two determinants and each thread's factor. */
__device__ inline void multiply_determinants(const be_block &result, const be_block &first,
                                             const be_block &second, double logarithm,
                                             bool is_negative)
{
    __shared__ double sums[BE_SWEEP_THREADS / 32];
    for (int distance = 16; distance > 0; distance /= 2)
        logarithm += __shfl_xor_sync(~0U, logarithm, distance);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = logarithm;
    const int negatives = __syncthreads_count(is_negative);
    if (threadIdx.x > 0)
        return;
    const auto at = [](const be_block &block) { return &BE_AT(double, block, blockIdx.x, 0, 0); };
    double size = at(first)[0] + at(second)[0];
    for (int i = 0; i < blockDim.x / 32; i++)
        size += sums[i];
    at(result)[1] = at(first)[1] * at(second)[1] * (negatives % 2 ? -1 : 1);
    at(result)[0] = size;
}

#endif
