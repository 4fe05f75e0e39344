/* The bridge link, which keeps the variance of measurements finite. C and CUDA C++ both read this.
 *
 * Where a determinant vanishes, G has a pole. The chain comes there rarely, and measures something
 * huge. So half of the measurements first flip one field of the slice below, whatever that does to
 * the weight W. The fields c that are measured then come up in proportion to W(c) F(c), where
 *
 *   F(c) = (1 + the mean over the sites of |W(c with that site flipped) / W(c)|) / 2,
 *
 * and so each measurement counts 1 / F. That is at most 2, and cancels the pole. */
#ifndef BE_DQMC_KERNELS_BRIDGE_H
#define BE_DQMC_KERNELS_BRIDGE_H

#include "dqmc/kernels/sweep_rules.h"

/* The places of the blocks in a call of `sweep_bridge`. */
enum {
    BE_BRIDGE_RESULTS,
    BE_BRIDGE_GREENS = 2,
    BE_BRIDGE_GROWTH = 4,
    BE_BRIDGE_FIELDS,
    BE_BRIDGE_DETERMINANTS,
    BE_BRIDGE_WEIGHTS
};

typedef struct {
    const be_block *blocks;
    int options, spins;
    int64_t walker, slice;
    int64_t site; /* past the last if none is flipped */
} be_bridge;

BE_ON_BOTH be_bridge be_bridge_of(const be_block *blocks, be_draw draw, int options, int64_t walker)
{
    const int64_t sites = blocks[BE_BRIDGE_FIELDS].rows;
    const be_bridge bridge = {blocks,
                              options,
                              blocks[BE_BRIDGE_GREENS + 1].rows > 0 ? 2 : 1,
                              walker,
                              blocks[BE_BRIDGE_FIELDS].columns + draw.slice,
                              options & BE_BRIDGED ? be_chosen_site(draw, options, walker, sites)
                                                   : sites};
    return bridge;
}

/* What the flip does to one spin. */
typedef struct {
    be_block g;
    int64_t site;
    be_number ratio;  /* of the determinants */
    be_number factor; /* of G[:, site] (G - I)[site, :] */
} be_link_flip;

/* For a flip of that site, before or `after` the bridge link's own. */
BE_ON_BOTH be_number be_bridge_change(be_bridge bridge, int spin, int64_t site, bool after)
{
    const be_block fields = bridge.blocks[BE_BRIDGE_FIELDS];
    const int8_t field = BE_AT(int8_t, fields, bridge.walker, site, bridge.slice);
    return be_change(bridge.blocks[BE_BRIDGE_GROWTH], site,
                     (after && site == bridge.site ? -field : field) *
                         be_coupling(bridge.options, spin));
}

BE_ON_BOTH be_link_flip be_flip_of(be_bridge bridge, int spin)
{
    be_link_flip flip = {bridge.blocks[BE_BRIDGE_GREENS + spin], 0, 1, 0};
    flip.g.elements = &BE_AT(be_number, flip.g, bridge.walker, 0, 0);
    if (bridge.site < flip.g.rows) {
        const be_number change = be_bridge_change(bridge, spin, bridge.site, false);
        flip.site = bridge.site;
        flip.ratio = 1 + change * (1 - BE_AT(be_number, flip.g, 0, flip.site, flip.site));
        flip.factor = change / flip.ratio;
    }
    return flip;
}

/* Column j of G gains this times column `site`. */
BE_ON_BOTH be_number be_column_gain(const be_link_flip *flip, int64_t j)
{
    return flip->factor * (BE_AT(be_number, flip->g, 0, flip->site, j) - (j == flip->site));
}

/* Sums over the sites. */
typedef struct {
    double ratios; /* |W(c with the site flipped) / W(c)| */
    double angle;  /* of the weight's own factor, exp(-lambda sum s), where that counts */
} be_bridge_sums;

/* Over every `stride`-th site from `lane`. `flips` has both spins, which may be the same. */
BE_ON_BOTH be_bridge_sums be_sum_bridge(be_bridge bridge, const be_link_flip *flips, int lane,
                                        int stride)
{
    const be_block fields = bridge.blocks[BE_BRIDGE_FIELDS];
    be_bridge_sums sums = {0, 0};
    for (int64_t i = lane; i < fields.rows; i += stride) {
        be_number ratio = 1;
        for (int spin = 0; spin < 2; spin++) {
            const be_link_flip *flip = &flips[spin];
            const be_number diagonal =
                BE_AT(be_number, flip->g, 0, i, i) +
                be_column_gain(flip, i) * BE_AT(be_number, flip->g, 0, i, flip->site);
            ratio *= 1 + be_bridge_change(bridge, spin, i, true) * (1 - diagonal);
        }
        sums.ratios +=
            be_size(ratio) / be_own_divisor(bridge.options, be_bridge_change(bridge, 0, i, true));
        if (BE_PARTS == 1 || bridge.spins == 1 || (bridge.options & BE_OPPOSITE_SPINS))
            continue;
        const be_number growth = BE_AT(be_number, bridge.blocks[BE_BRIDGE_GROWTH], 0, i, 0);
        const int flipped =
            i == bridge.site ? BE_AT(int8_t, fields, bridge.walker, i, bridge.slice) : 0;
        sums.angle -= atan2(be_imaginary(growth), be_real(growth)) *
                      (be_sum_over_slices(fields, bridge.walker, i) - 2 * flipped);
    }
    return sums;
}

BE_ON_BOTH void be_keep_weights(be_bridge bridge, const be_link_flip *flips, be_bridge_sums sums)
{
    const be_block determinants = bridge.blocks[BE_BRIDGE_DETERMINANTS];
    const double size =
        bridge.options & BE_BRIDGED ? 2 / (1 + sums.ratios / (double)flips[0].g.rows) : 1;
    be_number *weights = &BE_AT(be_number, bridge.blocks[BE_BRIDGE_WEIGHTS], bridge.walker, 0, 0);
    be_number phase = be_number_of(cos(sums.angle), sin(sums.angle));
    for (int spin = 0; spin < 2; spin++) {
        const be_number own =
            BE_AT(be_number, determinants, bridge.walker, 1, spin % bridge.spins) *
            be_phase(flips[spin].ratio);
        weights[BE_WEIGHT_UP + spin] = size * own;
        phase *= own;
    }
    weights[BE_WEIGHT_SIZE] = size;
    weights[BE_WEIGHT] = bridge.spins == 1 ? weights[BE_WEIGHT_SIZE] : size * phase;
}

#endif
