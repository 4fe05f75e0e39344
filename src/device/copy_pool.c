#include "device/copy_pool.h"

#include "backend/cpu/copy.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "routines/screen.h"
#include "timing/clock.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_PIECES = 32, RING_SIZE = BE_MOST_COPY_TASKS * MOST_PIECES, PAGE_BYTES = 4096 };

/* The address of a task, plus the number of one of its pieces. */
typedef char *piece;
_Static_assert(MOST_PIECES <= _Alignof(be_copy_task), "the number lives in the address's low bits");

static int64_t piece_columns(const be_copy_task *task)
{
    const int64_t least_bytes = 32 * BE_KIB;
    return be_max(be_divide_up(task->copy.columns, MOST_PIECES),
                  be_divide_up(least_bytes, be_max(1, task->copy.column_bytes)));
}

struct be_copy_pool {
    _Alignas(64) _Atomic int64_t posted;
    _Alignas(64) _Atomic int64_t taken;
    _Alignas(64) atomic_int awake; /* or about to be */
    atomic_int wanted;
    atomic_int hired;
    sem_t bell;
    _Alignas(64) atomic_uint job;
    atomic_uint last_job_on[CPU_SETSIZE];
    _Atomic(piece) ring[RING_SIZE];
};

/* The bytes of that column which the task takes. */
static be_range trimmed(const be_copy_task *task, int64_t column, int64_t column_bytes)
{
    const be_trim *triangle = &task->triangle;
    const bool is_upper = triangle->part == BE_UPPER_PART;
    if (!is_upper && triangle->part != BE_LOWER_PART)
        return (be_range){0, column_bytes};
    const int64_t edge = be_clamp(
        (triangle->diagonal_row + column + is_upper) * triangle->element_bytes, 0, column_bytes);
    return is_upper ? (be_range){0, edge} : (be_range){edge, column_bytes - edge};
}

/* A triangle's diagonal is left out: its imaginary part may hold anything, and its real part shows
 * in the diagonal of the result. */
static bool is_tame(const be_copy_task *task, const char *column, be_range bytes)
{
    const int64_t size = be_element_bytes(task->type);
    const be_matrix_part part = task->triangle.part;
    return be_is_tame(task->type, column + bytes.first + (part == BE_LOWER_PART ? size : 0),
                      bytes.count / size - (part > BE_WHOLE));
}

static void carry(const be_copy_task *task, int64_t number)
{
    const int64_t width = piece_columns(task);
    const int64_t first = number * width;
    be_copy copy = task->copy;
    char *target = (char *)copy.target + first * copy.target_pitch;
    copy.columns = be_min(width, copy.columns - first);
    if (!copy.source) {
        madvise(target, (size_t)(copy.columns * copy.target_pitch), MADV_POPULATE_WRITE);
        return;
    }
    const char *source = (const char *)copy.source + first * copy.source_pitch;
    if (task->triangle.part <= BE_WHOLE && copy.source_pitch == copy.column_bytes &&
        copy.target_pitch == copy.column_bytes) {
        copy.column_bytes *= copy.columns;
        copy.columns = 1;
    }
    for (int64_t j = 0; j < copy.columns; j++) {
        /* The hardware's prefetcher has to start afresh in each column and each page. */
        const int64_t ahead = copy.column_bytes <= PAGE_BYTES ? copy.source_pitch : PAGE_BYTES;
        const be_range bytes = trimmed(task, first + j, copy.column_bytes);
        if (!task->beta && target != source)
            be_stream_copy(target + bytes.first, source + bytes.first, bytes.count,
                           source + bytes.first + ahead);
        else if (task->beta)
            be_add_scaled(task->type, target, source,
                          copy.column_bytes / be_element_bytes(task->type), task->beta);
        if (task->alarm && !is_tame(task, source, bytes))
            *task->alarm = true;
        target += copy.target_pitch;
        source += copy.source_pitch;
    }
    be_stream_fence();
}

bool be_copy_pool_help(be_copy_pool *pool)
{
    int64_t next = atomic_load(&pool->taken);
    piece work = NULL;
    do {
        if (next == atomic_load(&pool->posted))
            return false;
        /* Read before it is taken, since from then on its place may be used again. */
        work = atomic_load_explicit(&pool->ring[next % RING_SIZE], memory_order_relaxed);
    } while (!atomic_compare_exchange_weak(&pool->taken, &next, next + 1));
    const int64_t number = (int64_t)((uintptr_t)work % _Alignof(be_copy_task));
    be_copy_task *task = (be_copy_task *)(work - number);
    carry(task, number);
    atomic_fetch_sub_explicit(&task->pieces_left, 1, memory_order_release);
    return true;
}

void be_copy_pool_await(be_copy_pool *pool, const be_copy_task *task)
{
    while (!be_copy_is_done(task))
        if (!be_copy_pool_help(pool))
            sched_yield();
}

/* Waking a thread is a system call, so each one that wakes rings for two more. */
static void ring_for(be_copy_pool *pool, int count)
{
    int awake = atomic_load(&pool->awake);
    while (count > 0 && awake < atomic_load(&pool->wanted)) {
        if (atomic_compare_exchange_weak(&pool->awake, &awake, awake + 1)) {
            sem_post(&pool->bell);
            awake++;
            count--;
        }
    }
}

typedef struct {
    be_copy_pool *pool;
    unsigned job;
} claimant;

static bool claim_core(void *context, int core)
{
    const claimant *who = context;
    return core < 0 || core >= CPU_SETSIZE ||
           atomic_exchange(&who->pool->last_job_on[core], who->job) != who->job;
}

/* A thread that finds its core taken moves to a free one. */
static void spread_out(be_copy_pool *pool, unsigned job)
{
    claimant who = {pool, job};
    const int here = sched_getcpu();
    if (!claim_core(&who, here))
        be_leave_core(here, 1, claim_core, &who);
}

/* Stays for a moment after the last piece: the next one usually comes sooner than a thread wakes.
 * It yields as it waits, in case it shares a core with a thread that holds a piece. */
static void work_shift(be_copy_pool *pool, unsigned *job)
{
    const int64_t patience_nanoseconds = 200000;
    int64_t last_work = be_now_nanoseconds();
    while (be_now_nanoseconds() - last_work < patience_nanoseconds) {
        if (*job != pool->job) {
            *job = pool->job;
            spread_out(pool, *job);
        }
        if (be_copy_pool_help(pool))
            last_work = be_now_nanoseconds();
        else
            sched_yield();
    }
}

/* An idle thread leaves, or it would keep alive a process whose own threads have all ended. */
static void *work(void *argument)
{
    const double idle_seconds = 2;
    be_copy_pool *pool = argument;
    unsigned job = 0;
    for (;;) {
        const struct timespec deadline = be_deadline(idle_seconds);
        if (sem_timedwait(&pool->bell, &deadline) != 0)
            break;
        ring_for(pool, 2);
        work_shift(pool, &job);
        atomic_fetch_sub(&pool->awake, 1);
    }
    pool->hired--;
    return NULL;
}

be_copy_pool *be_copy_pool_create(void)
{
    be_copy_pool *pool = aligned_alloc(_Alignof(be_copy_pool), sizeof *pool);
    if (pool) {
        memset(pool, 0, sizeof *pool);
        sem_init(&pool->bell, 0, 0);
    }
    return pool;
}

void be_copy_pool_resize(be_copy_pool *pool, int threads, int64_t bytes)
{
    const int64_t bytes_per_thread = 256 * BE_KIB;
    const int64_t wanted =
        be_min(be_min(threads, BE_MOST_STAGING_THREADS) - 1, bytes / bytes_per_thread);
    claim_core(&(claimant){pool, pool->job + 1}, sched_getcpu());
    pool->job++;
    while (pool->hired < wanted && be_spawn(work, pool, "breakeven-copy"))
        pool->hired++;
    atomic_store(&pool->wanted, (int)be_min(wanted, pool->hired));
    ring_for(pool, 2);
}

void be_copy_pool_post(be_copy_pool *pool, be_copy_task *task)
{
    const int count = (int)be_divide_up(task->copy.columns, piece_columns(task));
    atomic_store_explicit(&task->pieces_left, count, memory_order_relaxed);
    int64_t posted = atomic_load(&pool->posted);
    for (int number = 0; number < count; number++)
        atomic_store_explicit(&pool->ring[posted++ % RING_SIZE], (piece)task + number,
                              memory_order_relaxed);
    atomic_store(&pool->posted, posted);
    ring_for(pool, 1);
}
