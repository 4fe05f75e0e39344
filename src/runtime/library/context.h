/* What stands behind the public be_context. */
#ifndef BE_RUNTIME_LIBRARY_CONTEXT_H
#define BE_RUNTIME_LIBRARY_CONTEXT_H

#include "backend/cpu/blas.h"
#include "backend/cpu/small.h"
#include "model/predict.h"
#include "runtime/gpu.h"

#include <breakeven/context.h>

typedef struct be_storage be_storage;

struct be_context {
    int64_t references; /* the caller's, and one for each storage */
    be_profile profile;
    be_blas blas; /* without routines, if the system has none */
    be_small_gemm *kernels[BE_TYPE_COUNT];
    int cores;
    double forgone_seconds; /* what a started GPU would have saved */
    bool has_queued;        /* whether it has ever given the card work */

    /* The storages that hold device memory, by their last use. */
    be_storage *oldest, *newest;
    int64_t card_limit_bytes; /* 0 for the default */
    int64_t card_bytes, pinned_bytes;
};

be_context *be_context_make(void);
void be_context_release(be_context *context);

be_resources be_context_resources(const be_context *context);

/* Takes the process's card and enters it, once other threads are done. NULL if it is not ready. */
be_gpu *be_card_enter(void);

/* Yields `status`, and for a failure of the card says why in `error`. */
be_status be_card_leave(be_gpu *gpu, be_status status, be_error *error);

/* Why be_card_enter gives NULL. */
be_error be_card_absence(void);

#endif
