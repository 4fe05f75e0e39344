/* The kernels that read G between sweeps. */
#include "backend/cuda/kernels/common.cuh"
#include "dqmc/kernels/bridge.h"
#include "dqmc/kernels/cuda/sweep_common.cuh"

/* A warp takes BE_STACK_COLUMNS columns of a walker's matrices, and one more takes its weights. */
extern "C" __global__ void __launch_bounds__(32) BE_TYPED(bridge)(IN_PLACE be_flip_arguments given)
{
    const int sites = (int)given.blocks[BE_BRIDGE_FIELDS].rows;
    const int groups = gridDim.x / given.batch;
    const int first = blockIdx.x % groups * BE_STACK_COLUMNS;
    const be_bridge link =
        be_bridge_of(given.blocks, given.draw, given.options, blockIdx.x / groups);
    const be_link_flip flips[2] = {be_flip_of(link, 0), be_flip_of(link, link.spins - 1)};
    if (first >= sites) {
        const be_bridge_sums own = be_sum_bridge(link, flips, threadIdx.x, 32);
        const be_bridge_sums sums = {sum_over_lanes(own.ratios), sum_over_lanes(own.angle)};
        if (threadIdx.x == 0)
            be_keep_weights(link, flips, sums);
        return;
    }
    foreach (spin, 2) {
        const be_block g = flips[spin].g;
        be_number gains[BE_STACK_COLUMNS];
        foreach (j, BE_STACK_COLUMNS)
            gains[j] = be_column_gain(&flips[spin], min(first + j, sites - 1));
        for (int i = threadIdx.x; spin < link.spins && i < sites; i += 32) {
            const be_number own = BE_AT(be_number, g, 0, i, flips[spin].site);
            be_number values[BE_STACK_COLUMNS];
            foreach (j, BE_STACK_COLUMNS)
                values[j] = BE_AT(be_number, g, 0, i, min(first + j, sites - 1)) + gains[j] * own;
            foreach (j, BE_STACK_COLUMNS)
                if (first + j < sites)
                    BE_AT(be_number, given.blocks[BE_BRIDGE_RESULTS + spin], link.walker, i,
                          first + j) = values[j];
        }
    }
}

/* A warp for each member. */
extern "C" __global__ void __launch_bounds__(32) BE_TYPED(trace)(IN_PLACE be_stack_arguments given)
{
    double sum = 0;
#pragma unroll 4
    for (int i = threadIdx.x; i < given.blocks[1].rows; i += 32)
        sum += be_real(BE_AT(be_number, given.blocks[1], blockIdx.x, i, i));
    sum = sum_over_lanes(sum);
    if (threadIdx.x == 0)
        BE_AT(double, given.blocks[0], blockIdx.x, 0, 0) = sum;
}
