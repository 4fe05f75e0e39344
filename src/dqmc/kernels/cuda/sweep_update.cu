/* The kernel that brings a square's flips into G. A block of threads takes a tile of columns. */
#include "dqmc/kernels/cuda/sweep_common.cuh"
#include "dqmc/kernels/cuda/sweep_mma.cuh"

constexpr int WARPS = BE_SWEEP_THREADS / 32;
constexpr int LEAD = 2;
constexpr int PIECES = BE_UPDATE_COLUMNS / 8;

/* The flipped sites of a square, padded to a multiple of 16 with flips that change nothing. */
struct flips {
    alignas(16) be_number changes[BE_MOST_UPDATED];
    alignas(8) int sites[BE_MOST_UPDATED];
    int count;
};

/* By the first warp. */
__device__ inline void list_flips(const be_update_arguments &given, int member, flips &list)
{
    const int lane = threadIdx.x;
    be_number changes[BE_MOST_UPDATED / 32];
    foreach (i, BE_MOST_UPDATED / 32)
        changes[i] = 32 * i + lane < given.square.rows
                         ? BE_AT(const be_number, given.changes, member, 32 * i + lane, 0)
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
 * Each is asked for LEAD steps before it is used. */
template <typename reader>
__device__ inline void multiply(band<PIECES> &sum, reader left, const be_number *tile, int stride,
                                int count)
{
    const int lane = threadIdx.x % 32;
    const int own = 2 * (lane % 4);
    const int last = (count - 1) & ~7;
    tile += lane / 4 * stride + own;
    number_pair even[LEAD], odd[LEAD];
    foreach (i, LEAD)
        left(min(8 * i, last) + own, even[i], odd[i]);
    for (int first = 0; first < count; first += 8 * LEAD)
        foreach (i, LEAD) {
            const int k = first + 8 * i;
            if (k >= count)
                break;
            foreach (piece, PIECES)
                add_products(sum.even[piece], sum.odd[piece], even[i], odd[i],
                             *(const number_pair *)(tile + 8 * piece * stride + k));
            if (k + 8 * LEAD < count)
                left(k + 8 * LEAD + own, even[i], odd[i]);
        }
}

/* tile = M (G - I)[flipped, the tile's columns], where M_ij = c_i / (1 + c_i) (I + S' diag(c))_ij.
 */
__device__ inline void mix_rows(const be_update_arguments &given, int member, int first_column,
                                const flips &list, be_number *tile)
{
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    const int size = (int)given.from.rows;
    const int padded = (list.count + 15) & ~15;
    be_number values[BE_MOST_UPDATED / 32][BE_UPDATE_COLUMNS / WARPS];
    foreach (round, BE_MOST_UPDATED / 32) {
        if (32 * round + lane >= padded)
            continue;
        const be_number *row = &BE_AT(const be_number, given.from, member,
                                      given.first + list.sites[32 * round + lane], 0);
        foreach (i, BE_UPDATE_COLUMNS / WARPS)
            values[round][i] =
                row[min(first_column + warp + WARPS * i, size - 1) * (int)given.from.column_step];
    }
    foreach (round, BE_MOST_UPDATED / 32) {
        const int k = 32 * round + lane;
        if (k >= padded)
            continue;
        const int diagonal = given.first + list.sites[k] - first_column;
        foreach (i, BE_UPDATE_COLUMNS / WARPS)
            tile[(warp + WARPS * i) * given.stride + k] =
                list.changes[k] * (values[round][i] - (diagonal == warp + WARPS * i));
    }
    __syncthreads();

    /* With T = diag(c) (G - I), that is diag(1 / (1 + c)) (T + diag(c) S' T). */
    band<PIECES> sum = {};
    const int row = 16 * warp + 2 * (lane / 4);
    if (16 * warp < padded) {
        const be_number *square = &BE_AT(const be_number, given.square, member, 0, 0);
        const be_number *even_row = square + list.sites[row];
        const be_number *odd_row = square + list.sites[row + 1];
        const int step = (int)given.square.column_step;
        const auto left = [&](int k, number_pair &even, number_pair &odd) {
            even = pair_of(even_row[list.sites[k] * step], even_row[list.sites[k + 1] * step]);
            odd = pair_of(odd_row[list.sites[k] * step], odd_row[list.sites[k + 1] * step]);
        };
        multiply(sum, left, tile, given.stride, list.count);
    }
    __syncthreads();
    if (16 * warp < padded) {
        const number_pair changes = *(const number_pair *)(list.changes + row);
        const number_pair shares = pair_of(1 / (1 + changes.x), 1 / (1 + changes.y));
        foreach (i, 2 * PIECES) {
            const int column = 8 * (i / 2) + 2 * (lane % 4) + i % 2;
            number_pair &pair = *(number_pair *)(tile + column * given.stride + row);
            pair = pair_of(shares.x * (pair.x + changes.x * sum.at(0, i)),
                           shares.y * (pair.y + changes.y * sum.at(1, i)));
        }
    }
    __syncthreads();
}

/* R = G + G[:, flipped] tile, or S', for 16 rows of the tile's columns. */
template <bool is_whole>
__device__ inline void update_band(const be_update_arguments &given, int member, int first_row,
                                   int first_column, const flips &list, const be_number *tile)
{
    const int lane = threadIdx.x % 32;
    const int size = (int)given.from.rows;
    const int row = first_row + 2 * (lane / 4);
    const int own_column = afresh(first_column + 2 * (lane % 4));
    const be_number *from =
        &BE_AT(const be_number, given.from, member, is_whole || row < size ? row : 0, 0);
    const int from_step = (int)given.from.column_step;
    band<PIECES> sum;
    const auto column_at = [&](int column) {
        return from + (is_whole ? column : min(column, size - 1)) * from_step;
    };
    foreach (piece, PIECES)
        load_pairs(sum.even[piece], sum.odd[piece], column_at(own_column + 8 * piece),
                   column_at(own_column + 8 * piece + 1));
    const auto left = [&](int k, number_pair &even, number_pair &odd) {
        load_pairs(even, odd, from + (given.first + list.sites[k]) * from_step,
                   from + (given.first + list.sites[k + 1]) * from_step);
    };
    if (list.count > 0)
        multiply(sum, left, tile, given.stride, list.count);

    const unsigned width = given.square.rows;
    if ((unsigned)(row - given.first) < width) {
        const be_number *square =
            &BE_AT(const be_number, given.square, member, row - given.first, 0);
        foreach (i, 2 * PIECES) {
            const unsigned column = own_column + 8 * (i / 2) + i % 2 - given.first;
            if (column >= width)
                continue;
            const number_pair pair =
                *(const number_pair *)(square + column * (int)given.square.column_step);
            sum.at(0, i) = pair.x;
            sum.at(1, i) = pair.y;
        }
    }

    be_number *to = &BE_AT(be_number, given.to, member, row, 0);
    const int to_step = afresh((int)given.to.column_step);
    foreach (i, 2 * PIECES) {
        const int column = own_column + 8 * (i / 2) + i % 2;
        store_pair(to + column * to_step, sum.at(0, i), sum.at(1, i),
                   is_whole        ? 2
                   : column < size ? size - row
                                   : 0);
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, 4 - BE_PARTS)
    BE_TYPED(update)(IN_PLACE be_update_arguments given)
{
    extern __shared__ number_pair shared[];
    __shared__ flips list;
    be_number *tile = (be_number *)shared;
    const int number = block_number(given.goes_back);
    const int member = number / (given.tiles * given.bands);
    const int first_column = number % given.tiles * BE_UPDATE_COLUMNS;
    const int first_row =
        number / given.tiles % given.bands * given.band_rows + 16 * (threadIdx.x / 32);
    const int size = (int)given.from.rows;
    const int end = min(size, first_row + given.band_rows);
    if (threadIdx.x < 32)
        list_flips(given, member, list);
    __syncthreads();
    mix_rows(given, member, first_column, list, tile);
    for (int row = first_row; row < end; row += 16 * WARPS) {
        if (row + 16 <= size && first_column + BE_UPDATE_COLUMNS <= size)
            update_band<true>(given, member, row, first_column, list, tile);
        else
            update_band<false>(given, member, row, first_column, list, tile);
    }
}
