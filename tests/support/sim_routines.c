/* The simulated device's level 3 and LAPACK, by the system's. */
#include "support/sim_parts.h"

#include "backend/cpu/kernels/kernels.h"
#include "base/floats.h"

#include <string.h>

be_status sim_load_solver(be_error *error)
{
    be_procedure *routine = NULL;
    sim_log("solver");
    return be_lapack_routine("dgetrf_", &routine, error);
}

/* As cuSOLVER may. */
static void spoil_other_half(const be_call *call)
{
    const int64_t size = be_element_bytes(call->type);
    const bool is_upper = call->uplo == 'U';
    for (int64_t j = 0; j < call->n; j++)
        memset((char *)call->a.elements + (j * call->a.column_step + (is_upper ? j + 1 : 0)) * size,
               SIM_POISON, (size_t)((is_upper ? call->n - j - 1 : j) * size));
}

be_status sim_run_netlib(const be_call *call, be_error *error)
{
    be_gemm_batch product;
    be_status status = BE_OK;
    /* A GPU leaves the host's floating-point flags alone. */
    const be_float_state state = be_floats_hold();
    if (call->routine == BE_GEMM) {
        be_as_gemm(call, &product);
        be_multiply_small(&product);
    } else {
        status = be_cpu_run(call, error);
        sim_spoil_result(call);
    }
    be_floats_set(state);
    if (call->routine == BE_POTRF || call->routine == BE_POSV)
        spoil_other_half(call);
    return status;
}
