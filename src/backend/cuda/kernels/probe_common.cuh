/* The arithmetic that the kernels of the checks share. */
#ifndef BE_BACKEND_CUDA_KERNELS_PROBE_COMMON_CUH
#define BE_BACKEND_CUDA_KERNELS_PROBE_COMMON_CUH

#include "backend/cuda/kernels/common.cuh"
#include "backend/cuda/kernels/probe_arguments.h"

#include <math.h>

using complex_float = pack<float, 2>;
using complex_double = pack<double, 2>;

struct alignas(16) complex {
    double re, im;
};

__device__ inline double widen(double a)
{
    return a;
}

template <typename real> __device__ inline complex widen(pack<real, 2> a)
{
    return {a.values[0], a.values[1]};
}

/* double or complex */
template <typename stored> using wide = decltype(widen(stored{}));

__device__ inline complex operator+(complex a, complex b)
{
    return {a.re + b.re, a.im + b.im};
}

__device__ inline complex operator-(complex a, complex b)
{
    return {a.re - b.re, a.im - b.im};
}

__device__ inline complex operator*(double a, complex b)
{
    return {a * b.re, a * b.im};
}

__device__ inline complex operator*(complex a, complex b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* With its imaginary part multiplied by `factor`: -1 conjugates it. */
__device__ inline double with_imaginary_times(double a, double)
{
    return a;
}

__device__ inline complex with_imaginary_times(complex a, double factor)
{
    return {a.re, factor == 0 ? 0 : factor * a.im};
}

__device__ inline double size_of(double a)
{
    return fabs(a);
}

__device__ inline double size_of(complex a)
{
    return fabs(a.re) + fabs(a.im);
}

__device__ inline double square_of(double a)
{
    return a * a;
}

__device__ inline double square_of(complex a)
{
    return a.re * a.re + a.im * a.im;
}

__device__ inline double from_lane(double a, int lane)
{
    return __shfl_sync(WHOLE_WARP, a, lane);
}

__device__ inline complex from_lane(complex a, int lane)
{
    return {from_lane(a.re, lane), from_lane(a.im, lane)};
}

/* A probe's rows are neighbours. */
__device__ inline double &part_of(const be_block &probe, int64_t i, int column)
{
    return static_cast<double *>(probe.elements)[i + column * probe.column_step];
}

__device__ inline complex value_of(const be_block &probe, int64_t i)
{
    return {part_of(probe, i, BE_PROBE_REAL), part_of(probe, i, BE_PROBE_IMAGINARY)};
}

__device__ inline void set(const be_block &probe, int64_t i, complex value)
{
    part_of(probe, i, BE_PROBE_REAL) = value.re;
    part_of(probe, i, BE_PROBE_IMAGINARY) = value.im;
}

/* Without the second bound the compiler saves registers by issuing one load at a time. */
#define ENTRY(name, arguments, threads, ...)                                                       \
    extern "C" __global__ void __launch_bounds__(threads, 1) name(arguments given)                 \
    {                                                                                              \
        __VA_ARGS__(given);                                                                        \
    }

#endif
