/* What the GPU's elimination kernels do, in plain loops. The CPU itself does better with LU. */
#include "dqmc/kernels/kernels.h"
#include "dqmc/kernels/number.h"

/* Clears the pivots' rows of `column`, with the first `count` columns of the member's L. */
static void pass(const be_block *l, const int32_t *order, int64_t member, int64_t count,
                 be_number *column)
{
    for (int64_t j = 0; j < count; j++) {
        const be_number factor = column[order[j]];
        for (int64_t i = 0; i < l->rows; i++)
            column[i] -= factor * BE_AT(be_number, *l, member, i, j);
    }
}

static void eliminate(const be_call *call, int64_t member)
{
    const be_block *blocks = call->operands;
    const int64_t size = blocks[0].columns;
    const bool is_above = call->options & BE_PIVOTS_ABOVE;
    int32_t *order = &BE_AT(int32_t, blocks[1], member, 0, 0);
    const be_number *first = &BE_AT(be_number, blocks[5], member, 0, 0);
    const be_number *second = &BE_AT(be_number, blocks[6], member, 0, 0);
    double logarithm = be_real(first[0] + second[0]);
    be_number phase = first[1] * second[1];
    for (int64_t j = 0; j < size; j++) {
        be_number *column = &BE_AT(be_number, blocks[0], member, 0, j);
        for (int64_t i = 0; i < 2 * size; i++)
            column[i] = BE_AT(be_number, blocks[3 + i / size], member, i % size, j);
        pass(blocks, order, member, j, column);
        order[j] = 0;
        for (int32_t i = 0; i < (is_above ? size : 2 * size); i++)
            order[j] = be_size(column[i]) > be_size(column[order[j]]) ? i : order[j];
        const be_number pivot = column[order[j]];
        for (int64_t i = 0; i < 2 * size; i++)
            column[i] /= pivot;
        logarithm += log(be_size(pivot));
        phase *= be_phase(pivot);
        for (int64_t i = 0; is_above && i < j; i++)
            phase *= order[i] > order[j] ? -1 : 1;
    }
    BE_AT(be_number, blocks[2], member, 0, 0) = logarithm;
    BE_AT(be_number, blocks[2], member, 1, 0) = phase;
}

be_status BE_TYPED(be_cpu_sweep_eliminate)(const be_call *call, be_error *error)
{
    (void)error;
    for (int64_t member = 0; member < call->batch; member++)
        eliminate(call, member);
    return BE_OK;
}

be_status BE_TYPED(be_cpu_sweep_complement)(const be_call *call, be_error *error)
{
    (void)error;
    const be_block *blocks = call->operands;
    const int64_t size = blocks[0].columns;
    be_number column[2 * BE_MOST_ELIMINATED] = {0};
    for (int64_t member = 0; member < call->batch; member++) {
        double unwanted = 0;
        double *largest = blocks[1].rows > 0 ? &BE_AT(double, blocks[1], member, 0, 0) : &unwanted;
        for (int64_t j = 0; j < size; j++) {
            for (int64_t i = 0; i < size; i++) {
                column[i] = -call->alpha[0] * BE_AT(be_number, blocks[4], member, i, j);
                column[size + i] = i == j ? call->beta[0] : 0;
            }
            pass(blocks + 2, &BE_AT(int32_t, blocks[3], member, 0, 0), member, size, column);
            for (int64_t i = 0; i < size; i++) {
                be_number *result = &BE_AT(be_number, blocks[0], member, i, j);
                const double change = be_size(column[size + i] - *result);
                *largest = isnan(change) || change > *largest ? change : *largest;
                *result = column[size + i];
            }
        }
    }
    return BE_OK;
}
