/* A context decides where its matrices live and where their operations run. One thread at a time
 * uses a context and its matrices; different contexts may be used side by side. */
#ifndef BREAKEVEN_CONTEXT_H
#define BREAKEVEN_CONTEXT_H

#include <breakeven/timer.h>

#include <stdint.h>

typedef struct be_context be_context;

/* Loads the system's BLAS and the stored profile, or guesses without one. It neither calibrates nor
 * starts the GPU. */
BE_EXPORT be_status be_context_create(be_context **context);

/* Its matrices stay usable until they are destroyed. Accepts NULL. */
BE_EXPORT void be_context_destroy(be_context *context);

/* The most that its matrices may take on the GPU from now on; 0 means half of the GPU. Evicts
 * what no longer fits. With BE_ERROR_MEMORY pinned matrices take more, and the limit is unchanged.
 */
BE_EXPORT be_status be_context_limit_card(be_context *context, int64_t bytes);

/* Ways for the GPU to multiply that are never used unasked. They may be combined with |. */
enum {
    /* Products in float and complex float cut their inputs to 11 bits. */
    BE_ALLOW_TF32 = 1,
    /* Products in double and complex double are built from integer ones, at double's accuracy:
     * where the profile shows that to be faster, or everywhere. */
    BE_ALLOW_EMULATED_FP64 = 2,
    BE_FORCE_EMULATED_FP64 = 4
};

/* For the products that follow; 0 allows none. The host, and a GPU or a cuBLAS that lacks the way,
 * multiply as ever. */
BE_EXPORT be_status be_context_allow(be_context *context, int ways);

/* Blocks until the work queued on the GPU has finished. BE_ERROR_DEVICE if the GPU was lost. */
BE_EXPORT be_status be_context_wait(be_context *context);

/* From now on each operation and each transfer is an interval in `regions`, inside whichever region
 * is open, under a name such as "gemm on the GPU". NULL stops that, and must come before `regions`
 * is destroyed. */
BE_EXPORT be_status be_context_profile(be_context *context, be_regions *regions);

#endif
