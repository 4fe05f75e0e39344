/* A warp's small matrix products in double precision, by the tensor cores where there are any.
 *
 * Lane 4 g + t holds entries (g, 2t) and (g, 2t + 1) of each 8 x 8 piece. Since the order of a sum
 * is free, a result in that layout serves as an operand again without any shuffle. */
#ifndef BE_DQMC_KERNELS_CUDA_SWEEP_MMA_CUH
#define BE_DQMC_KERNELS_CUDA_SWEEP_MMA_CUH

#include "dqmc/kernels/cuda/sweep_common.cuh"

#if __CUDA_ARCH__ >= 800

__device__ inline double2 plus_product(double2 c, double2 a, double2 b)
{
    for (int half = 0; half < 2; half++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c.x), "+d"(c.y)
            : "d"(half ? a.y : a.x), "d"(half ? b.y : b.x));
    return c;
}

#else

static __device__ __noinline__ double2 plus_product(double2 c, double2 a, double2 b)
{
    const int lane = threadIdx.x % 32;
    for (int k = 0; k < 8; k++) {
        const double own = __shfl_sync(~0U, k % 2 ? a.y : a.x, k / 2, 4);
        c.x += own * __shfl_sync(~0U, k % 2 ? b.y : b.x, lane % 4 * 8 + k / 2);
        c.y += own * __shfl_sync(~0U, k % 2 ? b.y : b.x, lane % 4 * 8 + 4 + k / 2);
    }
    return c;
}

#endif

/* c += a b' */
__device__ inline void add_product(double2 &c, double2 a, double2 b)
{
    c = plus_product(c, a, b);
}

/* Two of them with one b. Only this shape reaches Hopper's full rate. */
__device__ inline void add_products(double2 &c0, double2 &c1, double2 a0, double2 a1, double2 b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c0.x), "+d"(c0.y), "+d"(c1.x), "+d"(c1.y)
        : "d"(a0.x), "d"(a1.x), "d"(a0.y), "d"(a1.y), "d"(b.x), "d"(b.y));
#else
    add_product(c0, a0, b);
    add_product(c1, a1, b);
#endif
}

#ifdef BE_COMPLEX
struct number_pair {
    be_complex x, y;
};
#else
using number_pair = double2;
#endif

__device__ inline number_pair pair_of(be_number x, be_number y)
{
    return {x, y};
}

/* The real parts, or the imaginary ones. */
__device__ inline double2 part_of(number_pair pair, int part)
{
    return part == 0 ? make_double2(be_real(pair.x), be_real(pair.y))
                     : make_double2(be_imaginary(pair.x), be_imaginary(pair.y));
}

__device__ inline number_pair from_parts(double2 reals, double2 imaginaries)
{
    return {be_number_of(reals.x, imaginaries.x), be_number_of(reals.y, imaginaries.y)};
}

#ifdef BE_COMPLEX

__device__ inline void add_products(number_pair &c0, number_pair &c1, number_pair a0,
                                    number_pair a1, number_pair b)
{
    double2 reals[] = {part_of(c0, 0), part_of(c1, 0)};
    double2 imaginaries[] = {part_of(c0, 1), part_of(c1, 1)};
    add_products(reals[0], reals[1], part_of(a0, 0), part_of(a1, 0), part_of(b, 0));
    add_products(imaginaries[0], imaginaries[1], part_of(a0, 0), part_of(a1, 0), part_of(b, 1));
    add_products(reals[0], reals[1], part_of(a0, 1), part_of(a1, 1),
                 make_double2(-b.x.im, -b.y.im));
    add_products(imaginaries[0], imaginaries[1], part_of(a0, 1), part_of(a1, 1), part_of(b, 0));
    c0 = from_parts(reals[0], imaginaries[0]);
    c1 = from_parts(reals[1], imaginaries[1]);
}

#endif

/* A lane's part of 16 rows: rows 2g and 2g + 1, which are neighbours in memory. */
template <int pieces> struct band {
    number_pair even[pieces], odd[pieces];

    /* In the lane's column number j. */
    __device__ be_number &at(int is_odd, int j)
    {
        number_pair &pair = is_odd ? odd[j / 2] : even[j / 2];
        return j % 2 ? pair.y : pair.x;
    }
};

/* Which column of a band that is. */
__device__ inline int band_column(int j)
{
    return 8 * (j / 2) + 2 * (threadIdx.x % 4) + j % 2;
}

/* A lane's part of one piece of a band, from its even row in two columns. */
__device__ inline void load_pairs(number_pair &even, number_pair &odd, const be_number *left,
                                  const be_number *right)
{
    const number_pair first = *(const number_pair *)left;
    const number_pair second = *(const number_pair *)right;
    even = pair_of(first.x, second.x);
    odd = pair_of(first.y, second.y);
}

/* In a band, neighbouring lanes hold different columns, and their accesses would conflict four ways
 * in the L1 cache. So each lane accesses memory for another one, such that eight neighbours cover
 * 16 rows of one column, and a shuffle passes the numbers on. These are the other lane's even row,
 * and its column number j. */
__device__ inline int coalesced_row()
{
    return 2 * (threadIdx.x % 8);
}

__device__ inline int coalesced_column(int j)
{
    return 8 * (j / 2) + 2 * (threadIdx.x % 32 / 8) + j % 2;
}

__device__ inline number_pair shuffle(number_pair pair, int lane)
{
    return pair_of(shuffle(pair.x, lane), shuffle(pair.y, lane));
}

__device__ inline number_pair from_coalesced(number_pair pair)
{
    return shuffle(pair, 8 * (threadIdx.x % 4) + threadIdx.x % 32 / 4);
}

__device__ inline number_pair to_coalesced(number_pair pair)
{
    return shuffle(pair, 4 * (threadIdx.x % 8) + threadIdx.x % 32 / 8);
}

/* Those of two neighbouring rows that are among the `count` that exist. */
__device__ inline void store_pair(be_number *to, be_number even, be_number odd, int count)
{
    if (count > 1)
        *(number_pair *)to = pair_of(even, odd);
    else if (count > 0)
        *to = even;
}

#endif
