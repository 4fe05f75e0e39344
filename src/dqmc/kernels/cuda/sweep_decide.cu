/* The kernels that decide flips.
 *
 * A block of threads holds a walker's squares in its registers, and each warp holds 16 rows of one
 * spin. The sites are taken in groups of 8. The first warp decides a group from the group's 8 x 8
 * submatrix, and two products then apply the accepted flips to the whole square (a submatrix
 * update). */
#include "dqmc/kernels/cuda/sweep_common.cuh"
#include "dqmc/kernels/cuda/sweep_mma.cuh"
#include "dqmc/kernels/sweep_rules.h"

template <int spins, int pieces> struct table {
    static constexpr int MOST = 8 * pieces;
    /* A group's rows of S, and then of S - I, by column. Groups take the two in turn. */
    alignas(16) be_number rows[2][spins][MOST][8];
    /* M, and the group's own piece afterwards. */
    number_pair mixers[spins][32], corners[spins][32];
    /* c = D'/D - 1, and c / (1 + c). */
    alignas(16) be_number changes[spins][MOST], weights[spins][MOST];
    double thresholds[MOST];
    uint8_t accepted[pieces];
};

/* By one warp. Lane 4 g + t holds rows 2t and 2t + 1 of column g. */
template <int spins, int pieces>
__device__ inline void decide_group(table<spins, pieces> &common, int group)
{
    const int lane = threadIdx.x;
    const int column = lane / 4;
    const int row = 2 * (lane % 4);
    const int first = 8 * group;
    number_pair own[spins];
    foreach (spin, spins) {
        number_pair &pair = *(number_pair *)&common.rows[group % 2][spin][first + column][row];
        own[spin] = pair;
        pair = pair_of(pair.x - (row == column), pair.y - (row + 1 == column));
    }
    unsigned accepted = 0;
#pragma unroll 2
    for (int k = 0; k < 8; k++) {
        /* The site's own row and column are only scaled. */
        be_number ratios[spins];
        number_pair shifts[spins];
        const bool is_scaled[2] = {column == k || row == k, column == k || row + 1 == k};
        foreach (spin, spins)
            ratios[spin] = 1 + common.changes[spin][first + k] *
                                   (1 - shuffle(k % 2 ? own[spin].y : own[spin].x, 4 * k + k / 2));
        foreach (spin, spins) {
            const be_number change = common.changes[spin][first + k];
            const be_number across = change * shuffle(k % 2 ? own[spin].y : own[spin].x, k / 2, 4);
            const be_number scale = column == k ? 1 : 1 + change;
            const be_number upper = shuffle(own[spin].x, 4 * k + lane % 4);
            const be_number lower = shuffle(own[spin].y, 4 * k + lane % 4);
            shifts[spin] = pair_of(is_scaled[0] ? own[spin].x * scale : upper * across,
                                   is_scaled[1] ? own[spin].y * scale : lower * across);
        }
        const be_number ratio = ratios[0] * ratios[spins - 1];
        const bool is_accepted = common.thresholds[first + k] < be_size(ratio);
        const be_number inverse = reciprocal(ratio);
        accepted |= is_accepted << k;
        foreach (spin, spins) {
            const be_number factor = ratios[spins - 1 - spin] * inverse;
            const number_pair flipped =
                pair_of(fma(shifts[spin].x, factor, is_scaled[0] ? 0.0 : own[spin].x),
                        fma(shifts[spin].y, factor, is_scaled[1] ? 0.0 : own[spin].y));
            own[spin] = is_accepted ? flipped : own[spin];
        }
    }
    /* M_ij = c_i / (1 + c_i) (I + S' diag(c))_ij, among the flipped sites. */
    foreach (spin, spins) {
        const be_number change = accepted >> column & 1 ? common.changes[spin][first + column] : 0;
        const auto entry = [&](int i, be_number value) -> be_number {
            return accepted >> i & 1
                       ? common.weights[spin][first + i] * (value * change + (i == column))
                       : 0;
        };
        common.corners[spin][lane] = own[spin];
        common.mixers[spin][lane] = pair_of(entry(row, own[spin].x), entry(row + 1, own[spin].y));
    }
    common.accepted[group] = accepted;
}

/* Returns the field of the thread's site. Places past the last site are never flipped. */
template <int spins, int pieces>
__device__ inline int fill_table(const be_flip_arguments &given, int walker,
                                 table<spins, pieces> &common)
{
    const int site = threadIdx.x;
    const bool exists = site < given.blocks[0].rows;
    if (site >= common.MOST)
        return 0;
    const int field = exists ? BE_AT(int8_t, given.blocks[6], walker, site, 0) : 0;
    const double uniform = be_uniform(given.draw, BE_FOR_FLIP, walker, site);
    foreach (spin, spins) {
        const be_number change =
            exists ? be_change(given.blocks[5], site, field * be_coupling(given.options, spin)) : 0;
        common.changes[spin][site] = change;
        common.weights[spin][site] = change * reciprocal(1 + change);
    }
    common.thresholds[site] =
        exists ? be_threshold(uniform, given.options, common.changes[0][site]) : INFINITY;
    return field;
}

template <int spins, int pieces> __device__ inline void decide(const be_flip_arguments &given)
{
    __shared__ table<spins, pieces> common;
    const be_block *blocks = given.blocks;
    const int walker = block_number(given.goes_back);
    const int size = (int)blocks[0].rows;
    const int lane = threadIdx.x % 32;
    const int spin = threadIdx.x / 32 / (pieces / 2);
    const int row = threadIdx.x / 32 % (pieces / 2) * 16 + 2 * (lane / 4);

    band<pieces> square;
    const be_number *from = &BE_AT(const be_number, blocks[2 + spin], walker, row, 0);
    foreach (j, 2 * pieces) {
        const number_pair pair =
            row < size && band_column(j) < size
                ? *(const number_pair *)(from + band_column(j) * (int)blocks[2 + spin].column_step)
                : pair_of(0, 0);
        square.at(0, j) = pair.x;
        square.at(1, j) = row + 1 < size ? pair.y : 0;
    }
    const int field = fill_table(given, walker, common);

#pragma unroll 1
    for (int group = 0; 8 * group < size; group++) {
        be_number(*rows)[8] = common.rows[group % 2][spin];
        if (row / 8 == group) {
            foreach (j, 2 * pieces)
                *(number_pair *)&rows[band_column(j)][row % 8] =
                    pair_of(square.at(0, j), square.at(1, j));
        }
        __syncthreads();
        if (threadIdx.x < 32)
            decide_group(common, group);
        number_pair even = square.even[0], odd = square.odd[0];
        foreach (j, pieces) {
            even = j == group ? square.even[j] : even;
            odd = j == group ? square.odd[j] : odd;
        }
        __syncthreads();
        number_pair left[2] = {};
        add_products(left[0], left[1], even, odd, common.mixers[spin][lane]);
        foreach (j, pieces)
            add_products(square.even[j], square.odd[j], left[0], left[1],
                         ((const number_pair *)rows)[32 * j + lane]);
        const be_number *corner =
            (const be_number *)common.corners[spin] + 8 * band_column(0) + row % 8;
        foreach (j, pieces)
            if (j == group && row / 8 == group)
                load_pairs(square.even[j], square.odd[j], corner, corner + 8);
    }

    be_number *to = &BE_AT(be_number, blocks[spin], walker, row, 0);
    foreach (j, 2 * pieces)
        store_pair(to + band_column(j) * (int)blocks[spin].column_step, square.at(0, j),
                   square.at(1, j), band_column(j) < size ? size - row : 0);
    const int site = threadIdx.x;
    const bool is_accepted = site < size && (common.accepted[site / 8] >> site % 8 & 1);
    if (site < size) {
        BE_AT(int8_t, blocks[6], walker, site, 0) = is_accepted ? -field : field;
        foreach (i, spins)
            BE_AT(be_number, blocks[4], walker, site, i) =
                is_accepted ? common.changes[i][site] : 0;
    }
    const int count = __syncthreads_count(is_accepted);
    if (threadIdx.x == 0)
        BE_AT(double, blocks[7], walker, 0, 0) += count;
}

/* The warps that fit on a multiprocessor, given the registers that their squares take. */
#define RESIDENT_WARPS(bands) (BE_PARTS == 1 ? 16 : (bands) <= 2 ? 12 : 8)

#define DECIDE(spins, bands)                                                                       \
    extern "C" __global__ void __launch_bounds__(32 * spins * bands,                               \
                                                 RESIDENT_WARPS(bands) / (spins * bands))          \
        BE_TYPED(decide_##spins##_##bands)(IN_PLACE be_flip_arguments given)                       \
    {                                                                                              \
        decide<spins, 2 * bands>(given);                                                           \
    }

DECIDE(1, 1)
DECIDE(1, 2)
DECIDE(1, 3)
DECIDE(1, 4)
DECIDE(2, 1)
DECIDE(2, 2)
DECIDE(2, 3)
DECIDE(2, 4)

extern "C" __global__ void BE_TYPED(move_globally)(IN_PLACE be_flip_arguments given)
{
    const int64_t walker = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (walker < given.batch)
        be_move_globally(given.blocks, given.draw, given.options, walker);
}
