#include "dispatch/ledger.h"

#include "base/numbers.h"
#include "base/shared_memory.h"
#include "base/threads.h"
#include "timing/clock.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const char variable[] = "BREAKEVEN_ACCOUNT";

enum { SLOT_COUNT = 1024 };

typedef struct {
    _Atomic int64_t count;
    _Atomic int64_t all, nested, copies, start; /* these and the rest in ticks */
    _Atomic int64_t measured, predicted, nested_measured, nested_predicted;
} tally;

/* A tiny product saves only a few nanoseconds. */
static const double tick_seconds = 1e-10;

/* The sizes of a row's largest call. Two threads that race here may leave a mixture of their sizes.
 */
typedef struct {
    _Atomic int64_t of[3];
    atomic_bool vary;
} largest_sizes;

typedef struct {
    tally timed[BE_ROW_COUNT], first[BE_ROW_COUNT], sampled[BE_ROW_COUNT];
    largest_sizes sizes[BE_ROW_COUNT];
} page;

/* The kernel releases a robust mutex when its owner ends, however that happens. */
typedef struct {
    _Alignas(64) pthread_mutex_t occupant;
    atomic_bool ready;
    be_counts counts;
} thread_slot;

/* Pages that nobody touches take no memory. */
struct be_ledger {
    int64_t began_nanoseconds;
    atomic_bool is_used[BE_NETLIB_COUNT][BE_TYPE_COUNT];
    atomic_bool has_note, has_numpy_note;
    be_error note, numpy_note;
    atomic_flag is_noting_loaded;
    be_loaded loaded;
    _Atomic double fp64_ratio;
    _Atomic int64_t overhead_ticks, uploaded_bytes, reused_bytes;
    /* When the latest call ended, and for how long any thread has been in a call. */
    _Atomic int64_t last_end_nanoseconds, any_busy_ticks;
    atomic_int slots_made;
    page pages[BE_NETLIB_COUNT][BE_TYPE_COUNT];
    thread_slot slots[SLOT_COUNT];
};

unsigned be_row_for(const int64_t sizes[3], be_outcome outcome)
{
    return (unsigned)be_min(be_octaves_of(sizes) / 3, BE_CLASS_COUNT - 1) * BE_OUTCOME_COUNT +
           outcome;
}

static be_ledger *begun(be_ledger *ledger)
{
    if (ledger)
        ledger->began_nanoseconds = be_now_nanoseconds();
    return ledger;
}

double be_ledger_age_seconds(const be_ledger *ledger)
{
    return (double)(be_now_nanoseconds() - ledger->began_nanoseconds) * 1e-9;
}

be_ledger *be_ledger_create(void)
{
    void *memory = mmap(NULL, sizeof(be_ledger), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : begun(memory);
}

be_status be_ledger_publish(be_ledger **ledger, be_error *error)
{
    void *memory = NULL;
    be_error cause;
    const be_status status = be_publish_memory(variable, sizeof(be_ledger), &memory, &cause);
    *ledger = begun(memory);
    return status == BE_OK ? BE_OK
                           : BE_FAIL(error, status, "cannot keep an account: %s", cause.message);
}

be_ledger *be_ledger_join(void)
{
    size_t bytes = 0;
    be_ledger *ledger = be_join_memory(variable, &bytes);
    if (!ledger || bytes == sizeof(be_ledger))
        return ledger;
    munmap(ledger, bytes);
    return NULL;
}

void be_ledger_leave(be_ledger *ledger)
{
    munmap(ledger, sizeof *ledger);
}

static bool occupy(thread_slot *slot)
{
    const int result = pthread_mutex_trylock(&slot->occupant);
    return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(&slot->occupant) == 0);
}

static int slots_in(const be_ledger *ledger)
{
    return (int)be_clamp(atomic_load(&ledger->slots_made), 0, SLOT_COUNT);
}

be_counts *be_ledger_claim(be_ledger *ledger)
{
    for (int i = 0; i < slots_in(ledger); i++)
        if (atomic_load(&ledger->slots[i].ready) && occupy(&ledger->slots[i]))
            return &ledger->slots[i].counts;
    const int index =
        slots_in(ledger) < SLOT_COUNT ? atomic_fetch_add(&ledger->slots_made, 1) : SLOT_COUNT;
    if (index >= SLOT_COUNT)
        return NULL;
    thread_slot *slot = &ledger->slots[index];
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    /* Where the kernel has no robust mutexes, the slot is simply never used again. */
    if (pthread_mutex_init(&slot->occupant, &kind) == 0 && occupy(slot))
        atomic_store(&slot->ready, true);
    pthread_mutexattr_destroy(&kind);
    return &slot->counts;
}

static int64_t ticks_of(double seconds)
{
    return seconds > -1e6 && seconds < 1e6 ? llround(seconds / tick_seconds) : 0;
}

static be_sizes sizes_in(const largest_sizes *largest)
{
    return (be_sizes){{largest->of[0], largest->of[1], largest->of[2]}};
}

static double volume_of(be_sizes sizes)
{
    return (double)sizes.of[0] * (double)sizes.of[1] * (double)be_max(sizes.of[2], 1);
}

static void note_sizes(largest_sizes *largest, be_sizes sizes)
{
    const be_sizes known = sizes_in(largest);
    if (memcmp(&known, &sizes, sizeof sizes) == 0)
        return;
    /* The first size is written last, so the others are there once it is. */
    if (known.of[0] > 0 && !largest->vary)
        largest->vary = true;
    if (volume_of(sizes) > volume_of(known))
        for (int i = BE_COUNT(sizes.of) - 1; i >= 0; i--)
            largest->of[i] = sizes.of[i];
}

void be_ledger_enter(be_ledger *ledger, be_account_place place, be_booking booking)
{
    page *own = &ledger->pages[place.routine][place.type];
    tally *sum = &(booking.is_first    ? own->first
                   : booking.is_sample ? own->sampled
                                       : own->timed)[place.row];
    if (!ledger->is_used[place.routine][place.type])
        ledger->is_used[place.routine][place.type] = true;
    sum->count += 1 + booking.more_calls;
    sum->all += ticks_of(booking.seconds);
    sum->nested += booking.is_nested ? ticks_of(booking.seconds) : 0;
    if (booking.copy_seconds > 0 || booking.start_seconds > 0) {
        sum->copies += ticks_of(booking.copy_seconds);
        sum->start += ticks_of(booking.start_seconds);
    }
    note_sizes(&own->sizes[place.row], booking.sizes);
    sum->measured += ticks_of(booking.saved.measured);
    sum->predicted += ticks_of(booking.saved.predicted);
    sum->nested_measured += ticks_of(booking.nested_saved.measured);
    sum->nested_predicted += ticks_of(booking.nested_saved.predicted);
}

void be_ledger_add_busy(be_ledger *ledger, be_counts *counts, double seconds)
{
    const int64_t now = be_now_nanoseconds();
    const int64_t gap = now - atomic_exchange(&ledger->last_end_nanoseconds, now);
    ledger->any_busy_ticks += ticks_of(fmin(seconds, 1e-9 * (double)be_max(gap, 0)));
    counts->busy_seconds = counts->busy_seconds + seconds;
}

void be_ledger_add_overhead(be_ledger *ledger, double seconds)
{
    ledger->overhead_ticks += ticks_of(seconds);
}

void be_ledger_add_uploads(be_ledger *ledger, int64_t uploaded_bytes, int64_t reused_bytes)
{
    ledger->uploaded_bytes += uploaded_bytes;
    ledger->reused_bytes += reused_bytes;
}

void be_ledger_note_fp64_ratio(be_ledger *ledger, double ratio)
{
    ledger->fp64_ratio = ratio;
}

/* Of two processes that come at once, one is enough, unless the other has a BLAS to tell of. That
 * one tries for a while, but never waits for a process that may have been killed. */
void be_ledger_note_loaded(be_ledger *ledger, const be_loaded *loaded)
{
    for (int tries = loaded->blas[0] ? 1000 : 1; tries > 0; tries--) {
        if (!atomic_flag_test_and_set(&ledger->is_noting_loaded)) {
            if (!ledger->loaded.blas[0])
                ledger->loaded = *loaded;
            atomic_flag_clear(&ledger->is_noting_loaded);
            return;
        }
        sched_yield();
    }
}

void be_ledger_note(be_ledger *ledger, const char *text)
{
    if (!atomic_exchange(&ledger->has_note, true))
        be_describe(&ledger->note, "%s", text);
}

void be_ledger_note_numpy(be_ledger *ledger, const char *text)
{
    if (!atomic_exchange(&ledger->has_numpy_note, true))
        be_describe(&ledger->numpy_note, "%s", text);
}

static void name_row(be_account_row *line, be_account_place place)
{
    const int row = (int)place.row;
    const int least = 1 << row / BE_OUTCOME_COUNT;
    line->routine = be_routine_name(place.routine, place.type);
    line->outcome = (be_outcome)(row % BE_OUTCOME_COUNT);
    snprintf(line->reason, sizeof line->reason, "%s", be_reason_for(line->outcome));
    if (least == 1)
        snprintf(line->size_class, sizeof line->size_class, "1");
    else if (row / BE_OUTCOME_COUNT == BE_CLASS_COUNT - 1)
        snprintf(line->size_class, sizeof line->size_class, "%d+", least);
    else
        snprintf(line->size_class, sizeof line->size_class, "%d-%d", least, 2 * least - 1);
}

static uint64_t count_untimed(const be_ledger *ledger, be_account_place place)
{
    const unsigned outcome = place.row % BE_OUTCOME_COUNT;
    uint64_t count = 0;
    if (place.row / BE_OUTCOME_COUNT < BE_SMALL_CLASSES && be_may_be_untimed(outcome))
        for (int i = 0; i < slots_in(ledger); i++)
            count += *be_counter_of((be_counts *)&ledger->slots[i].counts, place);
    return count;
}

static void add_up_row(const be_ledger *ledger, be_account_place place, be_account *account)
{
    const uint64_t untimed = count_untimed(ledger, place);
    const page *own = &ledger->pages[place.routine][place.type];
    const tally *timed = &own->timed[place.row];
    const tally *first = &own->first[place.row];
    const tally *sampled = &own->sampled[place.row];
    if (untimed == 0 && timed->count == 0)
        return;
    const tally *typical = sampled->count > 0 ? sampled : timed;
    const int64_t later = (int64_t)untimed - first->count;
    const double weight = typical->count > 0 ? (double)later / (double)typical->count : 0;
#define SECONDS(field)                                                                             \
    (((double)(timed->field + first->field) + weight * (double)typical->field) * tick_seconds)
    be_account_row line = {.sizes = sizes_in(&own->sizes[place.row]),
                           .sizes_vary = own->sizes[place.row].vary,
                           .count = untimed + (uint64_t)timed->count,
                           .seconds = SECONDS(all),
                           .nested_seconds = SECONDS(nested),
                           .copy_seconds = SECONDS(copies),
                           .start_seconds = SECONDS(start),
                           .saved = {SECONDS(measured), SECONDS(predicted)},
                           .sampled = later > sampled->count};
    /* The calls that a sampled call makes are hardly ever sampled too, so their saving is unknown.
     */
    if (!line.sampled)
        line.nested_saved = (be_saving){SECONDS(nested_measured), SECONDS(nested_predicted)};
#undef SECONDS
    name_row(&line, place);
    account->blas_seconds += line.seconds - line.nested_seconds;
    account->saved = be_add_savings(account->saved, 1, line.saved);
    if (account->count < BE_MOST_ACCOUNT_ROWS)
        account->rows[account->count++] = line;
}

/* Sampled times run high: a call that is timed alone is slower than one of many, and an interrupted
 * sample counts a thousandfold. So they are cut until the threads' time fits into the wall time. */
static void fit_samples(be_account *account, int threads)
{
    const double excess = account->blas_seconds - threads * account->wall_seconds;
    double sampled = 0;
    for (int i = 0; i < account->count; i++)
        if (account->rows[i].sampled)
            sampled += account->rows[i].seconds - account->rows[i].nested_seconds;
    if (excess <= 0 || sampled <= excess)
        return;
    const double cut = excess / sampled;
    for (be_account_row *row = account->rows; row < account->rows + account->count; row++) {
        if (!row->sampled)
            continue;
        row->seconds *= 1 - cut;
        row->nested_seconds *= 1 - cut;
    }
    account->blas_seconds -= excess;
}

/* How many threads were in BLAS side by side. Their savings overlap in wall time. Threads may also
 * take turns, so more than the cores are believed only as far as their calls did overlap. */
static double concurrency(const be_ledger *ledger)
{
    double sum = 0;
    double most = 0;
    for (int i = 0; i < slots_in(ledger); i++) {
        sum += ledger->slots[i].counts.busy_seconds;
        most = fmax(most, ledger->slots[i].counts.busy_seconds);
    }
    if (sum <= most)
        return 1;
    const double overlap = sum / fmax((double)ledger->any_busy_ticks * tick_seconds, most);
    return fmin(sum / most, fmax(overlap, be_usable_cores()));
}

/* A call's time then consists largely of waiting for a core, and compares with no other time. */
static void drop_savings_if_oversubscribed(be_account *account)
{
    const double most_threads_per_core = 1.5;
    account->is_oversubscribed = account->concurrency > most_threads_per_core * be_usable_cores();
    if (!account->is_oversubscribed)
        return;
    account->overhead_seconds = 0;
    account->saved = (be_saving){0};
    for (be_account_row *row = account->rows; row < account->rows + account->count; row++)
        row->saved = row->nested_saved = (be_saving){0};
}

static be_error explain_no_calls(const be_ledger *ledger, const char *command)
{
    /* Another process may be writing these. */
    be_loaded loaded = ledger->loaded;
    loaded.program[sizeof loaded.program - 1] = loaded.blas[sizeof loaded.blas - 1] = '\0';
    return be_explain_no_calls(&loaded, command);
}

void be_ledger_close(const be_ledger *ledger, const char *command, be_account *account)
{
    account->count = 0;
    account->prediction = (be_wall_prediction){0};
    account->blas_seconds = 0;
    account->overhead_seconds = (double)ledger->overhead_ticks * tick_seconds;
    account->concurrency = concurrency(ledger);
    account->saved = (be_saving){0};
    account->uploaded_bytes = ledger->uploaded_bytes;
    account->reused_bytes = ledger->reused_bytes;
    account->fp64_ratio = ledger->fp64_ratio;
    be_describe(&account->gpu_note, "%.500s", ledger->note.message);
    be_describe(&account->numpy_note, "%.500s", ledger->numpy_note.message);
    for (be_routine routine = 0; (int)routine < BE_NETLIB_COUNT; routine++)
        for (be_type type = 0; type < BE_TYPE_COUNT; type++)
            for (unsigned row = 0; ledger->is_used[routine][type] && row < BE_ROW_COUNT; row++)
                add_up_row(ledger, (be_account_place){routine, type, row}, account);
    fit_samples(account, slots_in(ledger));
    account->saved.measured -= account->overhead_seconds;
    account->saved = be_add_savings((be_saving){0}, 1 / account->concurrency, account->saved);
    drop_savings_if_oversubscribed(account);
    account->no_calls_note = account->count ? (be_error){""} : explain_no_calls(ledger, command);
}
