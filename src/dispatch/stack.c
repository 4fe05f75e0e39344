#include "dispatch/stack.h"

#include "base/memory.h"
#include "base/thread_pool.h"
#include "device/resources.h"
#include "dispatch/dispatch.h"
#include "timing/clock.h"

#include <errno.h>
#include <stdlib.h>

/* Threads are started for one stack alone, so each needs work that is worth that. */
static const double seconds_per_thread = 200e-6;
enum { MOST_THREADS = 64, SHARES_PER_THREAD = 4 };

typedef struct {
    const be_stack *stack;
    bool *is_left;
    int64_t share;
    _Atomic int64_t next;
} job;

static void work(void *context, int member)
{
    (void)member;
    job *shared = context;
    const int64_t count = shared->stack->count;
    for (int64_t first = 0; (first = atomic_fetch_add(&shared->next, shared->share)) < count;)
        be_run_stack(shared->stack, (be_range){first, be_min(shared->share, count - first)},
                     shared->is_left);
}

/* As many as the BLAS may use. Their stacks would count against a limit on address space. */
static int threads_for(const be_dispatcher *dispatcher, const be_stack *stack)
{
    const double wanted =
        (double)stack->count * be_stack_member_seconds(stack) / seconds_per_thread;
    if (wanted < 2 || be_address_space_bytes() != INT64_MAX)
        return 1;
    const int64_t most =
        be_min(be_resources_now(&dispatcher->blas, 0, 0).blas_threads, MOST_THREADS);
    return (int)(wanted < (double)most ? wanted : (double)most);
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
    job shared = {stack, is_left,
                  be_round_up(be_divide_up(stack->count, (int64_t)threads * SHARES_PER_THREAD),
                              BE_STACK_GRAIN),
                  0};
    be_thread_pool *pool =
        threads > 1 ? be_thread_pool_create(threads, "breakeven-stack", 0) : NULL;
    if (pool)
        be_thread_pool_run(pool, threads, work, &shared);
    else
        work(&shared, 0);
    be_thread_pool_destroy(pool);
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
    const int threads = threads_for(dispatcher, stack);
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
