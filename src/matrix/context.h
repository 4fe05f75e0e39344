/* What stands behind the public be_context. */
#ifndef BE_MATRIX_CONTEXT_H
#define BE_MATRIX_CONTEXT_H

#include "dispatch/dispatch.h"

#include <breakeven/context.h>

enum { BE_KNOWN_PRODUCT_BITS = 7 };

/* See shortcut.h. */
typedef struct {
    uint64_t forms[3];
    int ops;
    int runs_left; /* until it goes the long way again, where it may be timed */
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

/* With one reference. Without `host.elements` it gets memory of its own, filled with zeros. NULL if
 * memory is short. */
be_buffer *be_buffer_make(be_context *context, be_type type, int64_t rows, int64_t columns,
                          int64_t batch, be_buffer_copy host);

/* The last reference makes wrapped memory valid, and frees all. */
be_status be_buffer_release(be_buffer *buffer, be_error *error);

#endif
