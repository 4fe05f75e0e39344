#include "backend/cpu/copy.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __x86_64__

#include <emmintrin.h>

enum { LINE_BYTES = 64 };

/* SSE2 is enough: memory sets the pace, and wider stores measure the same. */
void be_stream_copy(void *target, const void *source, int64_t bytes, const void *ahead)
{
    char *to = target;
    const char *from = source;
    int64_t done = 0;
    if (bytes >= 4 * (int64_t)LINE_BYTES) {
        done = (int64_t)(-(uintptr_t)to % LINE_BYTES);
        memcpy(to, from, (size_t)done);
        for (; done + LINE_BYTES <= bytes; done += LINE_BYTES) {
            _mm_prefetch((const char *)ahead + done, _MM_HINT_T1);
            for (int i = 0; i < LINE_BYTES; i += 16)
                _mm_stream_si128((__m128i *)(to + done + i),
                                 _mm_loadu_si128((const __m128i *)(from + done + i)));
        }
    }
    memcpy(to + done, from + done, (size_t)(bytes - done));
}

void be_stream_fence(void)
{
    _mm_sfence();
}

#else

void be_stream_copy(void *target, const void *source, int64_t bytes, const void *ahead)
{
    __builtin_prefetch(ahead);
    memcpy(target, source, (size_t)bytes);
}

void be_stream_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

#endif

#define NAME add_scaled_floats
#define REAL float
#include "backend/cpu/scale.inc"

#define NAME add_scaled_doubles
#define REAL double
#include "backend/cpu/scale.inc"

void be_add_scaled(be_type type, void *target, const void *source, int64_t count, const void *beta)
{
    const bool is_complex = be_is_complex(type);
    if (be_is_double(type))
        add_scaled_doubles(target, source, count << is_complex, beta, is_complex);
    else
        add_scaled_floats(target, source, count << is_complex, beta, is_complex);
}

void be_scale_c(const be_gemm_args *call)
{
    if (call->m == 0 || call->n == 0 || be_scalar_is(call->type, call->beta, 1))
        return;
    const int64_t size = be_element_bytes(call->type);
    for (int64_t j = 0; j < call->n; j++) {
        char *column = (char *)call->c + j * call->ldc * size;
        if (be_scalar_is(call->type, call->beta, 0))
            memset(column, 0, (size_t)(call->m * size));
        else
            be_add_scaled(call->type, column, NULL, call->m, call->beta);
    }
}
