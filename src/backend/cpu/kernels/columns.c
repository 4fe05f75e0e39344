/* The kernels that scale, sort and permute columns. */
#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/loops.h"
#include "base/numbers.h"
#include "routines/order.h"

#include <math.h>
#include <stdlib.h>

be_status be_cpu_scale_columns(const be_call *call, be_error *error)
{
    (void)error;
    const be_element_loops *loops = BE_IN_BEST_SIMD(be_element_loops);
    const be_block a = call->operands[0];
    const int64_t run = a.row_step == 1 ? a.rows : 1;
    for (int64_t member = 0; member < call->batch; member++)
        for (int64_t j = 0; j < a.columns; j++) {
            const double factor = BE_AT(double, call->operands[2], member, j, 0);
            double sum = 0;
            for (int64_t i = 0; i < a.rows; i += run)
                sum += loops->scale_and_sum(run, &BE_AT(double, a, member, i, j), factor);
            BE_AT(double, call->operands[1], member, j, 0) = sum;
        }
    return BE_OK;
}

typedef struct {
    int64_t key;
    int32_t index;
} entry;

static int compare(const void *first, const void *second)
{
    const entry *one = first;
    const entry *other = second;
    return one->key == other->key ? other->index - one->index : one->key > other->key ? -1 : 1;
}

be_status be_cpu_sort(const be_call *call, be_error *error)
{
    const be_block values = call->operands[1];
    entry *entries = malloc((size_t)values.rows * sizeof *entries);
    if (!entries)
        return BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
    for (int64_t member = 0; member < call->batch; member++) {
        for (int32_t i = 0; i < values.rows; i++)
            entries[i] = (entry){be_sort_key(BE_AT(double, values, member, i, 0)), i};
        qsort(entries, (size_t)values.rows, sizeof *entries, compare);
        for (int64_t i = 0; i < values.rows; i++)
            BE_AT(int32_t, call->operands[0], member, i, 0) = entries[i].index;
    }
    free(entries);
    return BE_OK;
}

be_status be_cpu_permute_columns(const be_call *call, be_error *error)
{
    (void)error;
    const be_block result = call->operands[0];
    const be_block a = call->operands[1];
    for (int64_t member = 0; member < call->batch; member++)
        for (int64_t j = 0; j < result.columns; j++) {
            const int64_t source = BE_AT(int32_t, call->operands[2], member, j, 0);
            const bool exists = source >= 0 && source < a.columns;
            if (exists && result.row_step == 1 && a.row_step == 1)
                memcpy(&BE_AT(double, result, member, 0, j), &BE_AT(double, a, member, 0, source),
                       (size_t)a.rows * sizeof(double));
            else
                for (int64_t i = 0; i < a.rows; i++)
                    BE_AT(double, result, member, i, j) =
                        exists ? BE_AT(double, a, member, i, source) : NAN;
        }
    return BE_OK;
}

be_status be_cpu_divide_permute(const be_call *call, be_error *error)
{
    (void)error;
    const be_block result = call->operands[0];
    const be_block r = call->operands[1];
    const be_block d = call->operands[2];
    be_formula_loop *divide = BE_IN_BEST_SIMD(be_element_loops)->formulas[BE_DOUBLE][BE_OVER];
    const bool are_neighbours = result.row_step == 1 && r.row_step == 1 && d.row_step == 1;
    for (int64_t member = 0; member < call->batch; member++)
        for (int64_t j = 0; j < r.columns; j++) {
            const int64_t target = BE_AT(int32_t, call->operands[3], member, j, 0);
            if (target < 0 || target >= r.columns)
                continue;
            const int64_t upper = be_min(j + 1, r.rows);
            const int64_t run = are_neighbours ? upper : 1;
            for (int64_t i = 0; i < upper; i += run)
                divide(run, &BE_AT(double, result, member, i, target),
                       &BE_AT(double, r, member, i, j), &BE_AT(double, d, member, i, 0), NULL, 1,
                       0);
            for (int64_t i = upper; i < r.rows; i++)
                BE_AT(double, result, member, i, target) = 0;
        }
    return BE_OK;
}

be_status be_cpu_laswp_batched(const be_call *call, be_error *error)
{
    (void)error;
    const be_block b = call->operands[0];
    const be_block pivots = call->operands[1];
    const int64_t count = be_min(pivots.rows, b.rows);
    for (int64_t member = 0; member < call->batch; member++)
        for (int64_t j = 0; j < b.columns; j++)
            for (int64_t turn = 0; turn < count; turn++) {
                const int64_t i = call->options & BE_BACKWARDS ? count - 1 - turn : turn;
                const int64_t other = (int64_t)BE_AT(int32_t, pivots, member, i, 0) - 1;
                if (other < 0 || other >= b.rows)
                    continue;
#define SWAP(real)                                                                                 \
    do {                                                                                           \
        const real kept = BE_AT(real, b, member, i, j);                                            \
        BE_AT(real, b, member, i, j) = BE_AT(real, b, member, other, j);                           \
        BE_AT(real, b, member, other, j) = kept;                                                   \
    } while (0)
                if (call->type == BE_FLOAT)
                    SWAP(float);
                else
                    SWAP(double);
            }
    return BE_OK;
}
