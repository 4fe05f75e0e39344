#include "base/block_cache.h"

#include "base/floats.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The keeper, a thread that lives while there are blocks, makes its round once a tick. */
enum { MOST_BLOCKS = 32, IDLE_TICKS = 8 };
static const double tick_seconds = 0.25;

/* As much as glibc's malloc may itself keep at the top of its heap. */
static const int64_t most_firm_bytes = 64 * BE_MIB;

typedef struct {
    void *start;
    int64_t bytes, tick;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t change = PTHREAD_COND_INITIALIZER;
static entry kept[MOST_BLOCKS]; /* the oldest first */
static int count;
static int64_t kept_bytes, most_bytes, tick;
static bool has_keeper, handles_forks;
static pid_t last_keeper;

static void *remove_entry(int index)
{
    void *start = kept[index].start;
    kept_bytes -= kept[index].bytes;
    memmove(&kept[index], &kept[index + 1], (size_t)(--count - index) * sizeof *kept);
    return start;
}

static void shrink_to(int64_t bytes)
{
    while (kept_bytes > bytes)
        free(remove_entry(0));
}

static void find_limit(void)
{
    most_bytes =
        be_is_address_space_rationed()
            ? 0
            : be_min(192 * BE_MIB + be_peak_resident_bytes() / 5, be_host_free_bytes(1) / 8);
}

static void *keep_watch(void *unused)
{
    be_floats_hold();
    pthread_mutex_lock(&lock);
    last_keeper = gettid();
    while (count > 0) {
        const struct timespec deadline = be_deadline(tick_seconds);
        if (pthread_cond_timedwait(&change, &lock, &deadline) == 0)
            continue;
        tick++;
        find_limit();
        shrink_to(most_bytes);
        while (count > 0 && tick - kept[0].tick > IDLE_TICKS)
            free(remove_entry(0));
    }
    has_keeper = false;
    pthread_cond_broadcast(&change);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* Python warns of a fork in a process that has other threads, so the keeper must be quite gone. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (shrink_to(0); has_keeper; shrink_to(0)) {
        pthread_cond_broadcast(&change);
        pthread_cond_wait(&change, &lock);
    }
    for (int i = 0; i < 10000 && last_keeper && tgkill(getpid(), last_keeper, 0) == 0; i++)
        sched_yield();
    last_keeper = 0;
}

static void after_fork(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    handles_forks = pthread_atfork(before_fork, after_fork, after_fork) == 0;
}

void *be_take_block(size_t bytes)
{
    int best = -1;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++)
        if ((size_t)kept[i].bytes >= bytes && (size_t)kept[i].bytes - bytes <= bytes / 32 &&
            (best < 0 || kept[i].bytes <= kept[best].bytes))
            best = i;
    void *block = best < 0 ? NULL : remove_entry(best);
    pthread_mutex_unlock(&lock);
    return block;
}

/* Only whole huge pages, since part of one would have to be split off. */
static void offer_to_kernel(char *block, int64_t bytes)
{
    const int64_t page = 2 * BE_MIB;
    const int64_t skipped = (int64_t)(-(uintptr_t)block % (uintptr_t)page);
    if (bytes - skipped >= page)
        madvise(block + skipped, (size_t)((bytes - skipped) / page * page), MADV_FREE);
}

bool be_keep_block(void *block, size_t bytes)
{
    static unsigned refusals;
    pthread_mutex_lock(&lock);
    const entry newest = {block, (int64_t)bytes, tick};
    /* Beside the pages of a very large block, looking costs nothing. */
    if (newest.bytes > most_firm_bytes || (!has_keeper && refusals % 256 == 0))
        find_limit();
    const bool fits = handles_forks && newest.bytes <= most_bytes;
    if (fits && !has_keeper)
        has_keeper = be_spawn(keep_watch, NULL, "breakeven-cache");
    const bool is_kept = fits && has_keeper;
    refusals = is_kept ? 0 : refusals + 1;
    if (is_kept) {
        shrink_to(most_bytes - newest.bytes);
        if (count == MOST_BLOCKS)
            free(remove_entry(0));
        if ((kept_bytes += newest.bytes) > most_firm_bytes)
            offer_to_kernel(block, newest.bytes);
        kept[count++] = newest;
    }
    pthread_mutex_unlock(&lock);
    return is_kept;
}

bool be_release_blocks(void)
{
    pthread_mutex_lock(&lock);
    const bool had_any = count > 0;
    shrink_to(0);
    pthread_mutex_unlock(&lock);
    return had_any;
}
