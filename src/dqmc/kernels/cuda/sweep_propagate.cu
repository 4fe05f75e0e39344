/* A warp holds one vector in its registers, as an ny x nx grid, and takes it through all the
 * slices. Rows of a matrix pass through shared memory, so that neighbours are read together. */
#include "dqmc/kernels/cuda/sweep_common.cuh"
#include "dqmc/kernels/cuda/sweep_mma.cuh"
#include "dqmc/kernels/sweep_rules.h"

#include <cuda_pipeline_primitives.h>

constexpr int WARPS = BE_PROPAGATE_THREADS / 32;

/* A grid too large for registers lives in local memory, and gains nothing from unrolling. */
#define EACH_PIECE(index, count)                                                                   \
    _Pragma("unroll (pieces <= BE_MOST_SHARED_PIECES ? pieces : 1)") for (int index = 0;           \
                                                                          index < (count);         \
                                                                          index++)

template <int pieces> struct grid {
    double2 at[pieces][pieces];
};

/* The hopping is real, so it takes one part at a time. */
template <int pieces> struct vector_grids {
    grid<pieces> parts[BE_PARTS];
};

/* What one block of threads works on. */
struct job {
    const be_propagate_arguments &given;
    const double *factors;
    const double2 *shared_factors;
    const int8_t *fields;
    int coupling;
};

/* A lane's entries of one piece of a factor: 0 for X, 1 for Y, and then their transposes. */
__device__ inline double2 read_factor(const job &work, int factor, int row, int column, int lane)
{
    const be_kronecker shape = work.given.shape;
    const int side = factor % 2 ? shape.ny : shape.nx;
    const double *matrix = work.factors + factor % 2 * shape.nx * shape.nx;
    const int i = 8 * row + lane / 4;
    const int j = 8 * column + 2 * (lane % 4);
    const int i_step = factor < 2 ? 1 : side;
    const int j_step = factor < 2 ? side : 1;
    return make_double2(i < side && j < side ? matrix[i * i_step + j * j_step] : 0,
                        i < side && j + 1 < side ? matrix[i * i_step + (j + 1) * j_step] : 0);
}

template <int pieces>
__device__ inline double2 piece_of(const job &work, int factor, int row, int column)
{
    const int lane = threadIdx.x % 32;
    return pieces <= BE_MOST_SHARED_PIECES
               ? work.shared_factors[((factor * pieces + row) * pieces + column) * 32 + lane]
               : read_factor(work, factor, row, column, lane);
}

/* factor times the transpose of `in`. */
template <int pieces>
__device__ inline grid<pieces> contract(const job &work, int factor, const grid<pieces> &in)
{
    grid<pieces> out;
    EACH_PIECE(pair, pieces / 2)
    {
        double2 sums[2][pieces] = {};
        EACH_PIECE(k, pieces)
        {
            const double2 first = piece_of<pieces>(work, factor, 2 * pair, k);
            const double2 second = piece_of<pieces>(work, factor, 2 * pair + 1, k);
            foreach (j, pieces)
                add_products(sums[0][j], sums[1][j], first, second, in.at[j][k]);
        }
        foreach (i, 2 * pieces)
            out.at[2 * pair + i % 2][i / 2] = sums[i % 2][i / 2];
    }
    foreach (j, pieces % 2 * pieces) {
        out.at[pieces - 1][j] = make_double2(0, 0);
        foreach (k, pieces)
            add_product(out.at[pieces - 1][j], piece_of<pieces>(work, factor, pieces - 1, k),
                        in.at[j][k]);
    }
    return out;
}

/* Calls `visit` with each pair that the lane holds, its first site, and how many of the two exist.
 */
template <int pieces, typename visitor>
__device__ inline void each_pair(be_kronecker shape, vector_grids<pieces> &vector, visitor visit)
{
    const int lane = threadIdx.x % 32;
    EACH_PIECE(i, pieces)
    EACH_PIECE(j, pieces)
    {
        const int y = 8 * i + lane / 4;
        const int x = 8 * j + 2 * (lane % 4);
        number_pair pair =
            from_parts(vector.parts[0].at[i][j], vector.parts[BE_PARTS - 1].at[i][j]);
        visit(pair, x + shape.nx * y, y < shape.ny ? shape.nx - x : 0);
        foreach (part, BE_PARTS)
            vector.parts[part].at[i][j] = part_of(pair, part);
    }
}

template <int pieces>
__device__ inline void scale_by_slice(const job &work, vector_grids<pieces> &vector, int slice)
{
    const be_propagate_arguments &given = work.given;
    const int8_t *fields = work.fields + slice * given.fields.column_step;
    const be_number *larger = (const be_number *)given.growth.elements;
    const be_number *smaller = larger + given.growth.column_step;
    if (given.growth.row_step == 0 && given.is_paired) {
        const be_number plus = given.alpha * (work.coupling > 0 ? *larger : *smaller);
        const be_number minus = given.alpha * (work.coupling > 0 ? *smaller : *larger);
        each_pair(given.shape, vector, [&](number_pair &pair, int site, int count) {
            const int two = count > 0 ? *(const uint16_t *)(fields + site) : 0;
            pair.x *= two & 0x80 ? minus : plus;
            pair.y *= two & 0x8000 ? minus : plus;
        });
        return;
    }
    const int step = (int)given.growth.row_step;
    const auto factor = [&](int site) {
        return given.alpha * (fields[site] == work.coupling ? larger : smaller)[site * step];
    };
    each_pair(given.shape, vector, [&](number_pair &pair, int site, int count) {
        pair.x *= count > 0 ? factor(site) : 0;
        pair.y *= count > 1 ? factor(site + 1) : 0;
    });
}

template <int pieces> __device__ inline void hop(const job &work, vector_grids<pieces> &vector)
{
    const be_kronecker shape = work.given.shape;
#pragma unroll 1
    for (int factor = 0;; factor += 2) {
        foreach (part, BE_PARTS)
            vector.parts[part] =
                contract(work, factor + 1, contract(work, factor, vector.parts[part]));
        if (factor == 2 || !shape.has_spectrum)
            return;
        const double *spectrum = work.factors + shape.nx * shape.nx + shape.ny * shape.ny;
        each_pair(shape, vector, [&](number_pair &pair, int site, int count) {
            pair.x *= count > 0 ? spectrum[site] : 0;
            pair.y *= count > 1 ? spectrum[site + 1] : 0;
        });
    }
}

template <int pieces>
__device__ inline vector_grids<pieces> load_vector(const be_propagate_arguments &given,
                                                   const be_number *from)
{
    vector_grids<pieces> vector = {};
    if (given.is_paired)
        each_pair(given.shape, vector, [&](number_pair &pair, int site, int count) {
            pair = count > 0 ? *(const number_pair *)(from + site) : pair_of(0, 0);
        });
    else
        each_pair(given.shape, vector, [&](number_pair &pair, int site, int count) {
            pair = pair_of(count > 0 ? from[site] : 0, count > 1 ? from[site + 1] : 0);
        });
    return vector;
}

template <int pieces>
__device__ inline void store_vector(const be_propagate_arguments &given,
                                    vector_grids<pieces> &vector, be_number *to)
{
    each_pair(given.shape, vector, [&](number_pair &pair, int site, int count) {
        if (given.is_paired) {
            if (count > 0)
                *(number_pair *)(to + site) = pair;
        } else {
            if (count > 0)
                to[site] = pair.x;
            if (count > 1)
                to[site + 1] = pair.y;
        }
    });
}

template <int pieces>
__device__ inline void propagate_vector(const job &work, be_number *to, const be_number *from)
{
    const be_propagate_arguments &given = work.given;
    const int slices = (int)given.fields.columns;
    const bool is_reversed = given.options & BE_REVERSED;
    vector_grids<pieces> vector = load_vector<pieces>(given, from);
    /* Hops and diagonals alternate, and either may come first. */
#pragma unroll 1
    for (int step = is_reversed; step < max(2 * slices + is_reversed, 1); step++) {
        if (step % 2 == 0)
            hop(work, vector);
        else
            scale_by_slice(work, vector, is_reversed ? slices - 1 - step / 2 : step / 2);
    }
    if (slices == 0)
        each_pair(given.shape, vector, [&](number_pair &pair, int, int) {
            pair = pair_of(pair.x * given.alpha, pair.y * given.alpha);
        });
    store_vector(given, vector, to);
}

template <int pieces>
__device__ inline void propagate_rows(const job &work, be_number *to, const be_number *from,
                                      int count, bool has_more, be_number *staged)
{
    const be_propagate_arguments &given = work.given;
    const int sites = (int)given.to[0].rows;
    const int row = threadIdx.x & (given.width - 1);
    const int step = BE_PROPAGATE_THREADS / given.width;
    const int start = row < count ? threadIdx.x / given.width : sites;
    be_number *own = staged + row * given.stride;
#pragma unroll 8
    for (int site = start; site < sites; site += step)
        __pipeline_memcpy_async(own + site, from + row + site * given.from[0].row_step,
                                sizeof(be_number));
    __pipeline_commit();
    for (int site = threadIdx.x; has_more && site < sites; site += BE_PROPAGATE_THREADS)
        prefetch(from + given.width + site * given.from[0].row_step);
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int i = threadIdx.x / 32; i < count; i += WARPS)
        propagate_vector<pieces>(work, staged + i * given.stride, staged + i * given.stride);
    __syncthreads();
#pragma unroll 8
    for (int site = start; site < sites; site += step)
        to[row + site * given.to[0].row_step] = own[site];
}

template <int pieces, bool by_rows>
__device__ inline void propagate(const be_propagate_arguments &given)
{
    extern __shared__ double2 shared[];
    const int number = block_number(given.goes_back);
    const int matrix = number / given.per_matrix;
    const int walker = matrix / given.spins;
    const int spin = matrix % given.spins;
    const job work = {given, &BE_AT(const double, given.factors, 0, 0, spin), shared,
                      &BE_AT(const int8_t, given.fields, walker, 0, 0),
                      be_coupling(given.options, spin)};
    const int factor_pairs = pieces <= BE_MOST_SHARED_PIECES
                                 ? (given.shape.has_spectrum ? 4 : 2) * pieces * pieces * 32
                                 : 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < factor_pairs; i += BE_PROPAGATE_THREADS)
        shared[i] = read_factor(work, i / 32 / pieces / pieces, i / 32 / pieces % pieces,
                                i / 32 % pieces, i % 32);

    const int first = number % given.per_matrix * given.per_block;
    const int count = min(given.per_block, (int)given.to[0].columns - first);
    be_number *to = &BE_AT(be_number, given.to[spin], walker, 0, first);
    const be_number *from = &BE_AT(const be_number, given.from[spin], walker, 0, first);
    if (by_rows) {
        for (int i = 0; i < count; i += given.width)
            propagate_rows<pieces>(work, to + i, from + i, min(given.width, count - i),
                                   i + given.width < count, (be_number *)(shared + factor_pairs));
        return;
    }
    __syncthreads();
    for (int i = threadIdx.x / 32; i < count; i += WARPS) {
        for (int site = threadIdx.x % 32 * LINE; i + WARPS < count && site < given.to[0].rows;
             site += 32 * LINE)
            prefetch(from + (i + WARPS) * given.from[0].column_step + site);
        propagate_vector<pieces>(work, to + i * given.to[0].column_step,
                                 from + i * given.from[0].column_step);
    }
}

#define ENTRIES(pieces, blocks)                                                                    \
    extern "C" __global__ void __launch_bounds__(BE_PROPAGATE_THREADS, blocks)                     \
        BE_TYPED(propagate_columns_##pieces)(IN_PLACE be_propagate_arguments given)                \
    {                                                                                              \
        propagate<pieces, false>(given);                                                           \
    }                                                                                              \
    extern "C" __global__ void __launch_bounds__(BE_PROPAGATE_THREADS, blocks)                     \
        BE_TYPED(propagate_rows_##pieces)(IN_PLACE be_propagate_arguments given)                   \
    {                                                                                              \
        propagate<pieces, true>(given);                                                            \
    }

ENTRIES(1, BE_PARTS == 1 ? 8 : 6)
ENTRIES(2, 4)
ENTRIES(3, 4 - BE_PARTS)
ENTRIES(4, 2)
ENTRIES(6, 1)
ENTRIES(8, 1)

/* Without hopping: one slice's diagonal, or none, on a column of the matrix as it is stored. */
extern "C" __global__ void __launch_bounds__(BE_PROPAGATE_THREADS)
    BE_TYPED(propagate_diagonal)(IN_PLACE be_propagate_arguments given)
{
    const int matrix = blockIdx.x / given.per_matrix;
    const int walker = matrix / given.spins;
    const int spin = matrix % given.spins;
    const int line = blockIdx.x % given.per_matrix;
    const bool by_rows = given.stride != 0;
    const int length = (int)(by_rows ? given.to[0].columns : given.to[0].rows);
#pragma unroll 4
    for (int i = threadIdx.x; i < length; i += BE_PROPAGATE_THREADS) {
        const int site = by_rows ? line : i;
        const int vector = by_rows ? i : line;
        be_number value = BE_AT(const be_number, given.from[spin], walker, site, vector);
        for (int slice = 0; slice < given.fields.columns; slice++)
            value *= given.alpha * BE_AT(const be_number, given.growth, 0, site,
                                         BE_AT(const int8_t, given.fields, walker, site, slice) !=
                                             be_coupling(given.options, spin));
        BE_AT(be_number, given.to[spin], walker, site, vector) =
            given.fields.columns > 0 ? value : value * given.alpha;
    }
}
