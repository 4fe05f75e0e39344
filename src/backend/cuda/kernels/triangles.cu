/* The leaves of the recursive LU, Cholesky and triangular solve. Each keeps a row or a column in
 * one thread's registers, so its loops are unrolled in full. */
#include "backend/cuda/kernels/common.cuh"

#include <math.h>

/* Visits a tile so that neighbouring threads take neighbours in memory. */
template <typename visitor> __device__ inline void over_tile(const be_block &b, visitor visit)
{
    const bool by_columns = b.row_step == 1 || b.row_step == -1;
#pragma unroll 8
    for (int turn = 0; turn < BE_LEAF; turn++)
        visit(by_columns ? threadIdx.x % BE_LEAF : turn,
              by_columns ? threadIdx.x / BE_LEAF * BE_LEAF + turn : threadIdx.x);
}

/* (B, L): B = inverse(L) B, with a column of B for each thread. */
template <typename real> __device__ inline void solve(const be_member_arguments &given)
{
    __shared__ __align__(16) real triangle[BE_LEAF][BE_LEAF];
    __shared__ real tile[BE_LEAF_COLUMNS][BE_LEAF + 1];
    const be_block &b = given.blocks[0];
    const int64_t member = blockIdx.x / given.parts;
    const int64_t first = blockIdx.x % given.parts * int64_t{BE_LEAF_COLUMNS};
    const int n = b.rows;
    for (int entry = threadIdx.x; entry < BE_LEAF * n; entry += blockDim.x) {
        const int i = entry % BE_LEAF;
        const int j = entry / BE_LEAF;
        const bool is_read = i < n && (i > j || (i == j && !(given.options & BE_UNIT_DIAGONAL)));
        const real value = is_read ? BE_AT(real, given.blocks[1], member, i, j) : 1;
        triangle[j][i] = i == j ? 1 / value : value;
    }
    over_tile(b, [&](int i, int j) {
        tile[j][i] = i < n && first + j < b.columns ? BE_AT(real, b, member, i, first + j) : 0;
    });
    __syncthreads();
    real x[BE_LEAF];
#pragma unroll
    for (int i = 0; i < BE_LEAF; i++)
        x[i] = tile[threadIdx.x][i];
#pragma unroll
    for (int j = 0; j < BE_LEAF; j++) {
        if (j >= n)
            break;
        x[j] *= triangle[j][j];
        tile[threadIdx.x][j] = x[j];
#pragma unroll
        for (int i = j + 1; i < BE_LEAF; i++)
            x[i] -= triangle[j][i] * x[j];
    }
    __syncthreads();
    over_tile(b, [&](int i, int j) {
        if (i < n && first + j < b.columns)
            BE_AT(real, b, member, i, first + j) = tile[j][i];
    });
}

BE_IN_BOTH_PRECISIONS(solve, be_member_arguments, BE_LEAF_COLUMNS, solve)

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

/* (A, pivots, info) for at most `width` columns. A thread keeps its row while pivoting changes the
 * row's place. Each warp publishes its best row, so that a step needs only one barrier. */
template <typename real, int width, int warps>
__device__ inline void panel(const be_member_arguments &given)
{
    __shared__ __align__(16) real best_rows[2][warps][width];
    __shared__ bid best_bids[2][warps];
    const bid none = {0, ~0U};
    const be_block &a = given.blocks[0];
    const int64_t member = blockIdx.x;
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int n = a.columns;
    const bool exists = threadIdx.x < a.rows;
    unsigned place = threadIdx.x;
    int bad = 0;
    real row[width];
#pragma unroll
    for (int j = 0; j < width; j++)
        row[j] = exists && j < n ? BE_AT(real, a, member, place, j) : 0;
#pragma unroll
    for (int k = 0; k < width; k++) {
        if (k >= n)
            break;
        const bid own = exists && place >= k
                            ? bid{(uint64_t)__double_as_longlong(fabs((double)row[k])), place}
                            : none;
        if (lane == winner_of(own)) {
            best_bids[k % 2][warp] = own;
#pragma unroll
            for (int j = k; j < width; j++)
                best_rows[k % 2][warp][j] = row[j];
        }
        __syncthreads();
        const int best = winner_of(lane < blockDim.x / 32 ? best_bids[k % 2][lane] : none);
        const unsigned pivot_place = best_bids[k % 2][best].row;
        const real *pivot_row = best_rows[k % 2][best];
        place = place == pivot_place ? k : place == k ? pivot_place : place;
        bad = bad || pivot_row[k] != 0 ? bad : k + 1;
        if (place == k)
            BE_AT(int32_t, given.blocks[1], member, k, 0) = given.offset + pivot_place + 1;
        if (place > k && pivot_row[k] != 0) {
            row[k] /= pivot_row[k];
#pragma unroll
            for (int j = k + 1; j < width; j++)
                row[j] -= row[k] * pivot_row[j];
        }
    }
#pragma unroll
    for (int j = 0; j < width; j++)
        if (exists && j < n)
            BE_AT(real, a, member, place, j) = row[j];
    if (threadIdx.x == 0)
        report(given.blocks[2], member, given.offset, bad);
}

BE_IN_BOTH_PRECISIONS(wide_panel, be_member_arguments, BE_TALLEST_WIDE_PANEL, panel, BE_LEAF,
                      BE_TALLEST_WIDE_PANEL / 32)
BE_IN_BOTH_PRECISIONS(narrow_panel, be_member_arguments, BE_TALLEST_PANEL, panel, BE_LEAF / 2,
                      BE_TALLEST_PANEL / 32)

/* The row that swap number i exchanges with row i. */
__device__ inline int partner_of(const be_member_arguments &given, int64_t member, int i)
{
    const int64_t other = int64_t{BE_AT(int32_t, given.blocks[1], member, i, 0)} - 1 - given.offset;
    return other >= 0 && other < given.blocks[0].rows ? other : i;
}

/* (B, pivots). A thread follows its row back through all the swaps, and then fetches it. */
template <typename real> __device__ inline void gather_rows(const be_member_arguments &given)
{
    constexpr int in_flight = 16;
    __shared__ int partners[BE_TALLEST_PANEL];
    const be_block &b = given.blocks[0];
    const int64_t member = blockIdx.x / given.parts;
    const int count = given.blocks[1].rows;
    const int own = threadIdx.x;
    if (own < count)
        partners[own] = partner_of(given, member, own);
    __syncthreads();
    int source = own;
    for (int turn = 0; turn < count; turn++) {
        const int i = given.options & BE_BACKWARDS ? turn : count - 1 - turn;
        source = source == i ? partners[i] : source == partners[i] ? i : source;
    }
    const int64_t start = blockIdx.x % given.parts * int64_t{BE_SWAPPED_COLUMNS};
    for (int64_t first = start; first < start + BE_SWAPPED_COLUMNS; first += in_flight) {
        const int moved = source == own ? 0 : min(int64_t{in_flight}, b.columns - first);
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

BE_IN_BOTH_PRECISIONS(gather_rows, be_member_arguments, BE_TALLEST_PANEL, gather_rows)

/* The same for any number of rows, with a column for each thread. */
template <typename real> __device__ inline void swap_rows(const be_member_arguments &given)
{
    const be_block &b = given.blocks[0];
    const int64_t member = blockIdx.x / given.parts;
    const int64_t j = blockIdx.x % given.parts * int64_t{BE_SWAPPED_COLUMNS} + threadIdx.x;
    const int count = j < b.columns ? given.blocks[1].rows : 0;
    for (int turn = 0; turn < count; turn++) {
        const int i = given.options & BE_BACKWARDS ? count - 1 - turn : turn;
        const int other = partner_of(given, member, i);
        const real kept = BE_AT(real, b, member, i, j);
        BE_AT(real, b, member, i, j) = BE_AT(real, b, member, other, j);
        BE_AT(real, b, member, other, j) = kept;
    }
}

BE_IN_BOTH_PRECISIONS(swap_rows, be_member_arguments, BE_SWAPPED_COLUMNS, swap_rows)
