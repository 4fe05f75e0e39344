/* The kernels that stand between the factorisations of a recomputation. */
#include "backend/cuda/kernels/sweep_common.cuh"

constexpr int COLUMNS = BE_STACK_COLUMNS;

/* One block for each member. */
extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    read_pivots(IN_PLACE be_stack_arguments given)
{
    extern __shared__ uint16_t origins[];
    __shared__ double sums[BE_SWEEP_THREADS / 32];
    const be_block *blocks = given.blocks;
    const int member = blockIdx.x;
    const int rows = (int)blocks[2].rows;
    const int columns = (int)blocks[2].columns;
    uint16_t *others = origins + rows;
    double sum = 0;
    bool is_negative = false;
    for (int i = threadIdx.x; i < rows; i += blockDim.x)
        origins[i] = i;
    for (int i = threadIdx.x; i < columns; i += blockDim.x) {
        const int other = min(max(BE_AT(int32_t, blocks[3], member, i, 0) - 1, i), rows - 1);
        const double pivot = BE_AT(double, blocks[2], member, i, i);
        others[i] = other;
        sum += log(fabs(pivot));
        is_negative ^= (pivot < 0) != (other != i && rows == columns);
    }
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    const int negatives = __syncthreads_count(is_negative);
    if (threadIdx.x == 0) {
        const double *first = &BE_AT(double, blocks[4], member, 0, 0);
        const double *second = &BE_AT(double, blocks[5], member, 0, 0);
        double size = first[0] + second[0];
        const double sign = first[1] * second[1] * (negatives % 2 ? -1 : 1);
        for (int i = 0, other = others[0]; i < columns; i++) {
            const int next = others[min(i + 1, columns - 1)];
            const uint16_t origin = origins[other];
            origins[other] = origins[i];
            origins[i] = origin;
            other = next;
        }
        for (int i = 0; i < blockDim.x / 32; i++)
            size += sums[i];
        BE_AT(double, blocks[1], member, 0, 0) = size;
        BE_AT(double, blocks[1], member, 1, 0) = sign;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < rows; i += blockDim.x) {
        BE_AT(int32_t, blocks[0], member, i, 0) = origins[i];
        BE_AT(int32_t, blocks[0], member, origins[i], 1) = i;
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    form_basis(IN_PLACE be_stack_arguments given)
{
    const be_block lu = given.blocks[1];
    const int member = blockIdx.x / given.groups;
    const int first = blockIdx.x % given.groups * COLUMNS;
    for (int row = threadIdx.x; row < lu.rows; row += blockDim.x) {
        const int place = BE_AT(int32_t, given.blocks[2], member, row, 1);
        double values[COLUMNS];
        foreach (j, COLUMNS)
            values[j] = place > first + j && first + j < lu.columns
                            ? BE_AT(double, lu, member, place, first + j)
                            : place == first + j;
        foreach (j, COLUMNS)
            if (first + j < lu.columns)
                BE_AT(double, given.blocks[0], member, row, first + j) = values[j];
    }
}

extern "C" __global__ void __launch_bounds__(BE_SWEEP_THREADS)
    renew(IN_PLACE be_stack_arguments given)
{
    const be_block g = given.blocks[0];
    const int member = blockIdx.x / given.groups;
    const int first = blockIdx.x % given.groups * COLUMNS;
    /* Sizes order as their bits do, with NaN on top. */
    long long largest = 0;
    for (int row = threadIdx.x; row < g.rows; row += blockDim.x) {
        double fresh[COLUMNS], old[COLUMNS];
        foreach (j, COLUMNS) {
            const int column = min(first + j, (int)g.columns - 1);
            fresh[j] = (row == column) - BE_AT(double, given.blocks[2], member, row, column);
            old[j] = BE_AT(double, g, member, row, column);
        }
        foreach (j, COLUMNS) {
            largest = max(largest, __double_as_longlong(fresh[j] - old[j]) & INT64_MAX);
            if (first + j < g.columns)
                BE_AT(double, g, member, row, first + j) = fresh[j];
        }
    }
    for (int distance = 16; distance > 0; distance /= 2)
        largest = max(largest, __shfl_xor_sync(~0U, largest, distance));
    if (threadIdx.x % 32 == 0 && given.blocks[1].rows > 0)
        atomicMax(&BE_AT(long long, given.blocks[1], member, 0, 0), largest);
}
