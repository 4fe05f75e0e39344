/* The kernels that decide flips, and bring them into G. */
#include "backend/cuda/kernels/sweep_common.cuh"
#include "backend/cuda/kernels/sweep_mma.cuh"
#include "backend/kernels/sweep_rules.h"

constexpr int GRID = 16;

/* One block for each walker. Its threads form a 16 x 16 grid, and each keeps every 16th row and
 * column of the squares in its registers. For each site, the owners of its row and column show them
 * to all, and all then reach the same decision. */
template <int spins, int reach> __device__ inline void decide(const be_flip_arguments &given)
{
    constexpr int MOST = GRID * reach;
    __shared__ double changes[spins][MOST], thresholds[MOST];
    __shared__ double columns[2][spins][MOST], rows[2][spins][MOST];
    const be_block *blocks = given.blocks;
    const int walker = blockIdx.x;
    const int size = (int)blocks[0].rows;
    const int own_row = threadIdx.x % GRID;
    const int own_column = threadIdx.x / GRID;

    double square[spins][reach][reach];
    foreach (spin, spins)
        foreach (j, reach)
            foreach (i, reach) {
                const int row = own_row + GRID * i;
                const int column = own_column + GRID * j;
                square[spin][i][j] = row < size && column < size
                                         ? BE_AT(double, blocks[2 + spin], walker, row, column)
                                         : 0;
            }
    const int own_site = threadIdx.x;
    int8_t field = 0;
    if (own_site < size) {
        field = BE_AT(int8_t, blocks[6], walker, own_site, 0);
        foreach (spin, spins)
            changes[spin][own_site] =
                be_change(blocks[5], own_site, field * be_coupling(given.options, spin));
        thresholds[own_site] = be_threshold(be_uniform(given.draw, BE_FOR_FLIP, walker, own_site),
                                            given.options, changes[0][own_site]);
    }

    uint64_t accepted = 0;
    foreach (group, reach) {
#pragma unroll 2
        for (int turn = 0; turn < GRID; turn++) {
            const int site = GRID * group + turn;
            if (site >= size)
                break;
            double(*column)[MOST] = columns[turn % 2];
            double(*row)[MOST] = rows[turn % 2];
            foreach (spin, spins)
                foreach (i, reach) {
                    if (own_column == turn)
                        column[spin][own_row + GRID * i] = square[spin][i][group];
                    if (own_row == turn)
                        row[spin][own_column + GRID * i] =
                            square[spin][group][i] - (i == group && own_column == turn);
                }
            __syncthreads();
            double ratios[spins];
            foreach (spin, spins)
                ratios[spin] = 1 - changes[spin][site] * row[spin][site];
            const double ratio = ratios[0] * ratios[spins - 1];
            if (!(thresholds[site] < fabs(ratio)))
                continue;
            accepted |= uint64_t{1} << site;
            const double inverse = 1 / ratio;
            foreach (spin, spins) {
                const double factor = changes[spin][site] * ratios[spins - 1 - spin] * inverse;
                double left[reach];
                foreach (i, reach)
                    left[i] = factor * column[spin][own_row + GRID * i];
                foreach (j, reach) {
                    const double right = row[spin][own_column + GRID * j];
                    foreach (i, reach)
                        square[spin][i][j] += left[i] * right;
                }
            }
        }
    }

    foreach (spin, spins)
        foreach (j, reach)
            foreach (i, reach) {
                const int row = own_row + GRID * i;
                const int column = own_column + GRID * j;
                if (row < size && column < size)
                    BE_AT(double, blocks[spin], walker, row, column) = square[spin][i][j];
            }
    if (own_site < size) {
        const bool is_accepted = accepted >> own_site & 1;
        BE_AT(int8_t, blocks[6], walker, own_site, 0) = is_accepted ? -field : field;
        foreach (spin, spins)
            BE_AT(double, blocks[4], walker, own_site, spin) =
                is_accepted ? changes[spin][own_site] : 0;
    }
    if (threadIdx.x == 0)
        BE_AT(double, blocks[7], walker, 0, 0) += __popcll(accepted);
}

#define DECIDE(spins, reach)                                                                       \
    extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, 2)                              \
        decide_##spins##_##reach(IN_PLACE be_flip_arguments given)                                 \
    {                                                                                              \
        decide<spins, reach>(given);                                                               \
    }

DECIDE(1, 1)
DECIDE(1, 2)
DECIDE(1, 3)
DECIDE(1, 4)
DECIDE(2, 1)
DECIDE(2, 2)
DECIDE(2, 3)
DECIDE(2, 4)

constexpr int WARPS = BE_SWEEP_THREADS / 32;
constexpr int PIECES = BE_UPDATE_COLUMNS / 8;

/* The flipped sites of a square, padded to a multiple of 16 with flips that change nothing. */
struct flips {
    alignas(16) double changes[BE_MOST_UPDATED];
    alignas(8) int sites[BE_MOST_UPDATED];
    int count;
};

/* By the first warp. */
__device__ inline void list_flips(const be_update_arguments &given, int member, flips &list)
{
    const int lane = threadIdx.x;
    double changes[BE_MOST_UPDATED / 32];
    foreach (i, BE_MOST_UPDATED / 32)
        changes[i] = 32 * i + lane < given.square.rows
                         ? BE_AT(const double, given.changes, member, 32 * i + lane, 0)
                         : 0;
    int count = 0;
    foreach (i, BE_MOST_UPDATED / 32) {
        const unsigned flipped = __ballot_sync(~0U, changes[i] != 0);
        const int place = count + __popc(flipped & ((1U << lane) - 1));
        if (changes[i] != 0) {
            list.changes[place] = changes[i];
            list.sites[place] = 32 * i + lane;
        }
        count += __popc(flipped);
    }
    if (lane < (-count & 15)) {
        list.changes[count + lane] = 0;
        list.sites[count + lane] = 0;
    }
    if (lane == 0)
        list.count = count;
}

/* sum += A tile, where `left(k, even, odd)` gives the lane's entries of A in columns k and k + 1.
 * Each is asked for two steps before it is used. */
template <typename reader>
__device__ inline void multiply(band<PIECES> &sum, reader left, const double *tile, int stride,
                                int count)
{
    const int lane = threadIdx.x % 32;
    const int own = 2 * (lane % 4);
    const int last = (count - 1) & ~7;
    tile += lane / 4 * stride + own;
    double2 even[2], odd[2];
    foreach (i, 2)
        left(min(8 * i, last) + own, even[i], odd[i]);
    for (int first = 0; first < count; first += 16)
        foreach (i, 2) {
            const int k = first + 8 * i;
            if (k >= count)
                break;
            foreach (piece, PIECES)
                add_products(sum.even[piece], sum.odd[piece], even[i], odd[i],
                             *(const double2 *)(tile + 8 * piece * stride + k));
            if (k + 16 < count)
                left(k + 16 + own, even[i], odd[i]);
        }
}

/* tile = M (G - I)[flipped, the tile's columns], where M_ij = c_i / (1 + c_i) (I + S' diag(c))_ij.
 */
__device__ inline void mix_rows(const be_update_arguments &given, int member, int first_column,
                                const flips &list, double *tile)
{
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int size = (int)given.from.rows;
    const int padded = (list.count + 15) & ~15;
    for (int k = lane; k < padded; k += 32) {
        const int row = given.first + list.sites[k];
        double values[BE_UPDATE_COLUMNS / WARPS];
        foreach (i, BE_UPDATE_COLUMNS / WARPS) {
            const int column = min(first_column + warp + WARPS * i, size - 1);
            values[i] = BE_AT(const double, given.from, member, row, column) - (row == column);
        }
        foreach (i, BE_UPDATE_COLUMNS / WARPS)
            tile[(warp + WARPS * i) * given.stride + k] = list.changes[k] * values[i];
    }
    __syncthreads();

    /* With T = diag(c) (G - I), that is diag(1 / (1 + c)) (T + diag(c) S' T). */
    band<PIECES> sum = {};
    const int row = 16 * warp + 2 * (lane / 4);
    if (16 * warp < padded) {
        const double *square = &BE_AT(const double, given.square, member, 0, 0);
        const double *even_row = square + list.sites[row];
        const double *odd_row = square + list.sites[row + 1];
        const int step = (int)given.square.column_step;
        const auto left = [&](int k, double2 &even, double2 &odd) {
            even = make_double2(even_row[list.sites[k] * step], even_row[list.sites[k + 1] * step]);
            odd = make_double2(odd_row[list.sites[k] * step], odd_row[list.sites[k + 1] * step]);
        };
        multiply(sum, left, tile, given.stride, list.count);
    }
    __syncthreads();
    if (16 * warp < padded) {
        const double2 changes = *(const double2 *)(list.changes + row);
        const double2 shares = make_double2(1 / (1 + changes.x), 1 / (1 + changes.y));
        foreach (i, 2 * PIECES) {
            const int column = 8 * (i / 2) + 2 * (lane % 4) + i % 2;
            double2 &pair = *(double2 *)(tile + column * given.stride + row);
            const double even = i % 2 ? sum.even[i / 2].y : sum.even[i / 2].x;
            const double odd = i % 2 ? sum.odd[i / 2].y : sum.odd[i / 2].x;
            pair = make_double2(shares.x * (pair.x + changes.x * even),
                                shares.y * (pair.y + changes.y * odd));
        }
    }
    __syncthreads();
}

/* R = G + G[:, flipped] tile, for 16 rows of the tile's columns. */
template <bool is_whole>
__device__ inline void update_band(const be_update_arguments &given, int member, int first_row,
                                   int first_column, const flips &list, const double *tile)
{
    const int lane = threadIdx.x % 32;
    const int size = (int)given.from.rows;
    const int row = first_row + 2 * (lane / 4);
    const int own_column = first_column + 2 * (lane % 4);
    const double *from =
        &BE_AT(const double, given.from, member, is_whole || row < size ? row : 0, 0);
    const int from_step = (int)given.from.column_step;
    band<PIECES> sum;
    foreach (piece, PIECES) {
        const int column = own_column + 8 * piece;
        const double2 first =
            *(const double2 *)(from + (is_whole ? column : min(column, size - 1)) * from_step);
        const double2 second =
            *(const double2 *)(from +
                               (is_whole ? column + 1 : min(column + 1, size - 1)) * from_step);
        sum.even[piece] = make_double2(first.x, second.x);
        sum.odd[piece] = make_double2(first.y, second.y);
    }
    const auto left = [&](int k, double2 &even, double2 &odd) {
        const double2 first = *(const double2 *)(from + (given.first + list.sites[k]) * from_step);
        const double2 second =
            *(const double2 *)(from + (given.first + list.sites[k + 1]) * from_step);
        even = make_double2(first.x, second.x);
        odd = make_double2(first.y, second.y);
    };
    if (list.count > 0)
        multiply(sum, left, tile, given.stride, list.count);

    double *to = &BE_AT(double, given.to, member, row, 0);
    const int to_step = (int)given.to.column_step;
    foreach (i, 2 * PIECES) {
        const int column = own_column + 8 * (i / 2) + i % 2;
        const double2 pair = i % 2 ? make_double2(sum.even[i / 2].y, sum.odd[i / 2].y)
                                   : make_double2(sum.even[i / 2].x, sum.odd[i / 2].x);
        if (is_whole || (column < size && row + 1 < size))
            *(double2 *)(to + column * to_step) = pair;
        else if (column < size && row < size)
            to[column * to_step] = pair.x;
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, 2)
    update(IN_PLACE be_update_arguments given)
{
    extern __shared__ double2 shared[];
    __shared__ flips list;
    double *tile = (double *)shared;
    const int member = blockIdx.x / (given.tiles * given.bands);
    const int first_column = blockIdx.x % given.tiles * BE_UPDATE_COLUMNS;
    const int first_row = blockIdx.x / given.tiles % given.bands * given.band_rows;
    const int size = (int)given.from.rows;
    if (threadIdx.x < 32)
        list_flips(given, member, list);
    __syncthreads();
    mix_rows(given, member, first_column, list, tile);
    const int end = min(size, first_row + given.band_rows);
    for (int row = first_row + 16 * (threadIdx.x / 32); row < end; row += 16 * WARPS) {
        if (row + 16 <= size && first_column + BE_UPDATE_COLUMNS <= size)
            update_band<true>(given, member, row, first_column, list, tile);
        else
            update_band<false>(given, member, row, first_column, list, tile);
    }
}

extern "C" __global__ void move_globally(IN_PLACE be_flip_arguments given)
{
    const int64_t walker = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (walker < given.batch)
        be_move_globally(given.blocks, given.draw, given.options, walker);
}
