/* Which of a GPU's other ways to multiply a product should use. None is used unasked. */
#ifndef BE_POLICY_PRECISION_H
#define BE_POLICY_PRECISION_H

#include "policy/predict.h"

typedef enum { BE_EMULATE_NEVER, BE_EMULATE_IF_FASTER, BE_EMULATE_ALWAYS } be_emulation;

/* What the user has asked for. All zeros is nothing. */
typedef struct {
    bool tf32;
    be_emulation emulation;
} be_allowance;

/* For one product on the GPU. Where a profile lacks emulation's curves, it is not faster. */
be_precision be_choose_precision(const be_gpu_profile *gpu, be_allowance allowance,
                                 const be_gemm_args *call);

/* For a product in host memory, which the GPU gets in strips. */
be_precision be_choose_offload_precision(const be_gpu_profile *gpu, be_allowance allowance,
                                         const be_gemm_args *call, const be_resources *resources);

#endif
