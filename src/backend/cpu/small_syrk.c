/* A few columns at a time are multiplied whole into a buffer, and their part of the triangle lands
 * in C. */
#include "backend/cpu/small_syrk.h"

#include "backend/cpu/copy.h"
#include "base/numbers.h"

#include <string.h>

enum { BUFFER_BYTES = 8192 };

void be_small_syrk(be_small_gemm *gemm, const be_gemm_args *call, bool is_upper)
{
    _Alignas(64) char buffer[BUFFER_BYTES];
    const be_type type = call->type;
    const int64_t size = be_element_bytes(type);
    const int64_t n = call->n;
    const int64_t width = n <= 16 ? n : be_min(16, BUFFER_BYTES / BE_SMALL_SYRK_LIMIT / size);
    const bool is_plain = call->op_a == BE_OP_NONE;
    const bool reads_c = !be_is_zero(type, call->beta);
    const char *a = call->a;
    const int64_t lda = call->lda;
    const int64_t row_bytes = (is_plain ? 1 : lda) * size;
    for (int64_t first = 0; first < n; first += width) {
        const int64_t columns = be_min(width, n - first);
        const int64_t top = is_upper ? 0 : first;
        const int64_t rows = (is_upper ? first + columns : n) - top;
        gemm(&(be_gemm_args){type, call->op_a, call->op_b, rows, columns, call->k, lda, lda, rows,
                             call->alpha, be_zero(), a + top * row_bytes, a + first * row_bytes,
                             buffer});
        for (int64_t j = 0; j < columns; j++) {
            const int64_t skipped = is_upper ? 0 : j;
            const int64_t count = is_upper ? first + j + 1 : rows - j;
            char *target = (char *)call->c + (top + skipped + (first + j) * call->ldc) * size;
            const char *source = buffer + (skipped + j * rows) * size;
            if (reads_c)
                be_add_scaled(type, target, source, count, call->beta);
            else
                memcpy(target, source, (size_t)(count * size));
        }
    }
}
