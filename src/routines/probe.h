/* What the kernels share with which a solver's result is checked in O(n^2). C and CUDA C++ both
 * read this file.
 *
 * A probe is a complex vector, stored as three columns of doubles: real parts, imaginary parts and
 * sizes. An element's size is what it would be if its terms had random signs, however they really
 * cancel. Its rounding error is in proportion to that. */
#ifndef BE_ROUTINES_PROBE_H
#define BE_ROUTINES_PROBE_H

#include "routines/order.h"

#include <stdint.h>

enum { BE_PROBE_REAL, BE_PROBE_IMAGINARY, BE_PROBE_SIZE, BE_PROBE_COLUMNS };

enum {
    BE_PART_BELOW = 1,
    BE_PART_ABOVE = 2,
    BE_PART_DIAGONAL = 4,
    BE_PART_REAL_DIAGONAL = 8, /* without its imaginary part */
    BE_PART_ONES = 16,         /* in place of the diagonal */
    BE_PART_CONJUGATED = 32,
    /* Only for REARRANGE. */
    BE_PART_MODULI = 64,
    BE_PART_RANDOM = 128, /* be_probe_number, in place of X's elements */
    BE_REST_STAYS = 256
};

/* Those of which element (i, j) is one. */
BE_ON_BOTH int be_parts_at(int64_t i, int64_t j)
{
    return i > j   ? BE_PART_BELOW
           : i < j ? BE_PART_ABOVE
                   : BE_PART_DIAGONAL | BE_PART_REAL_DIAGONAL | BE_PART_ONES;
}

/* Depends on `index` alone, so a verdict can be repeated. Its modulus is from 1/2 to 1, so that no
 * element of a matrix is passed over. */
BE_ON_BOTH double be_probe_number(int64_t index)
{
    uint64_t bits = ((uint64_t)index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * UINT64_C(0xd1342543de82ef95);
    const double fraction = (double)(bits >> 11) * 0x1p-53;
    return fraction < 0.5 ? fraction - 1 : fraction;
}

/* The GPU applies reflectors a panel at a time, with its rows shared among thread blocks. */
enum { BE_REFLECTION_PANEL = 64, BE_MOST_REFLECTION_BLOCKS = 64 };

BE_ON_BOTH int64_t be_reflection_panels(int64_t reflectors)
{
    return (reflectors + BE_REFLECTION_PANEL - 1) / BE_REFLECTION_PANEL;
}

/* The thread blocks that share the sum for one panel's V' V. */
BE_ON_BOTH int64_t be_reflection_splits(int64_t rows, int64_t reflectors)
{
    const int64_t enough = 512 / be_reflection_panels(reflectors);
    const int64_t splits = rows / 256 < enough ? rows / 256 : enough;
    return splits > 1 ? splits : 1;
}

/* In doubles: for each panel, those partial sums and a triangle; two sets of dot products; and a
 * counter. */
BE_ON_BOTH int64_t be_reflection_scratch(int64_t rows, int64_t reflectors)
{
    const int64_t squares =
        be_reflection_panels(reflectors) * (be_reflection_splits(rows, reflectors) + 1);
    return 1 + 2 * (squares * BE_REFLECTION_PANEL + 2 * (int64_t)BE_MOST_REFLECTION_BLOCKS) *
                   BE_REFLECTION_PANEL;
}

#endif
