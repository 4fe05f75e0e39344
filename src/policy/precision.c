#include "policy/precision.h"

#include "base/numbers.h"

static double seconds_in(const be_gpu_profile *gpu, be_precision precision,
                         const be_gemm_args *call)
{
    return be_product_seconds(be_curves_in_precision(gpu, precision), call->type, (double)call->m,
                              (double)call->n, (double)call->k);
}

be_precision be_choose_precision(const be_gpu_profile *gpu, be_allowance allowance,
                                 const be_gemm_args *call)
{
    /* Two measurements of one speed differ by less than this. */
    const double clear_gain = 0.85;
    if (!be_is_double(call->type))
        return allowance.tf32 ? BE_PRECISION_TF32 : BE_PRECISION_NATIVE;
    const bool emulates = allowance.emulation == BE_EMULATE_ALWAYS ||
                          (allowance.emulation == BE_EMULATE_IF_FASTER &&
                           seconds_in(gpu, BE_PRECISION_EMULATED, call) <
                               clear_gain * seconds_in(gpu, BE_PRECISION_NATIVE, call));
    return emulates ? BE_PRECISION_EMULATED : BE_PRECISION_NATIVE;
}

be_precision be_choose_offload_precision(const be_gpu_profile *gpu, be_allowance allowance,
                                         const be_gemm_args *call, const be_resources *resources)
{
    be_plan plan;
    if (allowance.emulation != BE_EMULATE_IF_FASTER ||
        !be_plan_offload(gpu, call, resources, &plan))
        return be_choose_precision(gpu, allowance, call);
    const be_gemm_args strip = be_gemm_plain(call->type, be_min(plan.panel, be_max(plan.m, plan.n)),
                                             be_min(plan.m, plan.n), plan.k);
    return be_choose_precision(gpu, allowance, &strip);
}
