#include "dispatch/stack.h"

#include "dispatch/dispatch.h"
#include "dispatch/parallel.h"
#include "timing/clock.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    const be_stack *stack;
    bool *is_left;
} job;

static void work(void *context, be_range members)
{
    const job *shared = context;
    be_run_stack(shared->stack, members, shared->is_left);
}

static be_account_place place_of(const be_stack *stack)
{
    const int64_t n = stack->a.rows;
    const int64_t columns = stack->result.columns;
    int64_t volume[3] = {n, n, be_max(n, columns)};
    be_routine routine = stack->task == BE_STACK_CHOLESKY      ? BE_POTRF
                         : stack->task == BE_STACK_DETERMINANT ? BE_GETRF
                                                               : BE_GESV;
    if (stack->task == BE_STACK_PRODUCT) {
        routine = n == 1 || columns == 1 ? BE_GEMV : BE_GEMM;
        volume[1] = columns;
        volume[2] = stack->a.columns;
    }
    return (be_account_place){routine, stack->type, be_row_for(volume, BE_WENT_SMALL)};
}

static be_sizes sizes_of(const be_stack *stack)
{
    const int64_t n = stack->a.rows;
    if (stack->task == BE_STACK_PRODUCT)
        return (be_sizes){{n, stack->result.columns, stack->a.columns}};
    return (be_sizes){{n, n, place_of(stack).routine == BE_GESV ? stack->result.columns : 0}};
}

static void run_and_book(const be_stack *stack, int threads, bool *is_left)
{
    const double start = be_now_seconds();
    be_parallel_for(threads, stack->count, BE_STACK_GRAIN, work, &(job){stack, is_left});
    int64_t done = stack->count;
    for (const bool *left = is_left, *end = left + stack->count;
         (left = memchr(left, true, (size_t)(end - left))); left++)
        done--;
    be_claim_counts();
    if (done > 0)
        be_book(place_of(stack),
                (be_booking){be_now_seconds() - start, .more_calls = done - 1,
                             .sizes = sizes_of(stack)},
                false);
}

bool be_dispatch_stack(be_dispatcher *dispatcher, const be_stack *stack,
                       be_stack_fallback *fallback, const void *context)
{
    const be_settings *settings = dispatcher->settings;
    const be_float_state floats = be_floats_get();
    if ((settings->forced && settings->route != BE_ROUTE_SMALL) ||
        be_lapack_mode_of(dispatcher, floats) != BE_WENT_CPU)
        return false;
    const int program_errno = errno;
    const int threads =
        be_threads_worth(dispatcher, (double)stack->count * be_stack_member_seconds(stack));
    bool *is_left =
        be_suits_stack_kernels(stack, threads > 1) ? calloc((size_t)stack->count, 1) : NULL;
    if (is_left)
        run_and_book(stack, threads, is_left);
    be_floats_set(floats);
    errno = program_errno;
    if (!is_left)
        return false;
    const bool *end = is_left + stack->count;
    for (const bool *first = is_left; (first = memchr(first, true, (size_t)(end - first)));) {
        const bool *after = memchr(first, false, (size_t)(end - first));
        after = after ? after : end;
        fallback(context, (be_range){first - is_left, after - first});
        first = after;
    }
    free(is_left);
    return true;
}
