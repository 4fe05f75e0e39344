/* A context decides where its matrices live and where their operations run. One thread at a time
 * uses a context and its matrices; different contexts may be used side by side. */
#ifndef BREAKEVEN_CONTEXT_H
#define BREAKEVEN_CONTEXT_H

#include <breakeven/timer.h>

#include <stdint.h>

typedef struct be_context be_context;

/* Loads the system's BLAS and the stored profile. Without a profile the context uses guesses. This
 * neither calibrates nor starts the GPU. */
BE_EXPORT be_status be_context_create(be_context **context);

/* The context's matrices stay usable until they are destroyed themselves. Accepts NULL. */
BE_EXPORT void be_context_destroy(be_context *context);

/* Limits the GPU memory that the context's matrices may take; 0 means half of the GPU's. Evicts the
 * matrices that no longer fit. If the pinned matrices alone exceed the limit, this gives
 * BE_ERROR_MEMORY and keeps the old limit. */
BE_EXPORT be_status be_context_limit_card(be_context *context, int64_t bytes);

/* Other precisions for products on the GPU, which are off by default. Combine them with |. */
enum {
    /* Products in float and complex float round their inputs to 11 bits. */
    BE_ALLOW_TF32 = 1,
    /* Products in double and complex double are built from integer ones, and keep double's
     * accuracy. ALLOW does so where the profile shows it to be faster, and FORCE everywhere. */
    BE_ALLOW_EMULATED_FP64 = 2,
    BE_FORCE_EMULATED_FP64 = 4
};

/* Sets the precisions that later products may use; 0 allows none. The CPU ignores them, and so does
 * a GPU or a cuBLAS that lacks them. */
BE_EXPORT be_status be_context_allow(be_context *context, int ways);

/* Blocks until the work queued on the GPU has finished. BE_ERROR_DEVICE if the GPU was lost. */
BE_EXPORT be_status be_context_wait(be_context *context);

/* Records each later operation and transfer as an interval in `regions`, inside whichever region is
 * open, under a name such as "gemm on the GPU". Pass NULL to stop, and do so before destroying
 * `regions`. */
BE_EXPORT be_status be_context_profile(be_context *context, be_regions *regions);

#endif
