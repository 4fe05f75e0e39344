#include "base/overlap.h"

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

bool be_gemm_overlaps(const be_gemm_call *call)
{
    const be_type type = call->type;
    const columns c = columns_of(type, call->c, call->m, call->n, call->ldc);
    return overlap(c, columns_of(type, call->a, be_stored_rows_a(call), be_stored_columns_a(call),
                                 call->lda)) ||
           overlap(c, columns_of(type, call->b, be_stored_rows_b(call), be_stored_columns_b(call),
                                 call->ldb));
}

bool be_call_overlaps(const be_call *call)
{
    columns matrices[BE_MATRIX_COUNT];
    bool is_written[BE_MATRIX_COUNT];
    for (int i = 0; i < BE_MATRIX_COUNT; i++) {
        const be_use use = be_use_of(call, i);
        matrices[i] =
            columns_of(call->type, call->matrices[i], use.rows, use.columns, call->leading[i]);
        is_written[i] = use.written != BE_NO_PART;
        for (int j = 0; j < i; j++)
            if ((is_written[i] || is_written[j]) && overlap(matrices[i], matrices[j]))
                return true;
    }
    return false;
}
