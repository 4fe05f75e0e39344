/* The kernels that stand between the factorisations of a recomputation. */
#include "dqmc/kernels/cuda/sweep_common.cuh"

constexpr int COLUMNS = BE_STACK_COLUMNS;

/* One block for each member. */
extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    BE_TYPED(read_pivots)(IN_PLACE be_stack_arguments given)
{
    extern __shared__ uint16_t origins[];
    const be_block *blocks = given.blocks;
    const int member = blockIdx.x;
    const int rows = (int)blocks[2].rows;
    const int columns = (int)blocks[2].columns;
    uint16_t *others = origins + rows;
    double sum = 0;
    be_number phase = 1;
    for (int i = threadIdx.x; i < rows; i += blockDim.x)
        origins[i] = i;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) {
        const int other = min(max(BE_AT(int32_t, blocks[3], member, i, 0) - 1, i), rows - 1);
        const be_number pivot = BE_AT(be_number, blocks[2], member, i, i);
        others[i] = other;
        sum += log(be_size(pivot));
        phase *= other != i && rows == columns ? -be_phase(pivot) : be_phase(pivot);
    }
    multiply_determinants(blocks[1], blocks[4], blocks[5], sum, phase);
    if (threadIdx.x == 0) {
        for (int i = 0, other = others[0]; i < columns; i++) {
            const int next = others[min(i + 1, columns - 1)];
            const uint16_t origin = origins[other];
            origins[other] = origins[i];
            origins[i] = origin;
            other = next;
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < rows; i += blockDim.x) {
        BE_AT(int32_t, blocks[0], member, i, 0) = origins[i];
        BE_AT(int32_t, blocks[0], member, origins[i], 1) = i;
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    BE_TYPED(form_basis)(IN_PLACE be_stack_arguments given)
{
    const be_block lu = given.blocks[1];
    const int member = blockIdx.x / given.groups;
    const int first = blockIdx.x % given.groups * COLUMNS;
    for (int row = threadIdx.x; row < lu.rows; row += blockDim.x) {
        const int place = BE_AT(int32_t, given.blocks[2], member, row, 1);
        be_number values[COLUMNS];
        foreach (j, COLUMNS)
            values[j] = place > first + j && first + j < lu.columns
                            ? BE_AT(be_number, lu, member, place, first + j)
                            : place == first + j;
        foreach (j, COLUMNS)
            if (first + j < lu.columns)
                BE_AT(be_number, given.blocks[0], member, row, first + j) = values[j];
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    BE_TYPED(renew)(IN_PLACE be_stack_arguments given)
{
    const be_block g = given.blocks[0];
    const int member = blockIdx.x / given.groups;
    const int first = blockIdx.x % given.groups * COLUMNS;
    long long largest = 0;
    for (int row = threadIdx.x; row < g.rows; row += blockDim.x) {
        be_number fresh[COLUMNS], old[COLUMNS];
        foreach (j, COLUMNS) {
            const int column = min(first + j, (int)g.columns - 1);
            fresh[j] = (row == column) - BE_AT(be_number, given.blocks[2], member, row, column);
            old[j] = BE_AT(be_number, g, member, row, column);
        }
        foreach (j, COLUMNS) {
            largest = max(largest, size_bits(fresh[j] - old[j]));
            if (first + j < g.columns)
                BE_AT(be_number, g, member, row, first + j) = fresh[j];
        }
    }
    raise_error(given.blocks[1], member, largest);
}
