/* The random numbers, which the CPU and the GPU share. C and CUDA C++ both read this file. */
#ifndef BE_DQMC_KERNELS_RANDOM_H
#define BE_DQMC_KERNELS_RANDOM_H

#include "dqmc/kernels/sweep.h"
#include "routines/order.h"

#include <Random123/philox.h>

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

#endif
