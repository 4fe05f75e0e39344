#include "routines/overlap.h"

/* All but the count are in bytes. */
typedef struct {
    uint64_t start, length, stride, count;
} columns;

static columns columns_of(be_type type, const void *matrix, int64_t rows, int64_t count,
                          int64_t leading)
{
    const uint64_t size = (uint64_t)be_element_bytes(type);
    return (columns){(uintptr_t)matrix, (uint64_t)rows * size, (uint64_t)leading * size,
                     rows > 0 ? (uint64_t)count : 0};
}

static bool overlap(columns one, columns other)
{
    const columns first = one.start <= other.start ? one : other;
    const columns second = one.start <= other.start ? other : one;
    /* With equal strides, each later column falls as the first one does. */
    const uint64_t count = first.stride == second.stride ? second.count > 0 : second.count;
    for (uint64_t j = 0; first.count > 0 && j < count; j++) {
        const uint64_t distance = second.start + j * second.stride - first.start;
        const uint64_t column = distance / first.stride;
        const uint64_t depth = distance % first.stride;
        if (column >= first.count)
            break;
        if (depth < first.length ||
            (depth + second.length > first.stride && column + 1 < first.count))
            return true;
    }
    return false;
}

bool be_gemm_overlaps(const be_gemm_args *call)
{
    const be_type type = call->type;
    const columns c = columns_of(type, call->c, call->m, call->n, call->ldc);
    return overlap(c, columns_of(type, call->a, be_stored_rows_a(call), be_stored_columns_a(call),
                                 call->lda)) ||
           overlap(c, columns_of(type, call->b, be_stored_rows_b(call), be_stored_columns_b(call),
                                 call->ldb));
}

bool be_blocks_overlap(be_type type, be_block one, be_block other)
{
    return overlap(columns_of(type, one.elements, one.rows, one.columns, one.column_step),
                   columns_of(type, other.elements, other.rows, other.columns, other.column_step));
}

/* A vector with a stride is a row. */
static columns columns_in(const be_call *call, const be_block *operand)
{
    const int64_t stride = operand->row_step;
    if (stride == 1)
        return columns_of(call->type, operand->elements, operand->rows, operand->columns,
                          operand->column_step);
    const be_block lowest = be_part(*operand, be_element_bytes(call->type),
                                    stride < 0 ? operand->rows - 1 : 0, 0, 1, 1);
    return columns_of(call->type, lowest.elements, 1, operand->rows, be_max(stride, -stride));
}

static bool counts(const be_call *call, int index)
{
    return be_is_used(call, index) && be_operand_kind(call, index) == 't';
}

bool be_call_overlaps(const be_call *call)
{
    for (int i = 1; i < BE_MOST_OPERANDS; i++)
        for (int j = 0; counts(call, i) && j < i; j++)
            if (counts(call, j) && (call->written[i] || call->written[j]) &&
                overlap(columns_in(call, &call->operands[i]), columns_in(call, &call->operands[j])))
                return true;
    return false;
}
