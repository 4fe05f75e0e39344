#include "runtime/crew.h"

#include "backend/cpu/copy.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "timing/clock.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#define TUNE(name, value)                                                                          \
    ({                                                                                             \
        static int64_t v;                                                                          \
        if (!v)                                                                                    \
            v = getenv(name) ? atoll(getenv(name)) : (value);                                      \
        v;                                                                                         \
    })
enum { MOST_PIECES = 32, RING_SIZE = BE_MOST_LOADS * MOST_PIECES, PAGE_BYTES = 4096 };

typedef struct {
    be_load *load;
    be_range columns;
} piece;

struct be_crew {
    _Alignas(64) _Atomic int64_t posted;
    _Alignas(64) _Atomic int64_t taken;
    _Alignas(64) atomic_int awake; /* or about to be */
    atomic_int wanted;
    int hired;
    atomic_int ids, boss;
    cpu_set_t allowed;
    sem_t bell;
    piece ring[RING_SIZE];
};

static void carry(const piece *work)
{
    const be_load *load = work->load;
    be_copy copy = load->copy;
    char *target = (char *)copy.target + work->columns.first * copy.target_pitch;
    const char *source = (const char *)copy.source + work->columns.first * copy.source_pitch;
    copy.columns = work->columns.count;
    if (copy.source_pitch == copy.column_bytes && copy.target_pitch == copy.column_bytes) {
        copy.column_bytes *= copy.columns;
        copy.columns = 1;
    }
    for (int64_t j = 0; j < copy.columns; j++) {
        /* The hardware's prefetcher has to start afresh in each column and each page. */
        const int64_t ahead =
            copy.column_bytes <= PAGE_BYTES ? copy.source_pitch : TUNE("T_AHEAD", PAGE_BYTES);
        if (!load->beta)
            be_stream_copy(target, source, copy.column_bytes, source + ahead);
        else
            be_add_scaled(load->type, target, source,
                          copy.column_bytes / be_element_bytes(load->type), load->beta);
        target += copy.target_pitch;
        source += copy.source_pitch;
    }
    be_stream_fence();
}

bool be_crew_help(be_crew *crew)
{
    int64_t next = atomic_load(&crew->taken);
    do {
        if (next == atomic_load(&crew->posted))
            return false;
    } while (!atomic_compare_exchange_weak(&crew->taken, &next, next + 1));
    const piece work = crew->ring[next % RING_SIZE];
    carry(&work);
    atomic_fetch_sub_explicit(&work.load->pieces_left, 1, memory_order_release);
    return true;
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

/* Stays for a moment after the last piece: the next one usually comes sooner than a thread wakes.
 */
static void work_shift(be_crew *crew)
{
    const int64_t patience_nanoseconds = TUNE("T_SPIN", 200000);
    int64_t last_work = be_now_nanoseconds();
    while (be_now_nanoseconds() - last_work < patience_nanoseconds) {
        if (be_crew_help(crew)) {
            last_work = be_now_nanoseconds();
            if (TUNE("T_YIELD", 1) == 3)
                sched_yield();
        } else if (TUNE("T_YIELD", 1) >= 2)
            sched_yield();
        else
            be_relax();
    }
}

static _Noreturn void *work(void *argument)
{
    be_crew *crew = argument;
    const int id = ++crew->ids;
    int boss = -1;
    for (;;) {
        if (sem_wait(&crew->bell) != 0)
            continue;
        if (TUNE("T_PIN", 1) > 1 && boss != crew->boss) {
            boss = crew->boss;
            cpu_set_t set = crew->allowed;
            if (TUNE("T_PIN", 1) == 2)
                CPU_CLR((size_t)boss, &set);
            else {
                CPU_ZERO(&set);
                CPU_SET((size_t)((boss + id) % CPU_COUNT(&crew->allowed)), &set);
            }
            sched_setaffinity(0, sizeof set, &set);
        }
        ring_for(crew, 2);
        work_shift(crew);
        atomic_fetch_sub(&crew->awake, 1);
    }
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
    const int64_t bytes_per_thread = TUNE("T_PER", 256 * BE_KIB);
    const int64_t wanted =
        be_min(be_min(threads, BE_MOST_STAGING_THREADS) - 1, bytes / bytes_per_thread);
    if (!crew->hired)
        sched_getaffinity(0, sizeof crew->allowed, &crew->allowed);
    crew->boss = sched_getcpu();
    while (crew->hired < wanted && be_spawn(work, crew, "breakeven-copy"))
        crew->hired++;
    atomic_store(&crew->wanted, (int)be_min(wanted, crew->hired));
    ring_for(crew, 2);
}

void be_crew_post(be_crew *crew, be_load *load)
{
    const int64_t least_piece_bytes = TUNE("T_PIECE", 32 * BE_KIB);
    const int64_t columns = load->copy.columns;
    const int64_t width =
        be_max(be_divide_up(columns, MOST_PIECES),
               be_divide_up(least_piece_bytes, be_max(1, load->copy.column_bytes)));
    atomic_store_explicit(&load->pieces_left, (int)be_divide_up(columns, width),
                          memory_order_relaxed);
    int64_t posted = atomic_load(&crew->posted);
    for (int64_t first = 0; first < columns; first += width)
        crew->ring[posted++ % RING_SIZE] = (piece){load, {first, be_min(width, columns - first)}};
    atomic_store(&crew->posted, posted);
    ring_for(crew, 1);
}
