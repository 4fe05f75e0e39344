/* Products of a matrix with a probe. backend/cpu/kernels/probe.c is the plain reference. No sum
 * uses atomics, so that a verdict can be repeated. */
#include "backend/cuda/kernels/probe_common.cuh"

extern "C" __global__ void probe_random(be_block y)
{
    const int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;
    if (i < y.rows) {
        set(y, i, {be_probe_number(2 * i), be_probe_number(2 * i + 1)});
        part_of(y, i, BE_PROBE_SIZE) = 1;
    }
}

/* A share of one row's sum. */
struct tally {
    complex sum;
    double total, largest;

    __device__ void merge(const tally &other)
    {
        sum = sum + other.sum;
        total += other.total;
        largest = other.largest > largest ? other.largest : largest;
    }

    __device__ void merge_lanes()
    {
        for (int distance = 16; distance > 0; distance /= 2) {
            const int lane = (threadIdx.x % 32) ^ distance;
            merge({from_lane(sum, lane), from_lane(total, lane), from_lane(largest, lane)});
        }
    }
};

template <bool squares, typename number>
__device__ inline tally term_of(const be_probe_arguments &given, number a, int64_t j)
{
    if (squares)
        return {{}, square_of(a), square_of(a)};
    const double size = size_of(a) * part_of(given.x, j, BE_PROBE_SIZE);
    return {with_imaginary_times(a, given.parts & BE_PART_CONJUGATED ? -1 : 1) *
                value_of(given.x, j),
            size, size};
}

/* Columns from `first` to before `end`, without the diagonal. Sizes are below 2^31. */
struct span {
    unsigned first, end, diagonal;

    __device__ span(const be_probe_arguments &given, unsigned i) : diagonal(i)
    {
        const unsigned columns = i < given.a.rows ? given.a.columns : 0;
        first = given.parts & BE_PART_BELOW ? 0 : i;
        end = given.parts & BE_PART_ABOVE ? columns : min(i, columns);
    }

    __device__ bool holds(unsigned j) const
    {
        return j >= first && j < end && j != diagonal;
    }
};

/* Adds the diagonal's term, and stores row i. */
template <typename stored, bool squares>
__device__ inline void finish_row(const be_probe_arguments &given, int64_t i, tally row)
{
    if (i >= given.a.rows)
        return;
    if (i < given.a.columns && given.parts & BE_PART_ONES)
        row.merge(term_of<squares>(given, 1.0, i));
    if (i < given.a.columns && given.parts & (BE_PART_DIAGONAL | BE_PART_REAL_DIAGONAL))
        row.merge(term_of<squares>(given,
                                   with_imaginary_times(widen(BE_AT(stored, given.a, 0, i, i)),
                                                        given.parts & BE_PART_DIAGONAL ? 1 : 0),
                                   i));
    double &size = part_of(given.y, i, BE_PROBE_SIZE);
    const complex old = given.adds ? value_of(given.y, i) : complex{};
    set(given.y, i, squares ? complex{row.total, 0} : given.sign * row.sum + old);
    size = squares ? row.largest : sqrt(row.total) * sqrt(row.largest) + (given.adds ? size : 0);
}

/* Of a triangle the longest rows go first, so that the short ones fill the gaps at the end. */
__device__ inline unsigned first_row(const be_probe_arguments &given, unsigned rows_each)
{
    return (given.parts & BE_PART_ABOVE ? blockIdx.x : gridDim.x - 1 - blockIdx.x) * rows_each;
}

/* Each thread has a share of the columns of one row. All of a turn's loads are issued before any is
 * used. */
template <typename stored> __device__ inline void product_across(const be_probe_arguments &given)
{
    constexpr int ROWS = BE_PROBE_ROWS_ACROSS, SHARES = BE_PROBE_THREADS_ACROSS / ROWS;
    constexpr int DEPTH = sizeof(stored) > 8 ? 4 : 8;
    __shared__ tally shares[ROWS][SHARES + 1];
    const unsigned top = first_row(given, ROWS), i = top + threadIdx.x % ROWS;
    const stored *elements = &BE_AT(stored, given.a, 0, i, 0);
    const unsigned step = given.a.column_step;
    const span mine(given, i);
    tally row = {};
    for (unsigned j = span(given, top).first + threadIdx.x / ROWS; j < mine.end;
         j += DEPTH * SHARES) {
        stored a[DEPTH];
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            a[d] =
                mine.holds(j + d * SHARES) ? elements[(uint64_t)(j + d * SHARES) * step] : stored{};
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
            row.merge(term_of<false>(given, widen(a[d]), min(j + d * SHARES, mine.end - 1)));
    }
    shares[threadIdx.x % ROWS][threadIdx.x / ROWS] = row;
    __syncthreads();
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    if (warp >= ROWS)
        return;
    row = {};
    for (int share = lane; share < SHARES; share += 32)
        row.merge(shares[warp][share]);
    row.merge_lanes();
    if (lane == 0)
        finish_row<stored, false>(given, top + warp, row);
}

/* The same where a row's elements are neighbours. A thread has a few rows, which share x. */
template <typename stored, bool squares>
__device__ inline void product_along(const be_probe_arguments &given)
{
    constexpr int ROWS = BE_PROBE_ROWS_ALONG, DEPTH = sizeof(stored) > 8 ? 2 : 4;
    __shared__ tally shares[BE_PROBE_MOST_THREADS_ALONG / 32][ROWS];
    const unsigned top = first_row(given, ROWS);
    const unsigned end = span(given, min(top + ROWS, (unsigned)given.a.rows) - 1).end;
    const stored *elements = &BE_AT(stored, given.a, 0, top, 0);
    tally rows[ROWS] = {};
    for (unsigned j = span(given, top).first / 32 * 32 + threadIdx.x; j < end;
         j += DEPTH * blockDim.x) {
        stored a[DEPTH][ROWS];
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                a[d][r] = span(given, top + r).holds(j + d * blockDim.x)
                              ? (elements + r * given.a.row_step)[j + d * blockDim.x]
                              : stored{};
#pragma unroll
        for (int d = 0; d < DEPTH; d++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                rows[r].merge(
                    term_of<squares>(given, widen(a[d][r]), min(j + d * blockDim.x, end - 1)));
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        rows[r].merge_lanes();
        if (threadIdx.x % 32 == 0)
            shares[threadIdx.x / 32][r] = rows[r];
    }
    __syncthreads();
    if (threadIdx.x < ROWS) {
        tally row = {};
        for (int warp = 0; warp < blockDim.x / 32; warp++)
            row.merge(shares[warp][threadIdx.x]);
        finish_row<stored, squares>(given, top + threadIdx.x, row);
    }
}

#define ENTRIES(letter, stored)                                                                    \
    ENTRY(product_across_##letter, be_probe_arguments, BE_PROBE_THREADS_ACROSS,                    \
          product_across<stored>)                                                                  \
    ENTRY(product_along_##letter, be_probe_arguments, BE_PROBE_MOST_THREADS_ALONG,                 \
          product_along<stored, false>)                                                            \
    ENTRY(squares_##letter, be_probe_arguments, BE_PROBE_MOST_THREADS_ALONG,                       \
          product_along<stored, true>)

ENTRIES(s, float)
ENTRIES(d, double)
ENTRIES(c, complex_float)
ENTRIES(z, complex_double)
