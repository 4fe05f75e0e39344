/* The rules of the moves, which the CPU and the GPU must share for their chains to agree. C and
 * CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_SWEEP_RULES_H
#define BE_DQMC_KERNELS_SWEEP_RULES_H

#include "dqmc/kernels/number.h"
#include "dqmc/kernels/random.h"
#include "routines/block.h"

#include <stdbool.h>

/* What the fields are multiplied by, in the exponent of that spin's D. */
BE_ON_BOTH int be_coupling(int options, int spin)
{
    const bool is_opposite = spin == 1 && (options & BE_OPPOSITE_SPINS);
    return is_opposite != ((options & BE_INVERSE_FIELDS) != 0) ? -1 : 1;
}

/* D'/D - 1, if the field flips. */
BE_ON_BOTH be_number be_change(be_block growth, int64_t site, int coupled_field)
{
    const be_number root = BE_AT(const be_number, growth, 0, site, coupled_field > 0);
    return root * root - 1;
}

/* A flip changes the size of the weight by the ratio of the two determinants, over this. */
BE_ON_BOTH double be_own_divisor(int options, be_number change_up)
{
    return options & BE_OPPOSITE_SPINS ? 1 : be_size(1 + change_up);
}

/* What that ratio must exceed in size, for the flip to be accepted: Metropolis's rule for real
 * fields, and the heat bath for complex ones. In a nearly empty or full band every ratio is close
 * to 1, and Metropolis's rule would only turn all complex fields to their conjugates and back. */
BE_ON_BOTH double be_threshold(double uniform, int options, be_number change_up)
{
    return (BE_PARTS == 2 && (options & BE_HEAT_BATH) ? uniform / (1 - uniform) : uniform) *
           be_own_divisor(options, change_up);
}

/* The site of a global move. That of a bridge link is `sites` or more for half of the draws. */
BE_ON_BOTH int64_t be_chosen_site(be_draw draw, int options, int64_t walker, int64_t sites)
{
    return (int64_t)(be_uniform(draw, BE_FOR_GLOBAL_SITE, walker, 0) *
                     (double)(options & BE_BRIDGED ? 2 * sites : sites));
}

BE_ON_BOTH int be_sum_over_slices(be_block fields, int64_t walker, int64_t site)
{
    int sum = 0;
    for (int64_t slice = 0; slice < fields.columns; slice++)
        sum += BE_AT(int8_t, fields, walker, site, slice);
    return sum;
}

/* One member of `sweep_global`. */
BE_ON_BOTH void be_move_globally(const be_block *blocks, be_draw draw, int options, int64_t walker)
{
    const be_block fields = blocks[0];
    const be_block kept = blocks[1];
    const be_block proposed = blocks[3];
    const int64_t site = be_chosen_site(draw, options, walker, fields.rows);
    if (options & BE_SETTLE) {
        double gain = 0;
        for (int64_t spin = 0; spin < 2; spin++)
            gain += be_real(BE_AT(be_number, proposed, walker, 0, spin % kept.columns) -
                            BE_AT(be_number, kept, walker, 0, spin % kept.columns));
        if (!(options & BE_OPPOSITE_SPINS))
            gain -= 2 * be_sum_over_slices(fields, walker, site) *
                    log(be_size(BE_AT(be_number, blocks[4], 0, site, 0)));
        if (be_uniform(draw, BE_FOR_GLOBAL_FLIP, walker, 0) < exp(gain)) {
            for (int64_t i = 0; i < 2 * kept.columns; i++)
                BE_AT(be_number, kept, walker, i % 2, i / 2) =
                    BE_AT(be_number, proposed, walker, i % 2, i / 2);
            BE_AT(double, blocks[2], walker, 0, 0) += 1;
            return;
        }
    }
    for (int64_t slice = 0; site < fields.rows && slice < fields.columns; slice++)
        BE_AT(int8_t, fields, walker, site, slice) *= -1;
}

#endif
