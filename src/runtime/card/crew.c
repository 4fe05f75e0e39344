#include "runtime/card/crew.h"

#include "backend/cpu/copy.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "runtime/card/screen.h"
#include "timing/clock.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PIECES = 32, RING_SIZE = BE_MOST_LOADS * MOST_PIECES, PAGE_BYTES = 4096 };

/* The address of a load, plus the number of one of its pieces. */
typedef char *piece;
_Static_assert(MOST_PIECES <= _Alignof(be_load), "the number lives in the address's low bits");

static int64_t piece_columns(const be_load *load)
{
    const int64_t least_bytes = 32 * BE_KIB;
    return be_max(be_divide_up(load->copy.columns, MOST_PIECES),
                  be_divide_up(least_bytes, be_max(1, load->copy.column_bytes)));
}

struct be_crew {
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

/* The bytes of that column which the load takes. */
static be_range trimmed(const be_load *load, int64_t column, int64_t column_bytes)
{
    const be_trim *triangle = &load->triangle;
    const bool is_upper = triangle->part == BE_UPPER_PART;
    if (!is_upper && triangle->part != BE_LOWER_PART)
        return (be_range){0, column_bytes};
    const int64_t edge = be_clamp(
        (triangle->diagonal_row + column + is_upper) * triangle->element_bytes, 0, column_bytes);
    return is_upper ? (be_range){0, edge} : (be_range){edge, column_bytes - edge};
}

/* A triangle's diagonal is left out: its imaginary part may hold anything, and its real part shows
 * in the diagonal of the result. */
static bool is_tame(const be_load *load, const char *column, be_range bytes)
{
    const int64_t size = be_element_bytes(load->type);
    const be_matrix_part part = load->triangle.part;
    return be_is_tame(load->type, column + bytes.first + (part == BE_LOWER_PART ? size : 0),
                      bytes.count / size - (part > BE_WHOLE));
}

static void carry(const be_load *load, int64_t number)
{
    const int64_t width = piece_columns(load);
    const int64_t first = number * width;
    be_copy copy = load->copy;
    char *target = (char *)copy.target + first * copy.target_pitch;
    const char *source = (const char *)copy.source + first * copy.source_pitch;
    copy.columns = be_min(width, copy.columns - first);
    if (load->triangle.part <= BE_WHOLE && copy.source_pitch == copy.column_bytes &&
        copy.target_pitch == copy.column_bytes) {
        copy.column_bytes *= copy.columns;
        copy.columns = 1;
    }
    for (int64_t j = 0; j < copy.columns; j++) {
        /* The hardware's prefetcher has to start afresh in each column and each page. */
        const int64_t ahead = copy.column_bytes <= PAGE_BYTES ? copy.source_pitch : PAGE_BYTES;
        const be_range bytes = trimmed(load, first + j, copy.column_bytes);
        if (!load->beta)
            be_stream_copy(target + bytes.first, source + bytes.first, bytes.count,
                           source + bytes.first + ahead);
        else
            be_add_scaled(load->type, target, source,
                          copy.column_bytes / be_element_bytes(load->type), load->beta);
        if (load->alarm && !is_tame(load, source, bytes))
            *load->alarm = true;
        target += copy.target_pitch;
        source += copy.source_pitch;
    }
    be_stream_fence();
}

bool be_crew_help(be_crew *crew)
{
    int64_t next = atomic_load(&crew->taken);
    piece work = NULL;
    do {
        if (next == atomic_load(&crew->posted))
            return false;
        /* Read before it is taken, since from then on its place may be used again. */
        work = atomic_load_explicit(&crew->ring[next % RING_SIZE], memory_order_relaxed);
    } while (!atomic_compare_exchange_weak(&crew->taken, &next, next + 1));
    const int64_t number = (int64_t)((uintptr_t)work % _Alignof(be_load));
    be_load *load = (be_load *)(work - number);
    carry(load, number);
    atomic_fetch_sub_explicit(&load->pieces_left, 1, memory_order_release);
    return true;
}

void be_crew_await(be_crew *crew, const be_load *load)
{
    while (!be_load_is_done(load))
        if (!be_crew_help(crew))
            sched_yield();
}

/* Waking a thread is a system call, so each one that wakes rings for two more. */
static void ring_for(be_crew *crew, int count)
{
    int awake = atomic_load(&crew->awake);
    while (count > 0 && awake < atomic_load(&crew->wanted)) {
        if (atomic_compare_exchange_weak(&crew->awake, &awake, awake + 1)) {
            sem_post(&crew->bell);
            awake++;
            count--;
        }
    }
}

static bool claim_core(be_crew *crew, int core, unsigned job)
{
    return core < 0 || core >= CPU_SETSIZE || atomic_exchange(&crew->last_job_on[core], job) != job;
}

/* The scheduler tends to wake a thread on its waker's core, and to leave it there for longer than
 * a job lasts. So a thread that finds its core taken moves to a free one. It is not pinned there,
 * as another process may need that core more. */
static void spread_out(be_crew *crew, unsigned job)
{
    const int here = sched_getcpu();
    cpu_set_t allowed;
    if (claim_core(crew, here, job) || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    for (int step = 1; step < CPU_SETSIZE; step++) {
        const int core = (here + step) % CPU_SETSIZE;
        if (CPU_ISSET((size_t)core, &allowed) && claim_core(crew, core, job)) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET((size_t)core, &one);
            sched_setaffinity(0, sizeof one, &one);
            sched_setaffinity(0, sizeof allowed, &allowed);
            return;
        }
    }
}

/* Stays for a moment after the last piece: the next one usually comes sooner than a thread wakes.
 * It yields as it waits, in case it shares a core with a thread that holds a piece. */
static void work_shift(be_crew *crew, unsigned *job)
{
    const int64_t patience_nanoseconds = 200000;
    int64_t last_work = be_now_nanoseconds();
    while (be_now_nanoseconds() - last_work < patience_nanoseconds) {
        if (*job != crew->job) {
            *job = crew->job;
            spread_out(crew, *job);
        }
        if (be_crew_help(crew))
            last_work = be_now_nanoseconds();
        else
            sched_yield();
    }
}

/* An idle thread leaves, or it would keep alive a process whose own threads have all ended. */
static void *work(void *argument)
{
    const double idle_seconds = 2;
    be_crew *crew = argument;
    unsigned job = 0;
    for (;;) {
        const struct timespec deadline = be_deadline(idle_seconds);
        if (sem_timedwait(&crew->bell, &deadline) != 0)
            break;
        ring_for(crew, 2);
        work_shift(crew, &job);
        atomic_fetch_sub(&crew->awake, 1);
    }
    crew->hired--;
    return NULL;
}

be_crew *be_crew_create(void)
{
    be_crew *crew = aligned_alloc(_Alignof(be_crew), sizeof *crew);
    if (crew) {
        memset(crew, 0, sizeof *crew);
        sem_init(&crew->bell, 0, 0);
    }
    return crew;
}

void be_crew_muster(be_crew *crew, int threads, int64_t bytes)
{
    const int64_t bytes_per_thread = 256 * BE_KIB;
    const int64_t wanted =
        be_min(be_min(threads, BE_MOST_STAGING_THREADS) - 1, bytes / bytes_per_thread);
    claim_core(crew, sched_getcpu(), crew->job + 1);
    crew->job++;
    while (crew->hired < wanted && be_spawn(work, crew, "breakeven-copy"))
        crew->hired++;
    atomic_store(&crew->wanted, (int)be_min(wanted, crew->hired));
    ring_for(crew, 2);
}

void be_crew_post(be_crew *crew, be_load *load)
{
    const int count = (int)be_divide_up(load->copy.columns, piece_columns(load));
    atomic_store_explicit(&load->pieces_left, count, memory_order_relaxed);
    int64_t posted = atomic_load(&crew->posted);
    for (int number = 0; number < count; number++)
        atomic_store_explicit(&crew->ring[posted++ % RING_SIZE], (piece)load + number,
                              memory_order_relaxed);
    atomic_store(&crew->posted, posted);
    ring_for(crew, 1);
}
