/* The leaves of the recursive LU, Cholesky and triangular solve. Each keeps a row or a column in
 * one thread's registers, so its loops are unrolled in full. */
#include "backend/cuda/kernels/common.cuh"
#include "backend/kernels/complex.cuh"

#include <math.h>

/* The entry NAME_complex, beside those of BE_IN_BOTH_PRECISIONS. */
#define IN_COMPLEX(name, most_threads, body, ...)                                                  \
    extern "C" __global__ void __launch_bounds__(most_threads)                                     \
        name##_complex(be_member_arguments given)                                                  \
    {                                                                                              \
        body<be_complex, ##__VA_ARGS__>(given);                                                    \
    }

/* Visits a tile so that neighbouring threads take neighbours in memory. */
template <int leaf, typename visitor>
__device__ inline void over_tile(const be_block &b, visitor visit)
{
    const bool by_columns = b.row_step == 1 || b.row_step == -1;
#pragma unroll 8
    for (int turn = 0; turn < leaf; turn++)
        visit(by_columns ? threadIdx.x % leaf : turn,
              by_columns ? threadIdx.x / leaf * leaf + turn : threadIdx.x);
}

/* (B, L): B = inverse(L) B, with a column of B for each thread. */
template <typename real> __device__ inline void solve(const be_member_arguments &given)
{
    constexpr int leaf = BE_LEAF_FOR(sizeof(real));
    __shared__ __align__(16) real triangle[leaf][leaf];
    __shared__ real tile[BE_LEAF_COLUMNS][leaf + 1];
    const be_block &b = given.blocks[0];
    const int64_t member = blockIdx.x / given.parts;
    const int64_t first = blockIdx.x % given.parts * int64_t{BE_LEAF_COLUMNS};
    const int n = b.rows;
    for (int entry = threadIdx.x; entry < leaf * n; entry += blockDim.x) {
        const int i = entry % leaf;
        const int j = entry / leaf;
        const bool is_read = i < n && (i > j || (i == j && !(given.options & BE_UNIT_DIAGONAL)));
        const real value = is_read ? BE_AT(real, given.blocks[1], member, i, j) : 1;
        triangle[j][i] = i == j ? 1 / value : value;
    }
    over_tile<leaf>(b, [&](int i, int j) {
        tile[j][i] = i < n && first + j < b.columns ? BE_AT(real, b, member, i, first + j) : 0;
    });
    __syncthreads();
    real x[leaf];
#pragma unroll
    for (int i = 0; i < leaf; i++)
        x[i] = tile[threadIdx.x][i];
#pragma unroll
    for (int j = 0; j < leaf; j++) {
        if (j >= n)
            break;
        x[j] *= triangle[j][j];
        tile[threadIdx.x][j] = x[j];
#pragma unroll
        for (int i = j + 1; i < leaf; i++)
            x[i] -= triangle[j][i] * x[j];
    }
    __syncthreads();
    over_tile<leaf>(b, [&](int i, int j) {
        if (i < n && first + j < b.columns)
            BE_AT(real, b, member, i, first + j) = tile[j][i];
    });
}

BE_IN_BOTH_PRECISIONS(solve, be_member_arguments, BE_LEAF_COLUMNS, solve)
IN_COMPLEX(solve, BE_LEAF_COLUMNS, solve)

/* The leaf at offset 0 comes first. `bad` counts from 1, and is 0 if all went well. */
__device__ inline void report(const be_block &info, int64_t member, int offset, int bad)
{
    int32_t &code = BE_AT(int32_t, info, member, 0, 0);
    if (offset == 0 || code == 0)
        code = bad ? offset + bad : 0;
}

/* (A, info), in one warp, with a row for each lane. */
template <typename real> __device__ inline void cholesky(const be_member_arguments &given)
{
    const be_block &a = given.blocks[0];
    const int64_t member = blockIdx.x;
    const int i = threadIdx.x;
    const int n = a.rows;
    real row[BE_LEAF];
    int bad = 0;
#pragma unroll
    for (int j = 0; j < BE_LEAF; j++)
        row[j] = j <= i && i < n ? BE_AT(real, a, member, i, j) : 0;
#pragma unroll
    for (int k = 0; k < BE_LEAF; k++) {
        if (k >= n)
            break;
        const real square = __shfl_sync(WHOLE_WARP, row[k], k);
        bad = bad || square > 0 ? bad : k + 1;
        const real root = sqrt(square);
        const real factor = i < k ? 0 : i == k ? root : row[k] / root;
        if (i < n)
            BE_AT(real, a, member, i, k) = factor;
#pragma unroll
        for (int j = k + 1; j < BE_LEAF; j++)
            row[j] -= factor * __shfl_sync(WHOLE_WARP, factor, j);
    }
    if (i == 0)
        report(given.blocks[1], member, given.offset, bad);
}

BE_IN_BOTH_PRECISIONS(cholesky, be_member_arguments, BE_LEAF, cholesky)

/* A bid to be the pivot: the bits of a magnitude, which order as it does, and a row. */
struct bid {
    uint64_t magnitude;
    unsigned row;
};

__device__ inline unsigned largest_in_warp(unsigned value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, value);
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
#endif
}

/* The lane with the largest magnitude, and among those the first row. */
__device__ inline int winner_of(bid own)
{
    const unsigned high = own.magnitude >> 32;
    const unsigned low = own.magnitude;
    bool leads = high == largest_in_warp(high);
    leads &= low == largest_in_warp(leads ? low : 0);
    leads &= ~own.row == largest_in_warp(leads ? ~own.row : 0);
    return __ffs(__ballot_sync(WHOLE_WARP, leads)) - 1;
}

/* (A, pivots, info) for at most `width` columns. A thread keeps its `depth` rows while pivoting
 * changes their places. Each warp publishes its best row, so that a step needs only one barrier. */
template <typename real, int width, int depth>
__device__ inline void panel(const be_member_arguments &given)
{
    __shared__ __align__(16) real best_rows[2][BE_MOST_THREADS / 32][width];
    __shared__ bid best_bids[2][BE_MOST_THREADS / 32];
    const bid none = {0, ~0U};
    const be_block &a = given.blocks[0];
    const int64_t member = blockIdx.x;
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const unsigned m = a.rows;
    const int n = a.columns;
    int bad = 0;
    unsigned places[depth];
    real rows[depth][width];
#pragma unroll
    for (int r = 0; r < depth; r++) {
        places[r] = threadIdx.x + r * blockDim.x;
#pragma unroll
        for (int j = 0; j < width; j++)
            rows[r][j] = places[r] < m && j < n ? BE_AT(real, a, member, places[r], j) : 0;
    }
#pragma unroll
    for (int k = 0; k < width; k++) {
        if (k >= n)
            break;
        bid own = none;
#pragma unroll
        for (int r = 0; r < depth; r++) {
            const bid next = {(uint64_t)__double_as_longlong(be_pivot_size(rows[r][k])), places[r]};
            if (next.row >= k && next.row < m &&
                (r == 0 || next.magnitude > own.magnitude ||
                 (next.magnitude == own.magnitude && next.row < own.row)))
                own = next;
        }
        if (lane == winner_of(own)) {
            best_bids[k % 2][warp] = own;
#pragma unroll
            for (int r = 0; r < depth; r++)
                if (depth == 1 || places[r] == own.row) {
#pragma unroll
                    for (int j = k; j < width; j++)
                        best_rows[k % 2][warp][j] = rows[r][j];
                }
        }
        __syncthreads();
        const int best = winner_of(lane < blockDim.x / 32 ? best_bids[k % 2][lane] : none);
        const unsigned pivot_place = best_bids[k % 2][best].row;
        const real *pivot_row = best_rows[k % 2][best];
        bad = bad || pivot_row[k] != 0 ? bad : k + 1;
        if (threadIdx.x == 0)
            BE_AT(int32_t, given.blocks[1], member, k, 0) = given.offset + pivot_place + 1;
#pragma unroll
        for (int r = 0; r < depth; r++) {
            places[r] = places[r] == pivot_place ? k : places[r] == k ? pivot_place : places[r];
            if (places[r] <= k || places[r] >= m || pivot_row[k] == 0)
                continue;
            rows[r][k] /= pivot_row[k];
#pragma unroll
            for (int j = k + 1; j < width; j++)
                rows[r][j] -= rows[r][k] * pivot_row[j];
        }
    }
#pragma unroll
    for (int r = 0; r < depth; r++)
#pragma unroll
        for (int j = 0; j < width; j++)
            if (places[r] < m && j < n)
                BE_AT(real, a, member, places[r], j) = rows[r][j];
    if (threadIdx.x == 0)
        report(given.blocks[2], member, given.offset, bad);
}

BE_IN_BOTH_PRECISIONS(panel_32, be_member_arguments, BE_MOST_THREADS / 2, panel, BE_LEAF, 1)
BE_IN_BOTH_PRECISIONS(panel_16, be_member_arguments, BE_MOST_THREADS, panel, BE_LEAF / 2, 1)
BE_IN_BOTH_PRECISIONS(panel_8, be_member_arguments, BE_MOST_THREADS, panel, BE_LEAF / 4, 2)
BE_IN_BOTH_PRECISIONS(panel_4, be_member_arguments, BE_MOST_THREADS, panel, BE_LEAF / 8, 4)
IN_COMPLEX(panel_32, BE_MOST_THREADS / 2, panel, BE_LEAF / 2, 1)
IN_COMPLEX(panel_16, BE_MOST_THREADS, panel, BE_LEAF / 4, 1)
IN_COMPLEX(panel_8, BE_MOST_THREADS, panel, BE_LEAF / 8, 2)
IN_COMPLEX(panel_4, BE_MOST_THREADS, panel, BE_LEAF / 16, 4)

/* The row that swap number i exchanges with row first_row + i. */
__device__ inline int partner_of(const be_member_arguments &given, int64_t member, int i)
{
    const int64_t other = int64_t{BE_AT(int32_t, given.blocks[1], member, i, 0)} - 1 - given.offset;
    return other >= 0 && other < given.blocks[0].rows ? other : given.first_row + i;
}

/* (B, pivots), for at most BE_MOST_SWAPS of them. Only their own rows and their partners move, so a
 * thread for each follows its row back through the swaps, and fetches it. Threads that meet in one
 * row store the same values. */
template <typename real> __device__ inline void swap_rows(const be_member_arguments &given)
{
    constexpr int in_flight = 16;
    __shared__ int partners[BE_MOST_SWAPS];
    const be_block &b = given.blocks[0];
    const int64_t member = blockIdx.x / given.parts;
    const int count = given.blocks[1].rows;
    if (threadIdx.x < count)
        partners[threadIdx.x] = partner_of(given, member, threadIdx.x);
    __syncthreads();
    const int index = threadIdx.x < count ? threadIdx.x : min(threadIdx.x - count, count - 1U);
    const int own = threadIdx.x < count ? given.first_row + index : partners[index];
    int source = own;
    for (int turn = 0; turn < count; turn++) {
        const int i = given.options & BE_BACKWARDS ? turn : count - 1 - turn;
        const int row = given.first_row + i;
        source = source == row ? partners[i] : source == partners[i] ? row : source;
    }
    const bool is_taken = threadIdx.x >= count &&
                          (threadIdx.x >= 2 * count || (unsigned)(own - given.first_row) < count);
    const int64_t start = blockIdx.x % given.parts * int64_t{BE_SWAPPED_COLUMNS};
    for (int64_t first = start; first < start + BE_SWAPPED_COLUMNS; first += in_flight) {
        const int moved =
            source == own || is_taken ? 0 : min(int64_t{in_flight}, b.columns - first);
        real values[in_flight];
#pragma unroll
        for (int j = 0; j < in_flight; j++)
            if (j < moved)
                values[j] = BE_AT(real, b, member, source, first + j);
        __syncthreads();
#pragma unroll
        for (int j = 0; j < in_flight; j++)
            if (j < moved)
                BE_AT(real, b, member, own, first + j) = values[j];
    }
}

BE_IN_BOTH_PRECISIONS(swap_rows, be_member_arguments, 2 * BE_MOST_SWAPS, swap_rows)
IN_COMPLEX(swap_rows, 2 * BE_MOST_SWAPS, swap_rows)
