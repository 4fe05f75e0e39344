/* The delayed update, which brings the accepted flips of a few squares into G in one pass.
 *
 * A block of threads takes a tile of columns. Square s adds U_s T_s to the tile, where U_s is the
 * flipped columns of the square's panel. The block first makes every T_s in shared memory, from the
 * square's own rows of the tile, and then streams all rows through one product. */
#include "dqmc/kernels/cuda/sweep_common.cuh"
#include "dqmc/kernels/cuda/sweep_mma.cuh"

constexpr int COLUMNS = BE_UPDATE_COLUMNS;
constexpr int SIDE = BE_MOST_DECIDED;
constexpr int MOST_SITES = BE_MOST_DELAYED * SIDE;

/* The flips that a tile still lacks. Each square's are padded to a multiple of 8 with sites that
 * were not flipped. */
struct flips {
    /* By place in the list: the offset of U's column from G, and of S's column from `squares`. */
    alignas(16) int64_t panel_offsets[MOST_SITES], square_offsets[MOST_SITES];
    /* By site. */
    alignas(16) be_number changes[MOST_SITES];
    uint16_t places[MOST_SITES];
    /* By square: the first place. */
    int starts[BE_MOST_DELAYED + 1];
};

struct tile_job {
    const be_update_arguments &given;
    const flips &list;
    const be_number *g, *squares;
    const be_number *source; /* the tile's first column */
    int member, first_column, columns;
    int own_square; /* that the tile's columns lie in, or -1 */
};

__device__ inline const be_number *panel_of(const be_update_arguments &given, int member,
                                            int square)
{
    return square == 0 ? &BE_AT(const be_number, given.from, member, 0, given.first)
                       : &BE_AT(const be_number, given.panels, member, 0, SIDE *(square - 1));
}

/* By the first warp. */
__device__ inline void list_flips(const tile_job &job, flips &list)
{
    const be_update_arguments &given = job.given;
    const int lane = threadIdx.x;
    be_number changes[BE_MOST_DELAYED][2];
    foreach (i, 2 * BE_MOST_DELAYED)
        changes[i / 2][i % 2] =
            32 * i + lane < given.changes.rows && i / 2 >= job.own_square
                ? BE_AT(const be_number, given.changes, job.member, 32 * i + lane, 0)
                : 0;
    int start = 0;
    foreach (square, BE_MOST_DELAYED) {
        const uint64_t flipped = __ballot_sync(~0U, changes[square][0] != 0) |
                                 (uint64_t)__ballot_sync(~0U, changes[square][1] != 0) << 32;
        const int count = __popcll(flipped);
        const int end = start + ((count + 7) & ~7);
        foreach (half, 2) {
            const int site = 32 * half + lane;
            const int before = __popcll(flipped & ((1ULL << site) - 1));
            const bool is_flipped = flipped >> site & 1;
            const int place = start + (is_flipped ? before : count + site - before);
            const int column = is_flipped ? site : 0;
            list.changes[SIDE * square + site] = changes[square][half];
            list.places[SIDE * square + site] = place;
            if (place < end) {
                list.panel_offsets[place] =
                    panel_of(given, job.member, square) - job.g + column * given.from.column_step;
                list.square_offsets[place] = (SIDE * square + column) * given.squares.column_step;
            }
        }
        if (lane == 0) {
            list.starts[square] = start;
            list.starts[square + 1] = end;
        }
        start = end;
    }
}

/* T lies in shared memory by groups of 8 places, then by pieces of 8 columns, and then by real and
 * imaginary parts. An 8 x 8 piece is permuted, so that neither a row nor a pair of columns has
 * bank conflicts. */
extern __shared__ double2 mixed_rows[];

__device__ inline double *mixed_at(int place, int column)
{
    const int pair = column % 8 / 2;
    return (double *)mixed_rows + (place / 8 * COLUMNS + column / 8 * 8) * 8 * BE_PARTS +
           16 * pair + ((column % 2 * 8 + place % 8) ^ 4 * pair);
}

/* sums += A T, over the places from `first` to `end`. The lane loads column k of each band of A
 * from `left` + offsets[k], and does so `lead` steps before that column is used. */
template <int lead, int bands, int pieces>
__device__ inline void multiply(band<pieces> (&sums)[bands], const be_number *const (&left)[bands],
                                const int64_t *offsets, int first_column, int first, int end)
{
    if (first == end)
        return;
    offsets += coalesced_column(0);
    const double2 *mixed =
        (const double2 *)mixed_at(band_column(0), first_column + threadIdx.x % 32 / 4);
    band<1> loaded[lead][bands];
    const auto fetch = [&](int i, int k) {
        const longlong2 two = *(const longlong2 *)(offsets + k);
        foreach (b, bands)
            load_pairs(loaded[i][b].even[0], loaded[i][b].odd[0], left[b] + two.x, left[b] + two.y);
    };
    foreach (i, lead)
        fetch(i, min(first + 8 * i, end - 8));
    for (; first < end; first += 8 * lead)
        foreach (i, lead) {
            const int k = first + 8 * i;
            if (k >= end)
                break;
            number_pair even[bands], odd[bands];
            foreach (b, bands) {
                even[b] = from_coalesced(loaded[i][b].even[0]);
                odd[b] = from_coalesced(loaded[i][b].odd[0]);
            }
            if (k + 8 * lead < end)
                fetch(i, k + 8 * lead);
            foreach (piece, pieces) {
                const double2 *parts = mixed + (k * COLUMNS / 2 + 32 * piece) * BE_PARTS;
                const number_pair right = from_parts(parts[0], parts[32 * (BE_PARTS - 1)]);
                foreach (b, bands)
                    add_products(sums[b].even[piece], sums[b].odd[piece], even[b], odd[b], right);
            }
        }
}

/* Streaming accesses, for numbers that are used once. They leave U in the L2 cache. */
__device__ inline number_pair streamed_pair(const be_number *from)
{
    number_pair pair;
    foreach (part, BE_PARTS)
        ((double2 *)&pair)[part] = __ldcs((const double2 *)from + part);
    return pair;
}

__device__ inline void stream_pair(be_number *to, number_pair pair)
{
    foreach (part, BE_PARTS)
        __stcs((double2 *)to + part, ((const double2 *)&pair)[part]);
}

/* For a coalesced access. Columns past the `count` that exist repeat the last one. */
template <bool is_whole, int pieces>
__device__ inline void load_band(band<pieces> &values, const be_number *from, int step, int first,
                                 int count)
{
    const int own = afresh(first + coalesced_column(0));
    const auto column_at = [&](int column) {
        return from + (is_whole ? column : min(column, count - 1)) * step;
    };
    if (is_whole)
        foreach (j, 2 * pieces) {
            const number_pair pair = streamed_pair(column_at(own + 8 * (j / 2) + j % 2));
            values.at(0, j) = pair.x;
            values.at(1, j) = pair.y;
        }
    else
        foreach (piece, pieces)
            load_pairs(values.even[piece], values.odd[piece], column_at(own + 8 * piece),
                       column_at(own + 8 * piece + 1));
}

/* With c the changes, and R the square's rows of diag(c) (G - I) after the earlier squares' flips,
 * T = diag(1 / (1 + c)) (R + diag(c) S' R). A warp takes 16 rows of 8 `pieces` columns. */
template <int pieces, int lead> __device__ inline void mix_rows(const tile_job &job, int square)
{
    const be_update_arguments &given = job.given;
    const flips &list = job.list;
    const int warp = threadIdx.x / 32;
    const int in_square = warp % (SIDE / 16) * 16;
    const int first_column = warp / (SIDE / 16) * 8 * pieces;
    const int site = SIDE * square + in_square + 2 * (threadIdx.x % 32 / 4);
    const int row = given.first + SIDE * square + in_square + coalesced_row();
    const int read_row = row < given.from.rows ? row : 0;
    const int start = list.starts[square];
    const int end = list.starts[square + 1];
    const auto share = [&](band<pieces> &values) {
        foreach (odd, 2) {
            const int place = list.places[site + odd];
            if (place >= end)
                continue;
            foreach (j, 2 * pieces) {
                const be_number value = list.changes[site + odd] != 0 ? values.at(odd, j) : 0;
                double *parts =
                    mixed_at(place, first_column + band_column(j % 2)) + j / 2 * 64 * BE_PARTS;
                foreach (part, BE_PARTS)
                    parts[64 * part] = part == 0 ? be_real(value) : be_imaginary(value);
            }
        }
        __syncthreads();
    };

    band<pieces> rows;
    load_band<false>(rows, job.source + read_row, (int)given.from.column_step, first_column,
                     job.columns);
    band<pieces> sum[1] = {};
    multiply<lead>(sum, {job.g + read_row}, list.panel_offsets, first_column, 0, start);
    foreach (piece, pieces) {
        rows.even[piece] = from_coalesced(rows.even[piece]);
        rows.odd[piece] = from_coalesced(rows.odd[piece]);
    }
    const int diagonal = given.first + site - job.first_column - first_column;
    foreach (odd, 2)
        foreach (j, 2 * pieces)
            rows.at(odd, j) = list.changes[site + odd] * (rows.at(odd, j) + sum[0].at(odd, j) -
                                                          (diagonal + odd == band_column(j)));
    share(rows);

    sum[0] = {};
    multiply<lead>(sum, {job.squares + in_square + coalesced_row()}, list.square_offsets,
                   first_column, start, end);
    foreach (odd, 2) {
        const be_number change = list.changes[site + odd];
        const be_number scale = reciprocal(1 + change);
        foreach (j, 2 * pieces)
            rows.at(odd, j) = scale * (rows.at(odd, j) + change * sum[0].at(odd, j));
    }
    __syncthreads();
    share(rows);
}

/* Bands of 16 rows of the tile. Those in the tile's own square start as S', which already has that
 * square's flips. */
template <bool is_whole, int bands, int pieces, int lead>
__device__ inline void update_bands(const tile_job &job, int first_row)
{
    const be_update_arguments &given = job.given;
    const int size = (int)given.from.rows;
    const int square_row = given.first + SIDE * job.own_square;
    const bool is_own = job.own_square >= 0 && (unsigned)(first_row - square_row) < SIDE;
    int rows[bands], read_rows[bands];
    const be_number *left[bands];
    foreach (b, bands) {
        rows[b] = first_row + 16 * b + coalesced_row();
        read_rows[b] = is_whole || rows[b] < size ? rows[b] : first_row;
        left[b] = job.g + read_rows[b];
    }
    /* Sums that started from G would keep the order of memory in their registers, and be moved
     * into the tensor cores' order and back at every step. */
    band<pieces> sums[bands] = {};
    multiply<lead>(sums, left, job.list.panel_offsets, 0,
                   is_own ? job.list.starts[job.own_square + 1] : 0,
                   job.list.starts[BE_MOST_DELAYED]);

    const int step = (int)(is_own ? given.squares : given.from).column_step;
    const be_number *from =
        is_own ? job.squares + (job.first_column - given.first) * step - square_row : job.source;
    be_number *to =
        &BE_AT(be_number, given.to, job.member, 0, job.first_column - given.first_column);
    const int to_step = afresh((int)given.to.column_step);
    constexpr int AT_ONCE = bands == 1 ? 4 / BE_PARTS : pieces;
    foreach (b, bands)
        foreach (part, pieces / AT_ONCE) {
            band<AT_ONCE> old;
            load_band<is_whole>(old, from + read_rows[b], step, 8 * AT_ONCE * part, job.columns);
            foreach (i, 2 * AT_ONCE) {
                const int j = 2 * AT_ONCE * part + i;
                const number_pair sum = to_coalesced(pair_of(sums[b].at(0, j), sums[b].at(1, j)));
                if (is_whole)
                    stream_pair(to + rows[b] + coalesced_column(j) * to_step,
                                pair_of(old.at(0, i) + sum.x, old.at(1, i) + sum.y));
                else
                    store_pair(to + rows[b] + coalesced_column(j) * to_step, old.at(0, i) + sum.x,
                               old.at(1, i) + sum.y,
                               coalesced_column(j) < job.columns ? size - rows[b] : 0);
            }
        }
}

/* By one warp: 16 rows of the tile. */
__device__ inline void prefetch_band(const tile_job &job, int row)
{
    for (int j = threadIdx.x % 32; j < job.columns && row < job.given.from.rows; j += 32)
        foreach (line, 16 / LINE)
            prefetch(job.source + row + line * LINE + j * (int)job.given.from.column_step);
}

/* By all warps but the first: what `mix_rows` will read. */
__device__ inline void prefetch_squares(const tile_job &job, int first_site)
{
    const be_update_arguments &given = job.given;
    const int thread = threadIdx.x - 32;
    const int threads = blockDim.x - 32;
    const int sites = (int)given.changes.rows;
    for (int site = first_site + thread / 32 * 16; site < sites; site += threads / 32 * 16)
        prefetch_band(job, given.first + site);
    for (int i = first_site * SIDE + thread * LINE; i < sites * SIDE; i += threads * LINE)
        prefetch(job.squares + i);
}

__device__ inline tile_job job_of(const be_update_arguments &given, const flips &list, int number)
{
    const int member = number / (given.tiles * given.bands);
    const int first_column = given.first_column + number % given.tiles * COLUMNS;
    const int in_squares = first_column - given.first;
    const int own_square = (unsigned)in_squares < given.changes.rows ? in_squares / SIDE : -1;
    const be_number *g = &BE_AT(const be_number, given.from, member, 0, 0);
    return {given,
            list,
            g,
            &BE_AT(const be_number, given.squares, member, 0, 0),
            own_square > 0 ? &BE_AT(const be_number, given.panels, member, 0, in_squares - SIDE)
                           : g + first_column * given.from.column_step,
            member,
            first_column,
            min(COLUMNS, given.first_column + (int)given.to.columns - first_column),
            own_square};
}

/* All warps together take `rows` rows at a time. */
template <int rows, int lead, int mix_lead>
__device__ inline void update(const be_update_arguments &given)
{
    constexpr int WARPS = BE_SWEEP_THREADS / 32;
    constexpr int BANDS = rows / 16 / WARPS;
    constexpr int PIECES = COLUMNS / 8;
    __shared__ flips list;
    const int number = block_number(given.goes_back);
    const tile_job job = job_of(given, list, number);
    const int first_square = max(job.own_square, 0);
    if (threadIdx.x < 32)
        list_flips(job, list);
    else
        prefetch_squares(job, SIDE * first_square);
    __syncthreads();
#pragma unroll 1
    for (int square = first_square; SIDE * square < given.changes.rows; square++)
        mix_rows<PIECES * SIDE / 16 / WARPS, mix_lead>(job, square);

    const int first_row =
        number / given.tiles % given.bands * given.band_rows + threadIdx.x / 32 * 16 * BANDS;
    const int size = (int)given.from.rows;
    const int end = min(size, first_row + given.band_rows);
    for (int row = first_row; row < end; row += rows) {
        foreach (b, BANDS)
            prefetch_band(job, row + 16 * b);
        if (row + 16 * BANDS <= size && job.columns == COLUMNS)
            update_bands<true, BANDS, PIECES, lead>(job, row);
        else
            update_bands<false, BANDS, PIECES, lead>(job, row);
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, 2)
    BE_TYPED(update)(IN_PLACE be_update_arguments given)
{
    update<BE_UPDATE_ROWS, 1, 2 / BE_PARTS>(given);
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS, 1)
    BE_TYPED(update_long)(IN_PLACE be_update_arguments given)
{
    update<BE_LONG_UPDATE_ROWS, 2 / BE_PARTS, 6 / BE_PARTS>(given);
}
