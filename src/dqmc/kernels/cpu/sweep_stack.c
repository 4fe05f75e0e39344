/* The kernels that stand between the factorisations of a recomputation. */
#include "base/numbers.h"
#include "dqmc/kernels/cpu/sweep_loops.h"
#include "dqmc/kernels/kernels.h"

#include <math.h>
#include <string.h>

be_status BE_TYPED(be_cpu_sweep_pivots)(const be_call *call, be_error *error)
{
    (void)error;
    const be_block *blocks = call->operands;
    const be_block lu = blocks[2];
    for (int64_t member = 0; member < call->batch; member++) {
        int32_t *origins = &BE_AT(int32_t, blocks[0], member, 0, 0);
        const be_number *first = &BE_AT(be_number, blocks[4], member, 0, 0);
        const be_number *second = &BE_AT(be_number, blocks[5], member, 0, 0);
        double size = be_real(first[0] + second[0]);
        be_number phase = first[1] * second[1];
        for (int32_t i = 0; i < lu.rows; i++)
            origins[i] = i;
        for (int64_t i = 0; i < lu.columns; i++) {
            const int64_t other =
                be_clamp(BE_AT(int32_t, blocks[3], member, i, 0) - 1, i, lu.rows - 1);
            const int32_t origin = origins[other];
            origins[other] = origins[i];
            origins[i] = origin;
            const be_number pivot = BE_AT(be_number, lu, member, i, i);
            size += log(be_size(pivot));
            phase *= other != i && lu.rows == lu.columns ? -be_phase(pivot) : be_phase(pivot);
        }
        for (int32_t i = 0; i < lu.rows; i++)
            BE_AT(int32_t, blocks[0], member, origins[i], 1) = i;
        BE_AT(be_number, blocks[1], member, 0, 0) = size;
        BE_AT(be_number, blocks[1], member, 1, 0) = phase;
    }
    return BE_OK;
}

be_status BE_TYPED(be_cpu_sweep_basis)(const be_call *call, be_error *error)
{
    (void)error;
    const be_block lu = call->operands[1];
    for (int64_t member = 0; member < call->batch; member++) {
        const int32_t *origins = &BE_AT(int32_t, call->operands[2], member, 0, 0);
        for (int64_t j = 0; j < lu.columns; j++) {
            const be_number *source = &BE_AT(be_number, lu, member, 0, j);
            be_number *target = &BE_AT(be_number, call->operands[0], member, 0, j);
            memset(target, 0, (size_t)lu.rows * sizeof *target);
            target[origins[j]] = 1;
#pragma GCC unroll 4
            for (int64_t i = j + 1; i < lu.rows; i++)
                target[origins[i]] = source[i];
        }
    }
    return BE_OK;
}

be_status BE_TYPED(be_cpu_sweep_renew)(const be_call *call, be_error *error)
{
    (void)error;
    const be_sweep_loops *loops = BE_SWEEP_LOOPS;
    const be_block g = call->operands[0];
    for (int64_t member = 0; member < call->batch; member++) {
        int64_t largest = 0;
        for (int64_t j = 0; j < g.columns; j++) {
            be_number *column = &BE_AT(be_number, g, member, 0, j);
            column[j] -= 1;
            largest = be_max(largest, loops->renew((double *)column,
                                                   (const double *)&BE_AT(
                                                       be_number, call->operands[2], member, 0, j),
                                                   BE_PARTS * g.rows));
            column[j] += 1;
        }
        if (call->operands[1].rows == 0)
            continue;
        double *record = &BE_AT(double, call->operands[1], member, 0, 0);
        int64_t before = 0;
        memcpy(&before, record, sizeof before);
        memcpy(record, largest > before ? &largest : &before, sizeof *record);
    }
    return BE_OK;
}
