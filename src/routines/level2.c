/* The products of a matrix and a vector. */
#include "routines/family.h"
#include "routines/gemm_args.h"

static bool describe(be_call *call)
{
    const bool is_plain = call->trans == 'N';
    be_use(call, &call->a, call->m, call->n, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->x, is_plain ? call->n : call->m, 1, BE_WHOLE, BE_NO_PART);
    be_use(call, &call->y, is_plain ? call->m : call->n, 1, be_unless_beta_is_zero(call, BE_WHOLE),
           BE_WHOLE);
    return true;
}

static be_cost cost(const be_call *call)
{
    return (be_cost){2 * (double)call->m * (double)call->n, 1, .gpu_efficiency = 1};
}

/* The adjoint of a row-major A is the column-major one conjugated, for which BLAS has no letter. */
static void transpose(be_call *call)
{
    const int64_t m = call->m;
    call->options = call->trans == 'C' && be_is_complex(call->type) ? BE_CONJUGATE_A : 0;
    call->trans = (char)(call->trans == 'N' ? 'T' : call->trans ? 'N' : 0);
    call->m = call->n;
    call->n = m;
}

static bool suits_gpu(const be_call *call)
{
    return call->options != BE_CONJUGATE_A;
}

const be_family be_gemv_family = {describe, cost, transpose, .suits_gpu = suits_gpu};
