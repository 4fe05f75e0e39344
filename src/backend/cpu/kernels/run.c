#include "backend/cpu/kernels/kernels.h"

#include "backend/cpu/kernels/simd.h"

be_simd be_kernel_simd;

__attribute__((constructor)) static void choose_simd(void)
{
    be_kernel_simd = be_best_simd();
}

be_status be_cpu_run(const be_call *call, be_error *error)
{
    static be_cpu_row *const rows[BE_ROUTINE_COUNT] = {
#define NETLIB(interface, NAME, ...) BE_##NAME == BE_GEMM ? be_cpu_gemm : be_cpu_netlib,
#define KERNEL(NAME, name, ...) be_cpu_##name,
#include "routines/routines.def"
    };
    return rows[call->routine](call, error);
}
