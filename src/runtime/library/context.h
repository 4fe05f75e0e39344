/* What stands behind the public be_context. */
#ifndef BE_RUNTIME_LIBRARY_CONTEXT_H
#define BE_RUNTIME_LIBRARY_CONTEXT_H

#include "runtime/card/gpu.h"
#include "runtime/card/resources.h"
#include "runtime/library/estimate.h"

#include <breakeven/context.h>

typedef struct be_storage be_storage;

enum { BE_ESTIMATE_BITS = 9, BE_KNOWN_PRODUCT_BITS = 7 };

/* See shortcut.h. */
typedef struct {
    uint64_t forms[3];
    int ops;
    int runs_left; /* until it goes the long way again, where it may be timed */
    void (*multiply)(const be_gemm_batch *batch);
    be_gemm_batch batch;
} be_known_product;

struct be_context {
    int64_t references; /* the caller's, and one for each storage */
    be_profile profile;
    const be_blas_info *blas;
    be_allowance allowance;
    be_regions *regions;    /* the caller's, while it wants a profile */
    double forgone_seconds; /* what a started GPU would have saved */
    bool lacks_card;        /* once that is known to be for good */
    bool has_queued;        /* whether it has ever given the card work */

    /* The storages that hold device memory, by their last use. */
    be_storage *oldest, *newest;
    int64_t card_limit_bytes; /* 0 for the default */
    int64_t card_bytes, pinned_bytes;

    void *mailbox; /* pinned memory for small transfers; NULL until the first */
    int64_t mailbox_used_bytes;

    be_estimate estimates[1 << BE_ESTIMATE_BITS];
    be_known_product known[1 << BE_KNOWN_PRODUCT_BITS];
};

be_context *be_context_make(void);
void be_context_release(be_context *context);

/* The context keeps the estimates of the shapes that it has met last. A new one has only its key.
 */
be_estimate *be_find_estimate(be_context *context, const be_work_key *key, bool *is_new);

/* Takes the process's card and enters it, once other threads are done. NULL if it is not ready. */
be_gpu *be_card_enter(void);

/* Yields `status`, and for a failure of the card says why in `error`. */
be_status be_card_leave(be_gpu *gpu, be_status status, be_error *error);

/* Why be_card_enter gives NULL. */
be_error be_card_absence(void);

#endif
