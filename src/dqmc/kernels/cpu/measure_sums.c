/* The simulation's measurements. */
#include "dqmc/kernels/cpu/measure_loops.h"
#include "dqmc/kernels/kernels.h"
#include "dqmc/kernels/measure_terms.h"

#include <stdlib.h>

be_status BE_TYPED(be_cpu_measure_equal)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t member = 0; member < call->batch; member++)
        BE_MEASURE_LOOPS->equal(call->operands, member, call->alpha[0]);
    return BE_OK;
}

be_status BE_TYPED(be_cpu_measure_lagged)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t member = 0; member < call->batch; member++)
        BE_MEASURE_LOOPS->lagged(call->operands, member,
                                 ((const be_pair_parameters *)call->parameters)->slice);
    return BE_OK;
}

be_status BE_TYPED(be_cpu_measure_waves)(const be_call *call, be_error *error)
{
    const int64_t vectors = BE_PARTS * call->operands[BE_BLOCK_GREENS].rows + BE_WIDEST_LANES;
    void *scratch = aligned_alloc(BE_WIDEST_BYTES, (size_t)vectors * BE_WIDEST_BYTES);
    if (!scratch)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the measurements");
    for (int64_t member = 0; member < call->batch; member++)
        BE_MEASURE_LOOPS->waves(call->operands, member, call->alpha[0], scratch);
    free(scratch);
    return BE_OK;
}

be_status BE_TYPED(be_cpu_measure_traces)(const be_call *call, be_error *error)
{
    (void)error;
    const be_block *blocks = call->operands;
    for (int64_t member = 0; member < call->batch; member++)
        for (int64_t term = 0; term < blocks[BE_BLOCK_SUMS].rows; term++)
            BE_AT(double, blocks[BE_BLOCK_SUMS], member, term, 0) +=
                call->alpha[0] *
                be_real(be_walker_weight(blocks, member) *
                        be_sparse_trace(blocks, blocks + BE_BLOCK_GREENS, member, term, 0, 1) *
                        be_sparse_trace(blocks, blocks + BE_BLOCK_GREENS + 2, member, term, 0, 1));
    return BE_OK;
}
