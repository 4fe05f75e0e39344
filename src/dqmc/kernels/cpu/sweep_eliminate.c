/* What the card's elimination kernels do, in plain loops. The CPU itself does better with LU. */
#include "dqmc/kernels/kernels.h"

#include <math.h>

/* Clears the pivots' rows of `column`, with the first `count` columns of the member's L. */
static void pass(const be_block *l, const int32_t *order, int64_t member, int64_t count,
                 double *column)
{
    for (int64_t j = 0; j < count; j++) {
        const double factor = column[order[j]];
        for (int64_t i = 0; i < l->rows; i++)
            column[i] -= factor * BE_AT(double, *l, member, i, j);
    }
}

static void eliminate(const be_kernel_call *call, int64_t member)
{
    const be_block *blocks = call->blocks;
    const int64_t size = blocks[0].columns;
    const bool is_above = call->options & BE_PIVOTS_ABOVE;
    int32_t *order = &BE_AT(int32_t, blocks[1], member, 0, 0);
    const double *first = &BE_AT(double, blocks[5], member, 0, 0);
    const double *second = &BE_AT(double, blocks[6], member, 0, 0);
    double logarithm = first[0] + second[0];
    double sign = first[1] * second[1];
    for (int64_t j = 0; j < size; j++) {
        double *column = &BE_AT(double, blocks[0], member, 0, j);
        for (int64_t i = 0; i < 2 * size; i++)
            column[i] = BE_AT(double, blocks[3 + i / size], member, i % size, j);
        pass(blocks, order, member, j, column);
        order[j] = 0;
        for (int32_t i = 0; i < (is_above ? size : 2 * size); i++)
            order[j] = fabs(column[i]) > fabs(column[order[j]]) ? i : order[j];
        const double pivot = column[order[j]];
        for (int64_t i = 0; i < 2 * size; i++)
            column[i] /= pivot;
        logarithm += log(fabs(pivot));
        sign *= pivot < 0 ? -1 : 1;
        for (int64_t i = 0; is_above && i < j; i++)
            sign *= order[i] > order[j] ? -1 : 1;
    }
    BE_AT(double, blocks[2], member, 0, 0) = logarithm;
    BE_AT(double, blocks[2], member, 1, 0) = sign;
}

be_status be_cpu_sweep_eliminate(const be_kernel_call *call, be_error *error)
{
    (void)error;
    for (int64_t member = 0; member < call->batch; member++)
        eliminate(call, member);
    return BE_OK;
}

be_status be_cpu_sweep_complement(const be_kernel_call *call, be_error *error)
{
    (void)error;
    const be_block *blocks = call->blocks;
    const int64_t size = blocks[0].columns;
    double column[2 * BE_MOST_ELIMINATED] = {0};
    for (int64_t member = 0; member < call->batch; member++) {
        double unwanted = 0;
        double *largest = blocks[1].rows > 0 ? &BE_AT(double, blocks[1], member, 0, 0) : &unwanted;
        for (int64_t j = 0; j < size; j++) {
            for (int64_t i = 0; i < size; i++) {
                column[i] = -call->alpha[0] * BE_AT(double, blocks[4], member, i, j);
                column[size + i] = i == j ? call->beta[0] : 0;
            }
            pass(blocks + 2, &BE_AT(int32_t, blocks[3], member, 0, 0), member, size, column);
            for (int64_t i = 0; i < size; i++) {
                double *result = &BE_AT(double, blocks[0], member, i, j);
                const double change = fabs(column[size + i] - *result);
                *largest = isnan(change) || change > *largest ? change : *largest;
                *result = column[size + i];
            }
        }
    }
    return BE_OK;
}
