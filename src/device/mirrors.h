/* Copies on the GPU of ranges of a program's memory, which outlast a call. They are only a cache.
 *
 * A mirror has the host's layout, so that every view of a matrix finds its elements there. It knows
 * which of its pages are valid, and no two mirrors overlap, so each page has one record. All of
 * this is for use between the back end's enter and leave. */
#ifndef BE_DEVICE_MIRRORS_H
#define BE_DEVICE_MIRRORS_H

#include "backend/backend.h"
#include "device/write_watch.h"
#include "policy/predict.h"
#include "policy/reuse.h"

enum { BE_MOST_MIRRORS = 64 };

typedef struct {
    be_addresses range;
    char *memory; /* on the GPU; NULL if this place is free */
    int64_t skew; /* the range begins that far into it */
    bool *is_valid;
    uint64_t last_call;
    int64_t unwatched_bytes; /* uploaded since any page was last protected */
    /* Where a result was kept, its pages hold only that part of that operand. Else BE_NO_PART. */
    be_matrix_part only_part;
    be_span only_span;
} be_mirror;

/* Starts as all zeros. */
typedef struct {
    be_mirror of[BE_MOST_MIRRORS];
    be_write_watch watch;
    int64_t bytes;
    uint64_t calls;
} be_mirrors;

/* What became of a call's operands, with a bit for each. */
typedef struct {
    unsigned mirrored, kept; /* inputs, and results */
    unsigned renewed;        /* of the inputs: most of it had to go up */
    unsigned rewritten;      /* it had a mirror, and the program has written over most of that */
    char *on_gpu[BE_MOST_OPERANDS]; /* the first element of each input that is mirrored */
} be_reuse;

struct be_gpu;

/* Begins a call. Brings the mirrors of resources->resident up to date, as far as they can be had,
 * and stops watching what the call will write. `make_room` then reserves the rest of the call's
 * memory, and its status is the result. If the mirrors leave too little, the call does without. */
be_status be_mirror_inputs(struct be_gpu *gpu, const be_call *call, const be_resources *resources,
                           be_reuse *reuse, be_status (*make_room)(void *context), void *context);

/* Once a result is in the program's memory: gives it a mirror, which `pieces` fill. Their targets
 * are places in the host's result. Fails only if the GPU does. */
be_status be_mirror_result(struct be_gpu *gpu, const be_call *call, int index,
                           const be_resources *resources, const be_copy *pieces, int count,
                           be_reuse *reuse);

/* Drops the least recently used that the present call has not, or yields BE_ERROR_MEMORY. */
be_status be_evict_mirror(struct be_gpu *gpu);

be_status be_drop_mirrors(struct be_gpu *gpu);

/* The same, for a GPU that is gone. */
void be_forget_mirrors(be_mirrors *mirrors);

#endif
