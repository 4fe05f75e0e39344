/* Reflections of a probe. One reflector after another would wait for the whole GPU thousands of
 * times. So a panel's are applied together, as y - V M V' y, where the triangle M follows from V' V
 * and tau (the compact WY form). All the triangles are found side by side, and then the GPU waits
 * once for each panel. */
#include "backend/cuda/kernels/probe_common.cuh"

constexpr int PANEL = BE_REFLECTION_PANEL, SQUARE = PANEL * PANEL;

/* An element of V. Its load is under way until `value` is called. */
template <typename stored> struct reflector_element {
    stored loaded;
    bool is_one;

    __device__ void load(const be_block &v, unsigned i, unsigned j)
    {
        const bool is_inside = j < v.columns && i < v.rows;
        const stored *elements = static_cast<const stored *>(v.elements);
        loaded = is_inside && i > j ? elements[i + j * v.column_step] : stored{};
        is_one = is_inside && i == j;
    }

    __device__ wide<stored> value() const
    {
        return is_one ? wide<stored>{1} : widen(loaded);
    }
};

/* A share of the lower half of a panel's V' V. Each thread has every 16th row and column of it. */
template <typename stored> __device__ inline void gram(const be_reflection_arguments &given)
{
    using number = wide<stored>;
    constexpr int ROWS = 32, SIDE = 16, EACH = PANEL / SIDE, WARPS = BE_GRAM_THREADS / 32;
    __shared__ number tile[ROWS][PANEL + 1];
    const int64_t first = blockIdx.x / given.splits * PANEL;
    const int i = threadIdx.x % SIDE, j = threadIdx.x / SIDE;
    number sums[EACH][EACH] = {};
    for (int64_t top = first + blockIdx.x % given.splits * ROWS; top < given.v.rows;
         top += given.splits * ROWS) {
        reflector_element<stored> loaded[PANEL / WARPS];
#pragma unroll
        for (int c = 0; c < PANEL / WARPS; c++)
            loaded[c].load(given.v, top + threadIdx.x % 32, first + threadIdx.x / 32 + c * WARPS);
        __syncthreads();
#pragma unroll
        for (int c = 0; c < PANEL / WARPS; c++)
            tile[threadIdx.x % 32][threadIdx.x / 32 + c * WARPS] = loaded[c].value();
        __syncthreads();
#pragma unroll 4
        for (int r = 0; r < ROWS; r++)
#pragma unroll
            for (int p = 0; p < EACH; p++)
#pragma unroll
                for (int q = 0; q <= p; q++)
                    sums[p][q] = sums[p][q] + with_imaginary_times(tile[r][i + p * SIDE], -1) *
                                                  tile[r][j + q * SIDE];
    }
    number *share = reinterpret_cast<number *>(given.grams) + blockIdx.x * (int64_t)SQUARE;
#pragma unroll
    for (int p = 0; p < EACH; p++)
#pragma unroll
        for (int q = 0; q < EACH; q++)
            share[i + p * SIDE + (j + q * SIDE) * PANEL] = sums[p][q];
}

/* Column c of M is the z with z[i] = conj(tau[i]) (e_c[i] - the sum over j < i of G[i][j] z[j]).
 * A warp solves for two columns, with two rows in each lane. */
template <typename stored> __device__ inline void triangle(const be_reflection_arguments &given)
{
    using number = wide<stored>;
    __shared__ number taus[PANEL];
    number *g = reinterpret_cast<number *>(given.grams) + blockIdx.x * given.splits * SQUARE;
    for (int e = threadIdx.x; e < SQUARE; e += BE_TRIANGLE_THREADS) {
        number sum = {};
#pragma unroll 8
        for (int64_t split = 0; split < given.splits; split++)
            sum = sum + g[e + split * SQUARE];
        g[e] = e % PANEL > e / PANEL ? sum : number{};
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *given.arrivals = 0;
    const int64_t mine = blockIdx.x * (int64_t)PANEL + threadIdx.x;
    if (threadIdx.x < PANEL)
        taus[threadIdx.x] =
            mine < given.v.columns
                ? with_imaginary_times(widen(static_cast<const stored *>(given.tau)[mine]), -1)
                : number{};
    __syncthreads();
    const int lane = threadIdx.x % 32;
    number *m = reinterpret_cast<number *>(given.triangles) + blockIdx.x * (int64_t)SQUARE;
    for (int c = threadIdx.x / 32; c < PANEL; c += BE_TRIANGLE_THREADS / 32) {
        number upper = {lane == c ? 1.0 : 0.0}, lower = {lane + 32 == c ? 1.0 : 0.0};
#pragma unroll 4
        for (int j = c; j < PANEL; j++) {
            const number z = taus[j] * from_lane(j < 32 ? upper : lower, j % 32);
            upper = upper - g[lane + j * PANEL] * z;
            lower = lower - g[lane + 32 + j * PANEL] * z;
        }
        m[lane + c * PANEL] = taus[lane] * upper;
        m[lane + 32 + c * PANEL] = taus[lane + 32] * lower;
    }
}

constexpr int GROUPS = BE_REFLECTION_THREADS / PANEL, WIDTH = PANEL / GROUPS;

/* totals[r] = start + the sum of the shares of threads r, r + PANEL, and so on. */
__device__ inline void add_groups(complex *totals, complex share, complex start = {})
{
    __shared__ complex shares[BE_REFLECTION_THREADS];
    shares[threadIdx.x] = share;
    __syncthreads();
    if (threadIdx.x < PANEL) {
        for (int group = 0; group < GROUPS; group++)
            start = start + shares[threadIdx.x + group * PANEL];
        totals[threadIdx.x] = start;
    }
    __syncthreads();
}

__device__ inline complex *dots_of(const be_reflection_arguments &given, int64_t panel)
{
    return reinterpret_cast<complex *>(given.dots) + panel % 2 * BE_MOST_REFLECTION_BLOCKS * PANEL;
}

/* Those that have a tile of rows at that step. The others have left. */
__device__ inline unsigned blocks_at(const be_reflection_arguments &given, int panel)
{
    return min(gridDim.x, (unsigned)((given.v.rows + PANEL - 1) / PANEL - max(panel - 1, 0)));
}

__device__ inline void arrive(unsigned *arrivals)
{
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(arrivals, 1);
    }
}

__device__ inline void await(const volatile unsigned *arrivals, unsigned count)
{
    if (threadIdx.x == 0) {
        while (*arrivals < count)
            continue;
        __threadfence();
    }
    __syncthreads();
}

/* z = M V' y for that panel, from the blocks' shares of V' y. `m` is this thread's part of M. */
template <typename number>
__device__ inline void find_steps(const be_reflection_arguments &given, int panel, const number *m,
                                  complex *z)
{
    const int r = threadIdx.x % PANEL, group = threadIdx.x / PANEL;
    const complex *dots = dots_of(given, panel);
    complex share = {};
#pragma unroll
    for (int turn = 0; turn < BE_MOST_REFLECTION_BLOCKS / GROUPS; turn++) {
        const unsigned block = group + turn * GROUPS;
        share = share + (block < blocks_at(given, panel) ? dots[r + block * PANEL] : complex{});
    }
    add_groups(z, share);
    share = {};
#pragma unroll
    for (int c = 0; c < WIDTH; c++)
        share = share + m[c] * z[group * WIDTH + c];
    add_groups(z, share);
}

/* Applies the panel before to this block's tiles of y, once there are that many `arrivals`, and
 * leaves their share of V' y for this panel. What does not depend on y is loaded before the wait.
 */
template <typename stored>
__device__ inline void reflect_step(const be_reflection_arguments &given, int panel,
                                    unsigned arrivals)
{
    using number = wide<stored>;
    __shared__ complex z[PANEL], y[PANEL];
    const int r = threadIdx.x % PANEL, group = threadIdx.x / PANEL;
    const int column = threadIdx.x / GROUPS, lane = threadIdx.x % GROUPS;
    const int earlier = max(panel - 1, 0);
    const unsigned first = (earlier + blockIdx.x) * PANEL;
    complex dot = {};
    for (unsigned top = first; top < given.v.rows; top += gridDim.x * PANEL) {
        reflector_element<stored> before[WIDTH], now[WIDTH];
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            before[c].load(given.v, top + r, earlier * PANEL + group * WIDTH + c);
            now[c].load(given.v, top + lane + c * GROUPS, panel * PANEL + column);
        }
        const bool keeps_row = group == 0 && top + r < given.v.rows;
        const bool waits = top == first && panel > 0;
        number m[WIDTH] = {};
        if (waits) {
            const number *triangle =
                reinterpret_cast<number *>(given.triangles) + earlier * (int64_t)SQUARE;
#pragma unroll
            for (int c = 0; c < WIDTH; c++)
                m[c] = triangle[r + (group * WIDTH + c) * PANEL];
            await(given.arrivals, arrivals);
        }
        const complex old = keeps_row ? value_of(given.y, top + r) : complex{};
        if (waits)
            find_steps(given, earlier, m, z);
        complex change = {};
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            if (panel > 0)
                change = change - before[c].value() * z[group * WIDTH + c];
        add_groups(y, change, old);
        if (keeps_row)
            set(given.y, top + r, y[r]);
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            dot = dot + with_imaginary_times(now[c].value(), -1) * y[lane + c * GROUPS];
    }
    dot = {sum_over_lanes(dot.re, GROUPS), sum_over_lanes(dot.im, GROUPS)};
    if (lane == 0)
        dots_of(given, panel)[column + blockIdx.x * PANEL] = dot;
}

template <typename stored> __device__ inline void reflect(const be_reflection_arguments &given)
{
    const int panels = be_reflection_panels(given.v.columns);
    unsigned arrivals = 0;
    for (int panel = 0; panel <= panels && blockIdx.x < blocks_at(given, panel); panel++) {
        reflect_step<stored>(given, panel, arrivals);
        arrive(given.arrivals);
        arrivals += blocks_at(given, panel);
    }
}

#define ENTRIES(letter, stored)                                                                    \
    ENTRY(gram_##letter, be_reflection_arguments, BE_GRAM_THREADS, gram<stored>)                   \
    ENTRY(triangle_##letter, be_reflection_arguments, BE_TRIANGLE_THREADS, triangle<stored>)       \
    ENTRY(reflect_##letter, be_reflection_arguments, BE_REFLECTION_THREADS, reflect<stored>)

ENTRIES(s, float)
ENTRIES(d, double)
ENTRIES(c, complex_float)
ENTRIES(z, complex_double)
