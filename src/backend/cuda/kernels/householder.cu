/* QR and forming Q, with a thread block for each member and a warp for each column in turn. */
#include "backend/cuda/kernels/common.cuh"

#include <math.h>

/* Applies I - tau v v' to the columns after k. v is 1 in row k, and column k below that. */
template <typename real>
__device__ inline void reflect(real *a, int64_t leading, int m, int n, int k, real tau)
{
    const int lane = threadIdx.x % 32;
    const real *v = a + k * leading;
    for (int j = k + 1 + threadIdx.x / 32; j < n; j += blockDim.x / 32) {
        real *column = a + j * leading;
        real sum = 0;
#pragma unroll 4
        for (int i = k + lane; i < m; i += 32)
            sum += (i == k ? 1 : v[i]) * column[i];
        sum = tau * sum_over_lanes(sum);
#pragma unroll 4
        for (int i = k + lane; i < m; i += 32)
            column[i] -= (i == k ? 1 : v[i]) * sum;
    }
}

/* For one warp: makes column k a reflector, as LAPACK's larfg does, and returns its tau. */
template <typename real> __device__ inline real make_reflector(real *v, int m, int k)
{
    const int lane = threadIdx.x;
    const real alpha = v[k];
    /* Scaling keeps the squares from overflowing. A NaN counts as large, so that it spreads. */
    real scale = 0;
    for (int i = k + 1 + lane; i < m; i += 32)
        scale = fmax(scale, v[i] == v[i] ? fabs(v[i]) : 1);
    for (int distance = 16; distance > 0; distance /= 2)
        scale = fmax(scale, __shfl_xor_sync(WHOLE_WARP, scale, distance));
    if (scale == 0)
        return 0;
    scale = fmax(scale, fabs(alpha));
    real sum = 0;
    for (int i = k + lane; i < m; i += 32)
        sum += (v[i] / scale) * (v[i] / scale);
    const real beta = -copysign(scale * sqrt(sum_over_lanes(sum)), alpha);
    __syncwarp();
    for (int i = k + lane; i < m; i += 32)
        v[i] = i == k ? beta : v[i] / (alpha - beta);
    return (beta - alpha) / beta;
}

template <typename real> __device__ inline void qr(const be_member_arguments &given)
{
    const be_block &block = given.blocks[0];
    const int64_t member = blockIdx.x;
    real *a = &BE_AT(real, block, member, 0, 0);
    real *taus = &BE_AT(real, given.blocks[1], member, 0, 0);
    for (int k = 0; k < given.blocks[1].rows; k++) {
        if (threadIdx.x < 32) {
            const real tau = make_reflector(a + k * block.column_step, block.rows, k);
            if (threadIdx.x == 0)
                taus[k] = tau;
        }
        __syncthreads();
        reflect(a, block.column_step, block.rows, block.columns, k, taus[k]);
        __syncthreads();
    }
}

/* Columns beyond the last reflector count as reflectors with tau = 0. */
template <typename real> __device__ inline void form_q(const be_member_arguments &given)
{
    const be_block &block = given.blocks[0];
    const int64_t member = blockIdx.x;
    real *a = &BE_AT(real, block, member, 0, 0);
    for (int k = block.columns - 1; k >= 0; k--) {
        const bool is_given = k < given.blocks[1].rows;
        const real tau = is_given ? BE_AT(real, given.blocks[1], member, k, 0) : 0;
        real *column = a + k * block.column_step;
        if (is_given)
            reflect(a, block.column_step, block.rows, block.columns, k, tau);
        __syncthreads();
        for (int i = threadIdx.x; i < block.rows; i += blockDim.x)
            column[i] = i == k ? 1 - tau : i > k && is_given ? -tau * column[i] : 0;
        __syncthreads();
    }
}

BE_IN_BOTH_PRECISIONS(qr, be_member_arguments, BE_MOST_QR_THREADS, qr)
BE_IN_BOTH_PRECISIONS(form_q, be_member_arguments, BE_MOST_QR_THREADS, form_q)
