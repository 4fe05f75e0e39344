/* A batch of matrices with a copy in host memory and perhaps one on the GPU, and which of the two
 * are valid. With neither, the values were lost with the GPU. The library's buffers last; a
 * program's operand gets one for the length of its call (borrowed.h). */
#ifndef BE_DEVICE_BUFFER_H
#define BE_DEVICE_BUFFER_H

#include "device/region.h"
#include "policy/placement.h"

typedef struct be_buffer be_buffer;

/* Buffers that share a limit on device memory. */
typedef struct {
    be_buffer *oldest, *newest; /* those that hold some, by their last use */
    int64_t limit_bytes;        /* 0 for the default */
    int64_t gpu_bytes, pinned_bytes;
    int staging_threads;
    be_regions *regions; /* the caller's, while it wants a profile */
    bool lacks_gpu;      /* once that is known to be for good */
    bool has_queued;     /* whether the GPU has ever been given work on them */
} be_buffer_pool;

/* Column-major: a row-major matrix is stored as its transpose. Strides count elements. */
typedef struct {
    char *elements;
    int64_t leading, stride;
    bool is_valid;
} be_buffer_copy;

struct be_buffer {
    be_buffer_pool *pool;
    be_type type;
    int64_t rows, columns, batch;
    be_buffer_copy copies[2]; /* by BE_ON_HOST and BE_ON_CARD; the GPU's may have no memory */
    be_place pin;
    be_rent rent;
    bool is_rewritten; /* by the program, since a call was last placed with it */
    bool is_unseen;    /* a result that the program has not asked for yet */
    bool is_in_use;    /* by the call being set up, so not to be evicted */
    be_buffer *older, *newer;
    /* For its owner. */
    int64_t references;
    void *own_memory;
};

/* The buffers in which a call's operands lie, as the call names them in host memory. */
typedef struct {
    be_buffer_pool *pool;
    const char *name; /* of the operation, in a profile */
    int count;
    be_buffer *of[BE_MOST_OPERANDS]; /* NULL for an operand that is not used */
} be_buffers;

/* Valid on the host alone. */
be_buffer be_buffer_of(be_buffer_pool *pool, be_type type, int64_t rows, int64_t columns,
                       int64_t batch, be_buffer_copy host);

/* What its copy on the GPU takes, and what crosses the link. */
static inline int64_t be_buffer_gpu_bytes(const be_buffer *buffer)
{
    return buffer->copies[BE_ON_CARD].stride * buffer->batch * be_element_bytes(buffer->type);
}

static inline bool be_buffer_is_lost(const be_buffer *buffer)
{
    return !buffer->copies[BE_ON_HOST].is_valid && !buffer->copies[BE_ON_CARD].is_valid;
}

/* Whether it is on the host and means to stay, so that work which is faster there needs no accounts
 * kept. */
static inline bool be_buffer_has_settled(const be_buffer *buffer)
{
    return buffer->copies[BE_ON_HOST].is_valid && buffer->pin != BE_ON_CARD &&
           (buffer->rent.lean <= -0.5 * BE_MOST_LEAN || buffer->pin == BE_ON_HOST ||
            buffer->pool->lacks_gpu);
}

/* A call has changed that copy. BE_ANYWHERE makes it lost. */
static inline void be_buffer_note_result(be_buffer *buffer, be_place place)
{
    buffer->copies[BE_ON_HOST].is_valid = place == BE_ON_HOST;
    buffer->copies[BE_ON_CARD].is_valid = place == BE_ON_CARD;
    buffer->is_unseen = true;
}

static inline void be_note_results(const be_call *call, const be_buffers *buffers, be_place place)
{
    for (int i = 0; i < buffers->count; i++)
        if (call->written[i])
            be_buffer_note_result(buffers->of[i], place);
}

static inline bool be_have_settled(const be_buffers *buffers)
{
    for (int i = 0; i < buffers->count; i++)
        if (buffers->of[i] && !be_buffer_has_settled(buffers->of[i]))
            return false;
    return true;
}

/* That of the first buffer that has one, beginning with the result's. */
be_place be_pin_of(const be_call *call, const be_buffers *buffers);

/* The part of an operand's buffer that must be valid where the call runs: what it reads, or all of
 * one that it writes only some of. */
be_matrix_part be_needed_part(const be_call *call, const be_buffers *buffers, int index);

/* Whether the operand is used, and no earlier one lies in its buffer. */
bool be_is_first_in_buffer(const be_buffers *buffers, int index);

/* The same elements as a block of the host's copy, in the GPU's. */
be_block be_view_on_gpu(const be_buffer *buffer, be_block on_host);

/* These three are for use between the back end's enter and leave. */

/* Copies that part to `target`, which is then valid. */
be_status be_buffer_transfer(be_buffer *buffer, be_gpu *gpu, be_place target, be_matrix_part part);

/* Gives each buffer device memory, evicting the least recently used, makes what the call needs
 * valid there, and fills in the operands' views. BE_ERROR_MEMORY leaves everything usable, and
 * BE_ERROR_INPUT means that needed values are lost. */
be_status be_acquire_buffers(be_gpu *gpu, const be_call *call, const be_buffers *buffers,
                             be_call *on_gpu);

/* Evicts until `bytes` more would keep within `limit_bytes`. */
be_status be_make_room(be_buffer_pool *pool, be_gpu *gpu, int64_t bytes, int64_t limit_bytes);

/* The rest enter the GPU themselves, if they must. */

/* Makes the host's copy valid. */
be_status be_buffer_fetch(be_buffer *buffer, be_error *error);

/* Readies the host's copy for the program. */
be_status be_buffer_lend(be_buffer *buffer, bool needs_values, bool writes, be_error *error);

/* The first leaves the elements where they are, and the second moves them. */
void be_buffer_set_pin(be_buffer *buffer, be_place place);
be_status be_buffer_pin(be_buffer *buffer, be_place place, be_error *error);

/* Frees the GPU's copy, whatever it holds. */
void be_buffer_leave_gpu(be_buffer *buffer);

#endif
