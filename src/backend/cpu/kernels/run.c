#include "backend/cpu/kernels/kernels.h"

#include "backend/cpu/kernels/simd.h"

be_simd be_kernel_simd;

__attribute__((constructor)) static void choose_simd(void)
{
    be_kernel_simd = be_best_simd();
}

be_status be_cpu_run(const be_kernel_call *call, be_error *error)
{
#define LIST(name, kinds, parameter_bytes) be_cpu_##name,
    static be_status (*const kernels[])(const be_kernel_call *, be_error *) = {BE_KERNELS(LIST)};
    return kernels[call->kernel](call, error);
}
