/* Elimination by columns of a 2N x N matrix, with rows that never move.
 *
 * A block of threads holds a panel of columns in its registers, and applies each finished
 * panel to it in turn (left-looking). A finished panel has an identity in its pivots' rows, so
 * applying it is one product, with no triangular solve. A warp holds 32 `depth` rows of 8 `pieces`
 * columns. */
#include "backend/kernels/complex.cuh"
#include "dqmc/kernels/cuda/sweep_common.cuh"
#include "dqmc/kernels/cuda/sweep_mma.cuh"

constexpr int WARPS = BE_SWEEP_THREADS / 32;
constexpr uint16_t NO_PLACE = UINT16_MAX;

/* A row's key in the search for the pivot is the leading bits of a magnitude, above a tag: a bit,
 * and the row. */
constexpr unsigned CANDIDATE = 1024;
static_assert(CANDIDATE >= 2 * BE_MOST_ELIMINATED, "a tag holds a row");
constexpr unsigned TAG_BITS = 2 * CANDIDATE - 1;

template <int depth, int pieces> struct panel {
    static constexpr int BANDS = 2 * depth;
    static constexpr int WIDTH = 8 * pieces;
    static constexpr int STRIDE = WIDTH | BE_BANK_PADDING;

    struct shared {
        alignas(16) be_number tiles[2][WIDTH][STRIDE];
        /* The column that each row is the pivot of. */
        alignas(4) uint16_t places[WARPS * 32 * depth];
    };

    band<pieces> bands[BANDS];
    shared &common;
    int size;
    int turn = 0;

    __device__ panel(shared &memory, int columns) : common(memory), size(columns)
    {
        for (int i = threadIdx.x; i < WARPS * 32 * depth; i += blockDim.x)
            common.places[i] = NO_PLACE;
        __syncthreads();
    }

    __device__ static int row_of(int i)
    {
        return threadIdx.x / 32 * 32 * depth + 16 * i + 2 * (threadIdx.x % 32 / 4);
    }

    /* Coalesced accesses take more registers, which only the smaller real panels can spare. */
    static constexpr bool COALESCES = BE_PARTS == 1 && depth < 3;

    /* Where the lane loads and stores for band i, and for its column number j. */
    __device__ static int accessed_row(int i)
    {
        return COALESCES ? threadIdx.x / 32 * 32 * depth + 16 * i + coalesced_row() : row_of(i);
    }

    __device__ static int accessed_column(int j)
    {
        return COALESCES ? coalesced_column(j) : band_column(j);
    }

    /* Calls visit(element, row, column) with each of the lane's elements. */
    template <typename visitor> __device__ void each(int first_column, visitor visit)
    {
        foreach (j, 2 * pieces)
            foreach (i, 2 * BANDS)
                visit(bands[i / 2].at(i % 2, j), row_of(i / 2) + i % 2,
                      first_column + band_column(j));
    }

    /* Shows all threads the negated rows that are the pivots of `count` columns from `first` on,
     * and gives this lane's part of them. */
    __device__ const be_number *show_pivot_rows(int first, int count)
    {
        be_number(*tile)[STRIDE] = common.tiles[turn ^= 1];
        foreach (i, 2 * BANDS) {
            const unsigned k = common.places[row_of(i / 2) + i % 2] - first;
            if (k < count) {
                foreach (j, 2 * pieces)
                    tile[band_column(j)][k] = -bands[i / 2].at(i % 2, j);
            }
        }
        for (int i = threadIdx.x; count % 8 != 0 && i < 8 * WIDTH; i += blockDim.x)
            if (i % 8 >= count % 8)
                tile[i / 8][count / 8 * 8 + i % 8] = 0;
        __syncthreads();
        return &tile[threadIdx.x % 32 / 4][band_column(0)];
    }

    /* Eliminates with the first `count` columns of `done`. A warp reads only the rows that it would
     * write itself. It loads them one step ahead, and prefetches them three steps ahead. */
    __device__ void pass(const be_number *done, int step, int count)
    {
        const int lane = threadIdx.x % 32;
        band<1> next[BANDS];
        const auto fetch = [&](int i, int k) {
            const be_number *row = done + min(accessed_row(i), 2 * size - 2);
            load_pairs(next[i].even[0], next[i].odd[0],
                       row + min(k + accessed_column(0), count - 1) * step,
                       row + min(k + accessed_column(1), count - 1) * step);
        };
        if (count == 0)
            return;
        __syncwarp();
        foreach (i, BANDS)
            fetch(i, 0);
        const be_number *tile = nullptr;
#pragma unroll 1
        for (int k = 0; k < count; k += 8, tile += 8) {
            const int later = k + 24 + lane % 8;
            for (int i = lane / 8; i < BANDS && later < count; i += 4)
                prefetch(done + min(threadIdx.x / 32 * 32 * depth + 16 * i, 2 * size - 2) +
                         later * step);
            number_pair even[BANDS], odd[BANDS];
            foreach (i, BANDS) {
                even[i] = COALESCES ? from_coalesced(next[i].even[0]) : next[i].even[0];
                odd[i] = COALESCES ? from_coalesced(next[i].odd[0]) : next[i].odd[0];
                if (COALESCES)
                    fetch(i, k + 8);
            }
            if (k % WIDTH == 0)
                tile = show_pivot_rows(k, min(WIDTH, count - k));
            number_pair right[pieces];
            foreach (j, pieces)
                right[j] = *(const number_pair *)(tile + 8 * j * STRIDE);
            foreach (i, BANDS) {
                foreach (j, pieces)
                    add_products(bands[i].even[j], bands[i].odd[j], even[i], odd[i], right[j]);
                if (!COALESCES)
                    fetch(i, k + 8);
            }
        }
    }
};

/* By a whole block of threads: up to `count` columns of its member of a matrix. */
__device__ inline void prefetch_columns(const be_block &matrix, int member, int first, int count)
{
    const int lines = (int)matrix.rows / LINE;
    for (int i = threadIdx.x; i < lines * min(count, (int)matrix.columns - first); i += blockDim.x)
        prefetch(&BE_AT(be_number, matrix, member, i % lines * LINE, first + i / lines));
}

/* What the warps tell each other while they choose pivots. */
struct pivot_search {
    alignas(16) be_number rows[2][WARPS][BE_PIECE_STRIDE];
    alignas(16) unsigned keys[2][WARPS];
    be_number pivots[BE_MOST_ELIMINATED];
    uint16_t order[BE_MOST_ELIMINATED];
};

/* Gauss-Jordan on 8 columns, or `count`, with whole rows for each thread. Each warp shows its best
 * row, so that a step needs one barrier. Rows are independent, so what a pivot's row holds
 * afterwards does not matter. */
template <int depth>
__device__ inline void eliminate_piece(be_number (&rows)[depth][8], unsigned (&tags)[depth],
                                       int first, int count, pivot_search &all, uint16_t *places)
{
    const int warp = threadIdx.x / 32;
    foreach (k, 8) {
        if (k >= count)
            break;
        unsigned key = 0;
        be_number value = 1;
        foreach (i, depth) {
            const unsigned next =
                tags[i] ? ((unsigned)__double2hiint(be_pivot_size(rows[i][k])) << 1 & ~TAG_BITS) |
                              tags[i]
                        : 0;
            value = next > key ? rows[i][k] : value;
            key = max(key, next);
        }
        const unsigned warp_key = warp_maximum(key);
        const be_number inverse = reciprocal(value);
        be_number *shown = all.rows[k % 2][warp];
        foreach (i, depth)
            if (tags[i] != 0 && tags[i] == (warp_key & TAG_BITS)) {
                foreach (j, 4)
                    ((number_pair *)shown)[j] = pair_of(rows[i][2 * j], rows[i][2 * j + 1]);
                shown[8] = inverse;
            }
        all.keys[k % 2][warp] = warp_key;
        __syncthreads();
        const uint4 low = *(const uint4 *)all.keys[k % 2];
        const uint4 high = *(const uint4 *)(all.keys[k % 2] + 4);
        const unsigned tag = TAG_BITS & max(max(max(low.x, low.y), max(low.z, low.w)),
                                            max(max(high.x, high.y), max(high.z, high.w)));
        const be_number *pivot_row = all.rows[k % 2][tag % CANDIDATE / (32 * depth)];
        number_pair pairs[4];
        foreach (j, 4)
            pairs[j] = ((const number_pair *)pivot_row)[j];
        foreach (i, depth) {
            if (tags[i] == tag) {
                places[tag % CANDIDATE] = first + k;
                all.order[first + k] = tag % CANDIDATE;
                all.pivots[first + k] = rows[i][k];
                tags[i] = 0;
            }
            const be_number factor = rows[i][k] * pivot_row[8];
            foreach (j, 8)
                rows[i][j] = j == k
                                 ? factor
                                 : rows[i][j] - factor * (j % 2 ? pairs[j / 2].y : pairs[j / 2].x);
        }
    }
}

/* Eliminates within the panel, a piece at a time. `staged` is the warp's own. */
template <int depth, int pieces>
__device__ inline void factor(panel<depth, pieces> &own, unsigned (&tags)[depth], int first,
                              pivot_search &all, be_number *staged)
{
    constexpr int STRIDE = BE_PIECE_STRIDE;
    const int lane = threadIdx.x % 32;
    const auto staged_pair = [&](int band, int row) -> number_pair & {
        return *(number_pair *)(staged + (16 * band + 2 * (lane / 4) + row) * STRIDE +
                                band_column(0));
    };
#pragma unroll 1
    for (int piece = 0; piece < pieces && first < own.size; piece++, first += 8) {
        foreach (j, pieces)
            if (j == piece) {
                foreach (i, 2 * depth) {
                    staged_pair(i, 0) = own.bands[i].even[j];
                    staged_pair(i, 1) = own.bands[i].odd[j];
                }
            }
        __syncwarp();
        const int count = min(8, own.size - first);
        alignas(16) be_number rows[depth][8];
        foreach (i, depth)
            foreach (j, 4)
                ((number_pair *)rows[i])[j] =
                    ((number_pair *)(staged + (32 * i + lane) * STRIDE))[j];
        eliminate_piece(rows, tags, first, count, all, own.common.places);
        foreach (i, depth)
            foreach (j, 4)
                ((number_pair *)(staged + (32 * i + lane) * STRIDE))[j] =
                    ((number_pair *)rows[i])[j];
        __syncwarp();
        const be_number *tile = own.show_pivot_rows(first, count);
        foreach (i, 2 * depth) {
            const number_pair even = staged_pair(i, 0);
            const number_pair odd = staged_pair(i, 1);
            foreach (j, pieces) {
                if (j == piece) {
                    own.bands[i].even[j] = even;
                    own.bands[i].odd[j] = odd;
                } else {
                    add_products(own.bands[i].even[j], own.bands[i].odd[j], even, odd,
                                 *(const number_pair *)(tile + 8 * j * own.STRIDE));
                }
            }
        }
    }
}

__device__ inline void report(const be_stack_arguments &given, int size, const pivot_search &all)
{
    double sum = 0;
    be_number phase = 1;
    bool is_negative = false;
    for (int j = threadIdx.x; j < size; j += blockDim.x) {
        BE_AT(int32_t, given.blocks[1], blockIdx.x, j, 0) = all.order[j];
        sum += log(be_size(all.pivots[j]));
        phase *= be_phase(all.pivots[j]);
#pragma unroll 8
        for (int i = 0; i < (given.options & BE_PIVOTS_ABOVE ? j : 0); i++)
            is_negative ^= all.order[i] > all.order[j];
    }
    multiply_determinants(given.blocks[2], given.blocks[5], given.blocks[6], sum,
                          is_negative ? -phase : phase);
}

/* One block for each member. */
template <int depth, int pieces> __device__ inline void eliminate(const be_stack_arguments &given)
{
    extern __shared__ number_pair staged[];
    __shared__ typename panel<depth, pieces>::shared common;
    __shared__ pivot_search all;
    const int size = (int)given.blocks[0].columns;
    const int step = (int)given.blocks[0].column_step;
    be_number *done = &BE_AT(be_number, given.blocks[0], blockIdx.x, 0, 0);
    const int first_row = threadIdx.x / 32 * 32 * depth;
    if (threadIdx.x < 2 * WARPS)
        all.keys[threadIdx.x / WARPS][threadIdx.x % WARPS] = 0;
    panel<depth, pieces> own(common, size);
    unsigned tags[depth];
    foreach (i, depth) {
        const int row = first_row + 32 * i + threadIdx.x % 32;
        tags[i] = row < (given.options & BE_PIVOTS_ABOVE ? size : 2 * size) ? CANDIDATE | row : 0;
    }
#pragma unroll 1
    for (int first = 0; first < size; first += own.WIDTH) {
        foreach (i, 4 * depth) {
            const int row = min(own.row_of(i / 2) + i % 2, 2 * size - 1);
            const be_block &half = given.blocks[row < size ? 3 : 4];
            const be_number *from =
                &BE_AT(be_number, half, blockIdx.x, row < size ? row : row - size, 0);
            foreach (j, 2 * pieces)
                own.bands[i / 2].at(i % 2, j) =
                    from[min(first + band_column(j), size - 1) * (int)half.column_step];
        }
        own.pass(done, step, first);
        foreach (half, 2)
            prefetch_columns(given.blocks[3 + half], blockIdx.x, first + own.WIDTH, own.WIDTH);
        factor(own, tags, first, all, (be_number *)staged + first_row * BE_PIECE_STRIDE);
        foreach (i, 2 * depth) {
            const int row = own.row_of(i);
            const int places[2] = {common.places[row], common.places[row + 1]};
            foreach (j, 2 * pieces) {
                const int column = first + band_column(j);
                const auto value = [&](int odd) -> be_number {
                    return places[odd] == NO_PLACE ? own.bands[i].at(odd, j)
                                                   : places[odd] == column;
                };
                const number_pair pair = pair_of(value(0), value(1));
                const number_pair stored = own.COALESCES ? to_coalesced(pair) : pair;
                const int stored_column = first + own.accessed_column(j);
                if (own.accessed_row(i) < 2 * size && stored_column < size)
                    *(number_pair *)(done + own.accessed_row(i) + stored_column * step) = stored;
            }
        }
    }
    report(given, size, all);
}

/* A block for each panel of [-alpha B; beta I], whose lower half the elimination turns into R. */
template <int depth, int pieces> __device__ inline void complement(const be_stack_arguments &given)
{
    __shared__ typename panel<depth, pieces>::shared common;
    const int member = blockIdx.x / given.groups;
    const int first = blockIdx.x % given.groups * 8 * pieces;
    const int size = (int)given.blocks[0].columns;
    panel<depth, pieces> own(common, size);
    const auto reach = [&](const be_block &block, int row, int column) -> be_number & {
        return (&BE_AT(be_number, block, member, 0,
                       0))[row * (int)block.row_step + column * (int)block.column_step];
    };
    prefetch_columns(given.blocks[0], member, first, own.WIDTH);
    prefetch_columns(given.blocks[2], member, 0, 24);
    own.each(first, [&](be_number &value, int row, int column) {
        value = row < size && column < size ? reach(given.blocks[4], row, column) : 0;
    });
    for (int j = threadIdx.x; j < size; j += blockDim.x)
        common.places[BE_AT(int32_t, given.blocks[3], member, j, 0)] = j;
    own.each(first, [&](be_number &value, int row, int column) {
        value = row - size == column ? given.beta : -given.alpha * value;
    });
    __syncthreads();
    own.pass(&BE_AT(be_number, given.blocks[2], member, 0, 0), (int)given.blocks[2].column_step,
             size);

    const auto is_result = [&](int row, int column) {
        return row >= size && row < 2 * size && column < size;
    };
    if (given.blocks[1].rows > 0) {
        long long largest = 0;
        own.each(first, [&](be_number &value, int row, int column) {
            const be_number old =
                is_result(row, column) ? reach(given.blocks[0], row - size, column) : value;
            largest = max(largest, is_result(row, column) ? size_bits(value - old) : 0);
        });
        raise_error(given.blocks[1], member, largest);
    }
    own.each(first, [&](be_number &value, int row, int column) {
        if (is_result(row, column))
            reach(given.blocks[0], row - size, column) = value;
    });
}

#define ENTRIES(depth, pieces, blocks)                                                             \
    extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, blocks)                         \
        BE_TYPED(eliminate_##depth)(IN_PLACE be_stack_arguments given)                             \
    {                                                                                              \
        eliminate<depth, pieces>(given);                                                           \
    }                                                                                              \
    extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, blocks)                         \
        BE_TYPED(complement_##depth)(IN_PLACE be_stack_arguments given)                            \
    {                                                                                              \
        complement<depth, pieces>(given);                                                          \
    }

ENTRIES(1, BE_PANEL_PIECES(1), 2 / BE_PARTS)
ENTRIES(2, BE_PANEL_PIECES(2), 1)
ENTRIES(3, BE_PANEL_PIECES(3), 1)
