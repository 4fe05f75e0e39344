#include "backend/cpu/stack.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/kernels/simd.h"
#include "backend/cpu/small_lapack.h"
#include "backend/cpu/small_plan.h"

#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <stdlib.h>

BE_DECLARE_IN_EACH_SIMD(be_stack_kernel, be_solve_across);

static bool is_blas_matrix(be_block block)
{
    return block.member_step >= 0 && be_has_blas_layout(block);
}

/* NumPy makes A A' exactly symmetric. */
bool be_suits_stack_kernels(const be_stack *stack, bool has_threads)
{
    const int64_t longest = be_max(be_max(stack->a.rows, stack->a.columns), stack->result.columns);
    const int64_t most = has_threads ? BE_SMALL_LAPACK_LIMIT : BE_SMALL_LAPACK_LIMIT / 2;
    if (stack->task != BE_STACK_PRODUCT)
        return longest <= most;
    return longest <= (has_threads ? 64 : most) && is_blas_matrix(stack->a) &&
           is_blas_matrix(stack->b) && is_blas_matrix(stack->result) &&
           !be_is_transpose_of(stack->a, stack->b);
}

double be_stack_member_seconds(const be_stack *stack)
{
    const double elements = (double)stack->a.rows * (double)stack->a.columns;
    const double flops = elements * (double)stack->result.columns * 2;
    const double real_seconds = stack->task == BE_STACK_PRODUCT
                                    ? 1e-9 * elements + 3e-11 * flops
                                    : 2e-9 * elements + 1e-10 * elements * (double)stack->a.rows;
    return (be_is_complex(stack->type) ? 4 : 1) * real_seconds;
}

static void multiply(const be_stack *stack, be_range members, bool *is_left)
{
    const int64_t most_in_piece = 1024;
    const int telling = FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW;
    const int64_t size = be_element_bytes(stack->type);
    const int64_t end = members.first + members.count;
    for (int64_t first = members.first; first < end; first += most_in_piece) {
        const be_call call = be_product_call(stack->type, be_min(most_in_piece, end - first),
                                             be_from_member(stack->result, size, first), 1,
                                             be_from_member(stack->a, size, first),
                                             be_from_member(stack->b, size, first), 0, 0);
        be_gemm_batch batch;
        be_as_gemm(&call, &batch);
        if (fetestexcept(telling))
            feclearexcept(telling);
        be_multiply_small(&batch);
        if (fetestexcept(telling))
            memset(is_left + first, true, (size_t)batch.count);
    }
}

BE_ALWAYS_INLINE void copy_member(int parts, be_block to, be_block from, bool is_lower)
{
    for (int64_t j = 0; j < to.columns; j++)
        for (int64_t i = 0; i < to.rows; i++)
            for (int part = 0; part < parts; part++)
                ((double *)to.elements)[parts * (i * to.row_step + j * to.column_step) + part] =
                    is_lower && i < j
                        ? 0
                        : ((double *)
                               from.elements)[parts * (i * from.row_step + j * from.column_step) +
                                              part];
}

/* False if the product leaves the range in which it is sure to be accurate. */
static bool store_determinant(const be_stack *stack, int64_t member, const be_lapack_args *factors)
{
    double complex product = 1;
    for (int64_t i = 0; i < factors->n; i++) {
        const double complex pivot = be_value_at(stack->type, factors->a, i * (factors->n + 1));
        product *= ((int32_t *)factors->ipiv)[i] == i + 1 ? pivot : -pivot;
        const double size = fabs(creal(product)) + fabs(cimag(product));
        if (!(size < BE_HUGE_DOUBLE && size > 1 / BE_HUGE_DOUBLE))
            return false;
    }
    if (stack->logarithm.elements) {
        const double modulus = cabs(product);
        BE_AT(double, stack->logarithm, member, 0, 0) = log(modulus);
        product /= modulus;
    }
    const int64_t size = be_element_bytes(stack->type);
    memcpy(be_from_member(stack->result, size, member).elements, &product, (size_t)size);
    return true;
}

/* `call` has scratch matrices. */
BE_ALWAYS_INLINE bool solve_member(int parts, const be_stack *stack, int64_t member,
                                   const be_lapack_args *call)
{
    const int64_t size = parts * (int64_t)sizeof(double);
    const bool is_cholesky = stack->task == BE_STACK_CHOLESKY;
    const be_block a = be_packed(call->a, call->n, call->n);
    const be_block b = be_packed(call->b, call->n, call->nrhs);
    copy_member(parts, a, be_from_member(stack->a, size, member), is_cholesky);
    if (stack->task == BE_STACK_SOLVE)
        copy_member(parts, b, be_from_member(stack->b, size, member), false);
    if (stack->task == BE_STACK_INVERSE) {
        memset(call->b, 0, (size_t)(call->n * call->n * size));
        for (int64_t i = 0; i < call->n; i++)
            ((double *)call->b)[parts * i * (call->n + 1)] = 1;
    }
    if (!be_small_lapack(be_kernel_simd, stack->type)(call))
        return false;
    if (stack->task == BE_STACK_DETERMINANT)
        return store_determinant(stack, member, call);
    copy_member(parts, be_from_member(stack->result, size, member), is_cholesky ? a : b, false);
    return true;
}

static void solve_in_turn(const be_stack *stack, be_range members, bool *is_left)
{
    const int64_t n = stack->a.rows;
    const int64_t size = be_element_bytes(stack->type);
    const be_small_routine routine = stack->task == BE_STACK_CHOLESKY      ? BE_SMALL_POTRF
                                     : stack->task == BE_STACK_DETERMINANT ? BE_SMALL_GETRF
                                                                           : BE_SMALL_GESV;
    const int64_t nrhs = routine == BE_SMALL_GESV ? stack->result.columns : 0;
    char *scratch = malloc((size_t)(n * (n + nrhs) * size));
    int32_t pivots[BE_SMALL_LAPACK_LIMIT];
    int32_t info = 0;
    const be_lapack_args call = {routine,
                                 .uplo = routine == BE_SMALL_POTRF ? 'L' : 0,
                                 .m = n,
                                 .n = n,
                                 .nrhs = nrhs,
                                 .lda = n,
                                 .ldb = n,
                                 .a = scratch,
                                 .b = scratch ? scratch + n * n * size : NULL,
                                 .ipiv = pivots,
                                 .info = &info};
    for (int64_t member = members.first; member < members.first + members.count; member++)
        is_left[member] =
            !scratch || !(be_is_complex(stack->type) ? solve_member(2, stack, member, &call)
                                                     : solve_member(1, stack, member, &call));
    free(scratch);
}

void be_run_stack(const be_stack *stack, be_range members, bool *is_left)
{
    if (stack->task == BE_STACK_PRODUCT)
        multiply(stack, members, is_left);
    else if (stack->type == BE_DOUBLE &&
             be_max(stack->a.rows, stack->result.columns) <= BE_MOST_ACROSS)
        BE_IN_BEST_SIMD(be_solve_across)(stack, members, is_left);
    else
        solve_in_turn(stack, members, is_left);
}
