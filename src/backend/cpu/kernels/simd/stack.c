/* LU and Cholesky of tiny real matrices, with one matrix in each lane of a vector. They leave the
 * same problems to the program's library as the kernels for one matrix do. */
#include "backend/cpu/stack.h"

#include "backend/cpu/kernels/simd.h"
#include "backend/cpu/small_lapack.h"

#include <math.h>

enum { LANES = BE_KERNEL_BYTES / sizeof(double) };
typedef double vector __attribute__((vector_size(BE_KERNEL_BYTES)));
typedef int64_t mask __attribute__((vector_size(BE_KERNEL_BYTES)));

/* A's rows, each followed by that of B. */
typedef vector rows[BE_MOST_ACROSS][2 * BE_MOST_ACROSS];

/* The members in the lanes. At the end of a range, the last one fills those that are spare. */
typedef struct {
    int64_t members[LANES];
    mask is_sound;
    vector worst_loss;
} group;

BE_ALWAYS_INLINE vector magnitude(vector x)
{
    return (vector)((mask)x & INT64_MAX);
}

BE_ALWAYS_INLINE vector larger(vector x, vector y)
{
    const mask is_larger = x > y;
    return (vector)(((mask)x & is_larger) | ((mask)y & ~is_larger));
}

BE_ALWAYS_INLINE void swap_if(mask wanted, vector *x, vector *y)
{
    const mask difference = ((mask)*x ^ (mask)*y) & wanted;
    *x = (vector)((mask)*x ^ difference);
    *y = (vector)((mask)*y ^ difference);
}

BE_ALWAYS_INLINE vector gather(const group *lanes, const be_block *block, int64_t i, int64_t j)
{
    vector x = {0};
    BE_UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = BE_AT(double, *block, lanes->members[lane], i, j);
    return x;
}

BE_ALWAYS_INLINE void scatter(const group *lanes, const be_block *block, int64_t i, int64_t j,
                              vector x)
{
    BE_UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        BE_AT(double, *block, lanes->members[lane], i, j) = x[lane];
}

BE_ALWAYS_INLINE void expect_moderate(group *lanes, vector size)
{
    lanes->is_sound &= (size < BE_HUGE_DOUBLE) & (size > 1 / BE_HUGE_DOUBLE);
}

/* Returns its inverse. `scale` is the size of the numbers that it came from. */
BE_ALWAYS_INLINE vector accept_pivot(group *lanes, vector pivot, vector scale)
{
    const vector inverse = 1 / pivot;
    const vector loss = scale * magnitude(inverse);
    expect_moderate(lanes, magnitude(pivot));
    lanes->is_sound &= loss * lanes->worst_loss < BE_MOST_LOSS_DOUBLE;
    lanes->worst_loss = larger(loss, lanes->worst_loss);
    return inverse;
}

/* Leaves U, with the inverses of its diagonal, and returns the determinant. A NaN anywhere in A
 * reaches a pivot. */
BE_ALWAYS_INLINE vector eliminate(group *lanes, rows a, int64_t n, int64_t width, vector scale,
                                  bool wants_determinant)
{
    vector determinant = (vector){0} + 1;
    for (int64_t k = 0; k < n; k++) {
        for (int64_t i = k + 1; i < n; i++) {
            const mask is_larger = magnitude(a[i][k]) > magnitude(a[k][k]);
            determinant = (vector)((mask)determinant ^ (is_larger & INT64_MIN));
            for (int64_t j = k; j < width; j++)
                swap_if(is_larger, &a[k][j], &a[i][j]);
        }
        if (wants_determinant) {
            determinant *= a[k][k];
            expect_moderate(lanes, magnitude(determinant));
        }
        const vector inverse = a[k][k] = accept_pivot(lanes, a[k][k], scale);
        for (int64_t i = k + 1; i < n; i++) {
            const vector multiplier = a[i][k] * inverse;
            for (int64_t j = k + 1; j < width; j++)
                a[i][j] -= multiplier * a[k][j];
        }
    }
    return determinant;
}

BE_ALWAYS_INLINE void store_determinant(const group *lanes, const be_stack *stack, vector value)
{
    if (stack->logarithm.elements) {
        for (int lane = 0; lane < LANES; lane++)
            BE_AT(double, stack->logarithm, lanes->members[lane], 0, 0) =
                lanes->is_sound[lane] ? log(fabs(value[lane])) : 0;
        value /= magnitude(value);
    }
    scatter(lanes, &stack->result, 0, 0, value);
}

BE_ALWAYS_INLINE void solve(group *lanes, const be_stack *stack, int64_t n, rows a)
{
    const bool wants_determinant = stack->task == BE_STACK_DETERMINANT;
    const int64_t columns = wants_determinant ? 0 : stack->result.columns;
    vector scale = {0};
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++)
            scale = larger(magnitude(a[i][j] = gather(lanes, &stack->a, i, j)), scale);
        for (int64_t j = 0; j < columns; j++)
            a[i][n + j] = stack->task == BE_STACK_SOLVE ? gather(lanes, &stack->b, i, j)
                                                        : (vector){0} + (double)(i == j);
    }
    expect_moderate(lanes, scale);
    const vector determinant = eliminate(lanes, a, n, n + columns, scale, wants_determinant);
    if (wants_determinant)
        store_determinant(lanes, stack, determinant);
    for (int64_t j = n; j < n + columns; j++)
        for (int64_t i = n - 1; i >= 0; i--) {
            vector x = a[i][j];
            for (int64_t k = i + 1; k < n; k++)
                x -= a[i][k] * a[k][j];
            x = a[i][j] = x * a[i][i];
            lanes->is_sound &= magnitude(x) < BE_HUGE_DOUBLE;
            scatter(lanes, &stack->result, i, j - n, x);
        }
}

/* Whatever in a row is not finite shows in its pivot. */
BE_ALWAYS_INLINE void factor_cholesky(group *lanes, const be_stack *stack, int64_t n, rows l)
{
    for (int64_t i = 0; i < n; i++) {
        const vector given = gather(lanes, &stack->a, i, i);
        vector pivot = given;
        for (int64_t j = 0; j < i; j++) {
            vector x = gather(lanes, &stack->a, i, j);
            for (int64_t k = 0; k < j; k++)
                x -= l[i][k] * l[j][k];
            x = l[i][j] = x * l[j][j];
            pivot -= x * x;
            scatter(lanes, &stack->result, i, j, x);
        }
        lanes->is_sound &= pivot > 0;
        vector root = {0};
        for (int lane = 0; lane < LANES; lane++)
            root[lane] = sqrt(pivot[lane]);
        l[i][i] = root * accept_pivot(lanes, pivot, given);
        for (int64_t j = i; j < n; j++)
            scatter(lanes, &stack->result, i, j, j == i ? root : (vector){0});
    }
}

BE_ALWAYS_INLINE void run(const be_stack *given, int64_t n, be_range members, bool *is_left)
{
    /* A copy, of which the compiler knows that no result changes it. */
    const be_stack stack = *given;
    const int64_t end = members.first + members.count;
    rows scratch;
    for (int64_t first = members.first; first < end; first += LANES) {
        group lanes = {.is_sound = ~(mask){0}, .worst_loss = (vector){0} + 1};
        for (int lane = 0; lane < LANES; lane++)
            lanes.members[lane] = be_min(first + lane, end - 1);
        if (stack.task == BE_STACK_CHOLESKY)
            factor_cholesky(&lanes, &stack, n, scratch);
        else
            solve(&lanes, &stack, n, scratch);
        for (int lane = 0; lane < LANES; lane++)
            is_left[lanes.members[lane]] = !lanes.is_sound[lane];
    }
}

be_stack_kernel BE_IN_THIS_SIMD(be_solve_across);

void BE_IN_THIS_SIMD(be_solve_across)(const be_stack *stack, be_range members, bool *is_left)
{
    if (stack->a.rows == 3)
        run(stack, 3, members, is_left);
    else if (stack->a.rows == 4)
        run(stack, 4, members, is_left);
    else
        run(stack, stack->a.rows, members, is_left);
}
