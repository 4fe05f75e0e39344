/* Wick's theorem for one pair of sites, and where its terms go. C and CUDA C++ both read this. */
#ifndef BE_DQMC_KERNELS_MEASURE_TERMS_H
#define BE_DQMC_KERNELS_MEASURE_TERMS_H

#include "dqmc/kernels/measure.h"
#include "dqmc/kernels/number.h"
#include "dqmc/kernels/sweep.h"
#include "routines/block.h"

/* The places of the blocks in a call. */
enum { BE_BLOCK_SUMS, BE_BLOCK_SIGNS, BE_BLOCK_GREENS };
enum { BE_EQUAL_PAIRS = 4, BE_EQUAL_STARTS, BE_EQUAL_WEIGHTS };
enum { BE_LAGGED_BACKWARD = 4, BE_LAGGED_LATE = 6, BE_LAGGED_EARLY = 8, BE_LAGGED_PAIRS = 10 };
enum { BE_WAVES_TABLES = 4, BE_TRACES_TABLES = 6 };

/* After the BE_PAIR_SUMS come those that differ at beta - tau. */
enum { BE_MIRROR_GREEN_UP = BE_PAIR_SUMS, BE_MIRROR_GREEN_DOWN, BE_MIRROR_PAIR, BE_PAIR_TERMS };

/* At equal times, these do: G_ij times the other spin's (n_i - 1/2) (n_j - 1/2). */
enum { BE_DRESSED_UP = BE_PAIR_SUMS, BE_DRESSED_DOWN, BE_EQUAL_TERMS };

/* A class's share of each sum from BE_SUM_DENSITY to BE_SUM_COMMUTATOR. */
enum { BE_SHARES = BE_SUM_COMMUTATOR - BE_SUM_DENSITY + 1 };

typedef struct {
    be_number up, down;
} be_spins;

BE_ON_BOTH be_number be_walker_weight(const be_block *blocks, int64_t member)
{
    return BE_AT(be_number, blocks[BE_BLOCK_SIGNS], member, BE_WEIGHT, 0);
}

/* `spins` are two blocks with a row step of 1. */
BE_ON_BOTH be_spins be_both_at(const be_block *spins, int64_t member, int64_t i, int64_t j)
{
    const be_spins both = {
        ((const be_number *)spins[0]
             .elements)[member * spins[0].member_step + j * spins[0].column_step + i],
        ((const be_number *)spins[1]
             .elements)[member * spins[1].member_step + j * spins[1].column_step + i]};
    return both;
}

/* What a pair's Green's functions count for. */
typedef struct {
    be_spins each;
    be_number both;
} be_factors;

BE_ON_BOTH be_number be_conjugate(be_number value)
{
    return be_number_of(be_real(value), -be_imaginary(value));
}

BE_ON_BOTH be_factors be_reversed_factors(be_factors factors)
{
    const be_factors reversed = {{be_conjugate(factors.each.up), be_conjugate(factors.each.down)},
                                 be_conjugate(factors.both)};
    return reversed;
}

BE_ON_BOTH be_factors be_factors_of(const be_block *pairs, int64_t at)
{
    const int32_t *packed = (const int32_t *)pairs->elements;
    const double sign = (packed[at] >> 2 * BE_PAIR_SITE_BITS) - 1;
    be_factors factors = {{sign, sign}, 1};
    if (BE_PARTS == 2 && pairs->columns > 1) {
        factors.each = ((const be_spins *)(packed + pairs->column_step))[at];
        factors.both = factors.each.up * factors.each.down;
    }
    return factors;
}

/* From G_ij(l, 0), G_ji(0, l), G_ii(l, l) and G_jj(0, 0). */
BE_ON_BOTH void be_add_contractions(be_number *terms, be_factors factors, be_spins forward,
                                    be_spins backward, be_spins late, be_spins early, int is_lagged)
{
    const be_spins green = {factors.each.up * forward.up, factors.each.down * forward.down};
    terms[BE_PAIR_GREEN_UP] += green.up;
    terms[BE_PAIR_GREEN_DOWN] += green.down;
    terms[BE_PAIR_SAME] += (1 - late.up) * (1 - early.up) - backward.up * forward.up +
                           (1 - late.down) * (1 - early.down) - backward.down * forward.down;
    terms[BE_PAIR_OPPOSITE] += (1 - late.up) * (1 - early.down) + (1 - late.down) * (1 - early.up);
    terms[BE_PAIR_XX] -= backward.up * forward.down + backward.down * forward.up;
    terms[BE_PAIR_PAIR] += factors.both * forward.up * forward.down;
    if (!is_lagged) {
        terms[BE_DRESSED_UP] +=
            green.up * ((0.5 - late.down) * (0.5 - early.down) - backward.down * forward.down);
        terms[BE_DRESSED_DOWN] +=
            green.down * ((0.5 - late.up) * (0.5 - early.up) - backward.up * forward.up);
        return;
    }
    factors = be_reversed_factors(factors);
    terms[BE_MIRROR_GREEN_UP] -= factors.each.up * backward.up;
    terms[BE_MIRROR_GREEN_DOWN] -= factors.each.down * backward.down;
    terms[BE_MIRROR_PAIR] += factors.both * backward.up * backward.down;
}

/* `blocks` are those of measure_lagged if `is_lagged`, and else those of measure_equal. */
BE_ON_BOTH void be_add_ordered_pair(be_number *terms, const be_block *blocks, int64_t member, int i,
                                    int j, be_factors factors, int is_lagged)
{
    const be_block *forward = blocks + BE_BLOCK_GREENS;
    be_spins backward = be_both_at(is_lagged ? blocks + BE_LAGGED_BACKWARD : forward, member, j, i);
    if (!is_lagged && i == j) {
        backward.up -= 1;
        backward.down -= 1;
    }
    be_add_contractions(terms, factors, be_both_at(forward, member, i, j), backward,
                        be_both_at(is_lagged ? blocks + BE_LAGGED_LATE : forward, member, i, i),
                        be_both_at(is_lagged ? blocks + BE_LAGGED_EARLY : forward, member, j, j),
                        is_lagged);
}

/* Adds every `stride`-th pair of the class, from its pair number `lane`. */
BE_ON_BOTH void be_add_class(be_number *terms, const be_block *blocks, int64_t member,
                             int64_t index, int lane, int stride, int is_lagged)
{
    const be_block *tables = blocks + (is_lagged ? (int)BE_LAGGED_PAIRS : (int)BE_EQUAL_PAIRS);
    const int32_t *pairs = (const int32_t *)tables[0].elements;
    const int32_t *starts = (const int32_t *)tables[1].elements;
    const int32_t mask = (1 << BE_PAIR_SITE_BITS) - 1;
    for (int32_t at = starts[index] + lane; at < starts[index + 1]; at += stride) {
        const int i = pairs[at] & mask;
        const int j = pairs[at] >> BE_PAIR_SITE_BITS & mask;
        const be_factors factors = be_factors_of(tables, at);
        be_add_ordered_pair(terms, blocks, member, i, j, factors, is_lagged);
        if (i != j)
            be_add_ordered_pair(terms, blocks, member, j, i, be_reversed_factors(factors),
                                is_lagged);
    }
}

/* Adds a class's terms to the sums of measure_equal, and its part of the scalars to `shares`. */
BE_ON_BOTH void be_keep_equal(const be_number *terms, const be_block *blocks, int64_t member,
                              int64_t index, double alpha, be_number *shares)
{
    const be_number weight = alpha * be_walker_weight(blocks, member);
    double *sums =
        &BE_AT(double, blocks[BE_BLOCK_SUMS], member, BE_SCALAR_SUMS + BE_PAIR_SUMS * index, 0);
    for (int k = 0; k < BE_PAIR_SUMS; k++)
        sums[k] += be_real(weight * terms[k]);

    const double *weights = &BE_AT(double, blocks[BE_EQUAL_WEIGHTS], 0, 0, index);
    const be_number same = terms[BE_PAIR_SAME];
    const be_number opposite = terms[BE_PAIR_OPPOSITE];
#define SHARE(sum) shares[(sum)-BE_SUM_DENSITY]
    SHARE(BE_SUM_DENSITY) += weights[BE_CLASS_ON_SITE] * same;
    SHARE(BE_SUM_DENSITY_SQUARED) += weights[BE_CLASS_ALL_PAIRS] * (same + opposite);
    SHARE(BE_SUM_HOPPING) += weights[BE_CLASS_HOPPING_UP] * terms[BE_PAIR_GREEN_UP] +
                             weights[BE_CLASS_HOPPING_DOWN] * terms[BE_PAIR_GREEN_DOWN];
    SHARE(BE_SUM_DOUBLE_OCCUPANCY) += weights[BE_CLASS_ON_SITE] * opposite / 2;
    SHARE(BE_SUM_XX_STAGGERED) += weights[BE_CLASS_STAGGERED] * terms[BE_PAIR_XX];
    SHARE(BE_SUM_ZZ_STAGGERED) += weights[BE_CLASS_STAGGERED] * (same - opposite);
    for (int spin = 0; spin < 2; spin++)
        SHARE(BE_SUM_COMMUTATOR) += weights[BE_CLASS_HOPPING_UP + spin] *
                                    (weights[BE_CLASS_U_SQUARES] * terms[BE_PAIR_GREEN_UP + spin] -
                                     weights[BE_CLASS_U_PRODUCT] * terms[BE_DRESSED_UP + spin]);
#undef SHARE
}

/* `shares` are those of all classes together. */
BE_ON_BOTH void be_keep_scalars(const be_number *shares, const be_block *blocks, int64_t member,
                                double alpha)
{
    const be_number weight = alpha * be_walker_weight(blocks, member);
    const be_number *weights = &BE_AT(be_number, blocks[BE_BLOCK_SIGNS], member, 0, 0);
    /* The squares have poles of twice the order, and no mean unless those are cut off. */
    const double damping = fmin(1.0, 10 * be_real(weights[BE_WEIGHT_SIZE]));
    const double xx = damping * be_real(shares[BE_SUM_XX_STAGGERED - BE_SUM_DENSITY]);
    const double zz = damping * be_real(shares[BE_SUM_ZZ_STAGGERED - BE_SUM_DENSITY]);
    double *sums = &BE_AT(double, blocks[BE_BLOCK_SUMS], member, 0, 0);
    sums[BE_SUM_COUNT] += alpha * be_real(weights[BE_WEIGHT_SIZE]);
    sums[BE_SUM_SIGN] += alpha * be_real(weights[BE_WEIGHT]);
    sums[BE_SUM_SIGN_UP] += alpha * be_real(weights[BE_WEIGHT_UP]);
    sums[BE_SUM_SIGN_DOWN] += alpha * be_real(weights[BE_WEIGHT_DOWN]);
    for (int k = 0; k < BE_SHARES; k++)
        sums[BE_SUM_DENSITY + k] += be_real(weight * shares[k]);
    sums[BE_SUM_XX_STAGGERED_SQUARED] += be_real(weight) * xx * xx;
    sums[BE_SUM_ZZ_STAGGERED_SQUARED] += be_real(weight) * zz * zz;
}

BE_ON_BOTH void be_keep_lagged(const be_number *terms, const be_block *blocks, int64_t member,
                               int64_t index, int slice)
{
    const be_block sums = blocks[BE_BLOCK_SUMS];
    const be_number weight = be_walker_weight(blocks, member) * (slice == 0 ? 1 : 0.5);
    double *direct = &BE_AT(double, sums, member, BE_PAIR_SUMS *index, slice);
    double *mirror = &BE_AT(double, sums, member, BE_PAIR_SUMS *index, sums.columns - 1 - slice);
    for (int k = 0; k < BE_PAIR_SUMS; k++) {
        direct[k] += be_real(weight * terms[k]);
        mirror[k] += be_real(weight * terms[k == BE_PAIR_GREEN_UP     ? (int)BE_MIRROR_GREEN_UP
                                            : k == BE_PAIR_GREEN_DOWN ? (int)BE_MIRROR_GREEN_DOWN
                                            : k == BE_PAIR_PAIR       ? (int)BE_MIRROR_PAIR
                                                                      : k]);
    }
}

/* For measure_traces: every `stride`-th row's part of tr(V G), over both spins. */
BE_ON_BOTH be_number be_sparse_trace(const be_block *blocks, const be_block *spins, int64_t member,
                                     int64_t term, int lane, int stride)
{
    const be_block *tables = blocks + BE_TRACES_TABLES;
    be_number sum = 0;
    for (int spin = 0; spin < 2; spin++) {
        const int32_t *range =
            &BE_AT(int32_t, tables[2], 0, 0, term + spin * blocks[BE_BLOCK_SUMS].rows);
        for (int c = range[BE_FIRST_OF_V]; c < range[BE_END_OF_V]; c++)
            for (int64_t i = lane; i < tables[0].rows; i += stride)
                sum += BE_AT(double, tables[1], 0, i, c) *
                       BE_AT(be_number, spins[spin], member, BE_AT(int32_t, tables[0], 0, i, c), i);
    }
    return sum;
}

#endif
