/* A warp's small matrix products in double precision, by the tensor cores where there are any.
 *
 * Lane 4 g + t holds entries (g, 2t) and (g, 2t + 1) of each 8 x 8 piece. Since the order of a sum
 * is free, a result in that layout serves as an operand again without any shuffle. */
#ifndef BE_DQMC_KERNELS_CUDA_SWEEP_MMA_CUH
#define BE_DQMC_KERNELS_CUDA_SWEEP_MMA_CUH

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

/* A lane's part of 16 rows: rows 2g and 2g + 1, which are neighbours in memory. */
template <int pieces> struct band {
    double2 even[pieces], odd[pieces];

    /* In the lane's column number j. */
    __device__ double &at(int is_odd, int j)
    {
        double2 &pair = is_odd ? odd[j / 2] : even[j / 2];
        return j % 2 ? pair.y : pair.x;
    }
};

/* Which column of a band that is. */
__device__ inline int band_column(int j)
{
    return 8 * (j / 2) + 2 * (threadIdx.x % 4) + j % 2;
}

/* A lane's part of one piece of a band, from its even row in two columns. */
__device__ inline void load_pairs(double2 &even, double2 &odd, const double *left,
                                  const double *right)
{
    const double2 first = *(const double2 *)left;
    const double2 second = *(const double2 *)right;
    even = make_double2(first.x, second.x);
    odd = make_double2(first.y, second.y);
}

/* Those of two neighbouring rows that are among the `count` that exist. */
__device__ inline void store_pair(double *to, double even, double odd, int count)
{
    if (count > 1)
        *(double2 *)to = make_double2(even, odd);
    else if (count > 0)
        *to = even;
}

#endif
