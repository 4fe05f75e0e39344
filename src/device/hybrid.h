/* The hybrid route: the CPU and the GPU share one product in host memory.
 *
 * It starts no thread of its own, which would hold up a BLAS that counts on every core. The caller
 * feeds the GPU, multiplies its own piece while the GPU needs nothing, and collects. */
#ifndef BE_DEVICE_HYBRID_H
#define BE_DEVICE_HYBRID_H

#include "device/product.h"

typedef struct {
    double gpu_share;  /* of the work, as it fell out */
    double even_share; /* at which both sides would have finished together */
    bool is_native;    /* whether the GPU has refused resources->precision */
} be_sharing;

/* The call must multiply. Blocks, and runs `host` on this thread, whose stack may be small. Call it
 * outside the back end's enter and leave.
 *
 * C is complete whatever the status, which is the GPU's: the CPU does what the GPU could not.
 * `outcome` holds only after BE_OK. */
be_status be_share_product(be_gpu *gpu, const be_gemm_args *call, const be_resources *resources,
                           const be_split *split, be_host_multiplier host, be_sharing *outcome);

#endif
