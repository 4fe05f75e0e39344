/* What the sweep's kernels share. */
#ifndef BE_DQMC_KERNELS_CUDA_SWEEP_COMMON_CUH
#define BE_DQMC_KERNELS_CUDA_SWEEP_COMMON_CUH

#include "dqmc/kernels/cuda/sweep_arguments.h"

/* Unrolled in full, so that the arrays it indexes can live in registers. */
#define foreach(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

/* An argument that is indexed or referred to without a copy, where the toolkit and GPU can. */
#if __CUDA_ARCH__ >= 700 && __CUDACC_VER_MAJOR__ >= 12
#define IN_PLACE const __grid_constant__
#else
#define IN_PLACE const
#endif

__device__ inline int block_number(int goes_back)
{
    return goes_back ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
}

/* Keeps the compiler from hoisting everything that depends on `value` out of a loop, which would
 * take more registers than there are. */
__device__ inline int afresh(int value)
{
    asm volatile("" : "+r"(value));
    return value;
}

/* The numbers in a cache line. */
constexpr int LINE = 128 / sizeof(be_number);

__device__ inline void prefetch(const void *address)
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

/* Integers that compare as the absolute values do, with NaN the largest. */
__device__ inline long long size_bits(double value)
{
    return __double_as_longlong(value) & INT64_MAX;
}

/* By halves, since CUDA's own shuffle of a double leaves them in the wrong registers. */
__device__ inline double shuffle(double value, int lane, int width = 32)
{
    const int low = __shfl_sync(~0U, __double2loint(value), lane, width);
    return __hiloint2double(__shfl_sync(~0U, __double2hiint(value), lane, width), low);
}

#ifdef BE_COMPLEX

__device__ inline be_complex reciprocal(be_complex value)
{
    return be_complex(value.re, -value.im) * reciprocal(value.re * value.re + value.im * value.im);
}

__device__ inline long long size_bits(be_complex value)
{
    return max(size_bits(value.re), size_bits(value.im));
}

__device__ inline be_complex shuffle(be_complex value, int lane, int width = 32)
{
    return {shuffle(value.re, lane, width), shuffle(value.im, lane, width)};
}

__device__ inline be_complex fma(be_complex a, be_complex b, be_complex c)
{
    return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

#endif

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
                                             be_number phase)
{
    __shared__ double sums[BE_SWEEP_THREADS / 32];
    __shared__ be_number phases[BE_SWEEP_THREADS / 32];
    for (int distance = 16; distance > 0; distance /= 2) {
        logarithm += __shfl_xor_sync(~0U, logarithm, distance);
        phase *= shuffle(phase, threadIdx.x % 32 ^ distance);
    }
    if (threadIdx.x % 32 == 0) {
        sums[threadIdx.x / 32] = logarithm;
        phases[threadIdx.x / 32] = phase;
    }
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    const auto at = [](const be_block &block) {
        return &BE_AT(be_number, block, blockIdx.x, 0, 0);
    };
    logarithm = be_real(at(first)[0] + at(second)[0]);
    phase = at(first)[1] * at(second)[1];
    for (int i = 0; i < blockDim.x / 32; i++) {
        logarithm += sums[i];
        phase *= phases[i];
    }
    at(result)[0] = logarithm;
    at(result)[1] = phase;
}

#endif
