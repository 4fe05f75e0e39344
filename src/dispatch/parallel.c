#include "dispatch/parallel.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/thread_pool.h"
#include "device/resources.h"

/* Threads are started for one loop alone, so each needs work that is worth that. */
static const double seconds_per_thread = 200e-6;
enum { MOST_THREADS = 64, PIECES_PER_THREAD = 4 };

/* Their stacks would count against a limit on address space. */
int be_threads_worth(const be_dispatcher *dispatcher, double seconds)
{
    const double wanted = seconds / seconds_per_thread;
    if (wanted < 2 || be_address_space_bytes() != INT64_MAX)
        return 1;
    const int64_t most =
        be_min(be_resources_now(&dispatcher->blas, 0, 0).blas_threads, MOST_THREADS);
    return (int)(wanted < (double)most ? wanted : (double)most);
}

typedef struct {
    void (*task)(void *context, be_range piece);
    void *context;
    int64_t count, piece;
    _Atomic int64_t next;
} loop;

static void work(void *context, int member)
{
    (void)member;
    loop *shared = context;
    for (int64_t first = 0;
         (first = atomic_fetch_add(&shared->next, shared->piece)) < shared->count;)
        shared->task(shared->context,
                     (be_range){first, be_min(shared->piece, shared->count - first)});
}

void be_parallel_for(int threads, int64_t count, int64_t grain,
                     void (*task)(void *context, be_range piece), void *context)
{
    loop shared = {task, context, count,
                   be_round_up(be_divide_up(count, (int64_t)threads * PIECES_PER_THREAD), grain),
                   0};
    be_thread_pool *pool = threads > 1 ? be_thread_pool_create(threads, "breakeven-loop", 0) : NULL;
    if (pool)
        be_thread_pool_run(pool, threads, work, &shared);
    else
        work(&shared, 0);
    be_thread_pool_destroy(pool);
}
