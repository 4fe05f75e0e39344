/* The random numbers and the Metropolis rules, which the CPU and the card must share for their
 * chains to agree. C and CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_SWEEP_RULES_H
#define BE_DQMC_KERNELS_SWEEP_RULES_H

#include "backend/kernels/block.h"
#include "backend/kernels/order.h"
#include "dqmc/kernels/sweep.h"

#include <Random123/philox.h>
#include <math.h>
#include <stdbool.h>

/* Stored runs go on from these numbers, so they never change. */
typedef enum { BE_FOR_FLIP, BE_FOR_START, BE_FOR_GLOBAL_SITE, BE_FOR_GLOBAL_FLIP } be_purpose;

/* In [0, 1), for that many walkers and sites past `draw`. */
BE_ON_BOTH double be_uniform(be_draw draw, be_purpose purpose, int64_t walker, int64_t site)
{
    const philox4x32_ctr_t counter = {{(uint32_t)(draw.site + site) | (uint32_t)purpose << 16 |
                                           (uint32_t)(draw.sweep >> 32) << 18,
                                       (uint32_t)draw.slice, (uint32_t)draw.sweep,
                                       (uint32_t)(draw.walker + walker)}};
    const philox4x32_key_t key = {{(uint32_t)draw.seed, (uint32_t)(draw.seed >> 32)}};
    const philox4x32_ctr_t bits = philox4x32_R(10, counter, key);
    return (double)(int64_t)((uint64_t)bits.v[0] << 21 | bits.v[1] >> 11) * 0x1p-53;
}

/* What the fields are multiplied by, in the exponent of that spin's D. */
BE_ON_BOTH int be_coupling(int options, int spin)
{
    const bool is_opposite = spin == 1 && (options & BE_OPPOSITE_SPINS);
    return is_opposite != ((options & BE_INVERSE_FIELDS) != 0) ? -1 : 1;
}

/* D'/D - 1, if the field flips. */
BE_ON_BOTH double be_change(be_block growth, int64_t site, int coupled_field)
{
    const double root = BE_AT(const double, growth, 0, site, coupled_field > 0);
    return root * root - 1;
}

/* What the ratio of the two determinants must exceed in size, for the flip to be accepted. */
BE_ON_BOTH double be_threshold(double uniform, int options, double change_up)
{
    return options & BE_OPPOSITE_SPINS ? uniform : uniform * (1 + change_up);
}

/* One member of `sweep_global`. */
BE_ON_BOTH void be_move_globally(const be_block *blocks, be_draw draw, int options, int64_t walker)
{
    const be_block fields = blocks[0];
    const be_block kept = blocks[1];
    const be_block proposed = blocks[3];
    const int64_t site =
        (int64_t)(be_uniform(draw, BE_FOR_GLOBAL_SITE, walker, 0) * (double)fields.rows);
    if (options & BE_SETTLE) {
        double gain = 0;
        for (int64_t spin = 0; spin < 2; spin++)
            gain += BE_AT(double, proposed, walker, 0, spin % kept.columns) -
                    BE_AT(double, kept, walker, 0, spin % kept.columns);
        int sum = 0;
        for (int64_t slice = 0; slice < fields.columns; slice++)
            sum += BE_AT(int8_t, fields, walker, site, slice);
        if (!(options & BE_OPPOSITE_SPINS))
            gain -= 2 * sum * log(BE_AT(double, blocks[4], 0, site, 0));
        if (be_uniform(draw, BE_FOR_GLOBAL_FLIP, walker, 0) < exp(gain)) {
            for (int64_t i = 0; i < 2 * kept.columns; i++)
                BE_AT(double, kept, walker, i % 2, i / 2) =
                    BE_AT(double, proposed, walker, i % 2, i / 2);
            BE_AT(double, blocks[2], walker, 0, 0) += 1;
            return;
        }
    }
    for (int64_t slice = 0; slice < fields.columns; slice++)
        BE_AT(int8_t, fields, walker, site, slice) *= -1;
}

#endif
