/* Tiny LAPACK for one width of vector and one type: the build compiles this file once for each
 * pair, and names the entry BE_KERNEL_NAME. All work is done on a scratch copy, and the program's
 * arrays are written only when nothing can go wrong any more. */
#include "backend/cpu/small_lapack.h"
#include "backend/cpu/vector.h"

#include <tgmath.h>

#include "backend/cpu/small_lines.inc"

/* Neither the square of a moderate number nor its growth in LU can leave the type's range. */
static const real huge = BE_KERNEL_DOUBLE ? (real)BE_HUGE_DOUBLE : (real)0x1p50;

BE_ALWAYS_INLINE bool is_moderate(real size)
{
    return size < huge && size > 1 / huge;
}

/* A pivot's loss is how many times smaller it is than the numbers that it came from. What rounding
 * leaves of a zero has a loss of about 1 / eps, or less by the worst loss before it. */
BE_ALWAYS_INLINE bool may_be_zero(real loss, real *worst)
{
    const real most = BE_KERNEL_DOUBLE ? (real)BE_MOST_LOSS_DOUBLE : (real)0x1p12;
    const bool is_sound = loss * *worst < most;
    *worst = loss > *worst ? loss : *worst;
    return !is_sound;
}

BE_ALWAYS_INLINE void set_integer(const be_lapack_args *call, void *array, int64_t i, int64_t value)
{
    if (call->is_ilp64)
        ((int64_t *)array)[i] = value;
    else
        ((int32_t *)array)[i] = (int32_t)value;
}

#include "backend/cpu/small_solve.inc"

#include "backend/cpu/small_lu.inc"

#include "backend/cpu/small_cholesky.inc"

be_small_solver BE_KERNEL_NAME;

bool BE_KERNEL_NAME(const be_lapack_args *call)
{
    _Static_assert(sizeof(element[2][BE_SMALL_LAPACK_LIMIT][BE_SMALL_LAPACK_LIMIT]) <=
                       BE_SMALL_PANEL_BYTES,
                   "A and B must fit the panel");
    _Alignas(64) element stack[BE_SMALL_STACK_BYTES / sizeof(element)];
    const int64_t elements = call->m * (vectors_for(call->n) + vectors_for(call->nrhs)) * WIDTH;
    element *scratch = elements <= BE_COUNT(stack) ? stack : be_small_panel();
    const be_small_routine routine = call->routine;
    if (!scratch ||
        !(routine == BE_SMALL_GETRF || routine == BE_SMALL_GESV ? factor_lu(call, scratch)
          : routine == BE_SMALL_POTRF || routine == BE_SMALL_POSV
              ? factor_cholesky(call, scratch)
              : solve(
                    call,
                    &(triangle){call->a, 1, call->lda, call->uplo == 'U', call->diag == 'U', false},
                    scratch)))
        return false;
    set_integer(call, call->info, 0, 0);
    return true;
}
