/* The kernels that read G between sweeps. */
#include "dqmc/kernels/bridge.h"
#include "dqmc/kernels/kernels.h"

be_status BE_TYPED(be_cpu_sweep_bridge)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t walker = 0; walker < call->batch; walker++) {
        const be_bridge bridge =
            be_bridge_of(call->operands, *(const be_draw *)call->parameters, call->options, walker);
        const be_link_flip flips[2] = {be_flip_of(bridge, 0), be_flip_of(bridge, bridge.spins - 1)};
        be_keep_weights(bridge, flips, be_sum_bridge(bridge, flips, 0, 1));
        for (int spin = 0; spin < bridge.spins; spin++) {
            const be_block g = flips[spin].g;
            const be_number *own = &BE_AT(be_number, g, 0, 0, flips[spin].site);
            for (int64_t j = 0; j < g.columns; j++) {
                const be_number gain = be_column_gain(&flips[spin], j);
                const be_number *from = &BE_AT(be_number, g, 0, 0, j);
                be_number *to =
                    &BE_AT(be_number, call->operands[BE_BRIDGE_RESULTS + spin], walker, 0, j);
                for (int64_t i = 0; i < g.rows; i++)
                    to[i] = from[i * g.row_step] + gain * own[i * g.row_step];
            }
        }
    }
    return BE_OK;
}

be_status BE_TYPED(be_cpu_sweep_trace)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t member = 0; member < call->batch; member++) {
        double sum = 0;
        for (int64_t i = 0; i < call->operands[1].rows; i++)
            sum += be_real(BE_AT(be_number, call->operands[1], member, i, i));
        BE_AT(double, call->operands[0], member, 0, 0) = sum;
    }
    return BE_OK;
}
