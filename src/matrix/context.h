/* The implementation of the public be_context. */
#ifndef BE_MATRIX_CONTEXT_H
#define BE_MATRIX_CONTEXT_H

#include "dispatch/dispatch.h"

#include <breakeven/context.h>

enum { BE_KNOWN_PRODUCT_BITS = 7 };

/* A small product that may take the fast path of shortcut.h. */
typedef struct {
    uint64_t forms[3];
    int ops;
    int runs_left; /* until it is dispatched again, and so may be timed */
    void (*multiply)(const be_gemm_batch *batch);
    be_gemm_batch batch;
} be_known_product;

struct be_context {
    be_buffer_pool pool;
    int64_t references; /* the caller's, and one for each buffer */
    be_settings settings;
    be_dispatcher *dispatcher;
    be_known_product known[1 << BE_KNOWN_PRODUCT_BITS];
};

static inline be_context *be_context_of(const be_buffer *buffer)
{
    return (be_context *)buffer->pool;
}

/* Makes a buffer with one reference. If `host.elements` is NULL, the buffer gets memory of its own,
 * filled with zeros. Returns NULL if memory is short. */
be_buffer *be_buffer_make(be_context *context, be_type type, int64_t rows, int64_t columns,
                          int64_t batch, be_buffer_copy host);

/* Releasing the last reference makes wrapped memory current, and frees the buffer. */
be_status be_buffer_release(be_buffer *buffer, be_error *error);

#endif
