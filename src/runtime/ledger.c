#include "runtime/ledger.h"

#include "base/numbers.h"
#include "base/shared_memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

static const char variable[] = "BREAKEVEN_ACCOUNT";

enum { DESK_COUNT = 1024 };

typedef struct {
    _Atomic int64_t count, nanoseconds, saved_nanoseconds, nested_saved_nanoseconds;
    _Atomic int64_t outer_nanoseconds; /* of the calls that are not nested */
} tally;

typedef struct {
    tally timed[BE_ROW_COUNT], first[BE_ROW_COUNT], sampled[BE_ROW_COUNT];
} page;

/* The kernel releases a robust mutex when its owner ends, however that happens. */
typedef struct {
    _Alignas(64) pthread_mutex_t occupant;
    atomic_bool ready;
    be_counts counts;
} desk;

/* Pages that nobody touches take no memory. */
struct be_ledger {
    atomic_bool is_used[BE_FAMILY_COUNT][BE_TYPE_COUNT];
    atomic_bool has_note;
    be_error note;
    atomic_int desks_made;
    page pages[BE_FAMILY_COUNT][BE_TYPE_COUNT];
    desk desks[DESK_COUNT];
};

unsigned be_row_for(const int64_t sizes[3], be_outcome outcome)
{
    return (unsigned)be_min(be_octaves_of(sizes) / 3, BE_CLASS_COUNT - 1) * BE_OUTCOME_COUNT +
           outcome;
}

be_route be_route_of(be_outcome outcome)
{
    static const be_route routes[] = {BE_ROUTE_HYBRID, BE_ROUTE_SMALL, BE_ROUTE_GPU};
    return outcome < BE_WENT_CPU ? routes[outcome] : BE_ROUTE_CPU;
}

be_ledger *be_ledger_create(void)
{
    void *memory = mmap(NULL, sizeof(be_ledger), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

be_status be_ledger_publish(be_ledger **ledger, be_error *error)
{
    void *memory = NULL;
    be_error cause;
    const be_status status = be_publish_memory(variable, sizeof(be_ledger), &memory, &cause);
    *ledger = memory;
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

static bool occupy(desk *place)
{
    const int result = pthread_mutex_trylock(&place->occupant);
    return result == 0 || (result == EOWNERDEAD && pthread_mutex_consistent(&place->occupant) == 0);
}

static int desks_in(const be_ledger *ledger)
{
    return (int)be_clamp(atomic_load(&ledger->desks_made), 0, DESK_COUNT);
}

be_counts *be_ledger_claim(be_ledger *ledger)
{
    for (int i = 0; i < desks_in(ledger); i++)
        if (atomic_load(&ledger->desks[i].ready) && occupy(&ledger->desks[i]))
            return &ledger->desks[i].counts;
    const int index =
        desks_in(ledger) < DESK_COUNT ? atomic_fetch_add(&ledger->desks_made, 1) : DESK_COUNT;
    if (index >= DESK_COUNT)
        return NULL;
    desk *place = &ledger->desks[index];
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    /* Where the kernel has no robust mutexes, the desk is simply never used again. */
    if (pthread_mutex_init(&place->occupant, &kind) == 0 && occupy(place))
        atomic_store(&place->ready, true);
    pthread_mutexattr_destroy(&kind);
    return &place->counts;
}

static int64_t nanoseconds_of(double seconds)
{
    return seconds > -1e6 && seconds < 1e6 ? (int64_t)(seconds * 1e9) : 0;
}

void be_ledger_enter(be_ledger *ledger, be_account_place place, be_booking booking)
{
    page *own = &ledger->pages[place.family][place.type];
    tally *sum = &(booking.is_first    ? own->first
                   : booking.is_sample ? own->sampled
                                       : own->timed)[place.row];
    if (!ledger->is_used[place.family][place.type])
        ledger->is_used[place.family][place.type] = true;
    sum->count++;
    sum->nanoseconds += nanoseconds_of(booking.seconds);
    sum->saved_nanoseconds += nanoseconds_of(booking.saved_seconds);
    sum->nested_saved_nanoseconds += nanoseconds_of(booking.nested_saved_seconds);
    sum->outer_nanoseconds += booking.is_nested ? 0 : nanoseconds_of(booking.seconds);
}

void be_ledger_note(be_ledger *ledger, const char *text)
{
    if (!atomic_exchange(&ledger->has_note, true))
        be_describe(&ledger->note, "%s", text);
}

static void name_row(be_account_row *line, be_account_place place)
{
    static const char *const reasons[BE_OUTCOME_COUNT] = {
        [BE_STAYED_FORCED] = "forced",
        [BE_STAYED_EMPTY] = "nothing to compute, or bad arguments",
        [BE_STAYED_COPIES] = "the copies cost more than the GPU saves",
        [BE_STAYED_ARITHMETIC] = "the GPU is too slow at this type",
        [BE_STAYED_TRIAL] = "a trial of the slower route",
        [BE_STAYED_NO_GPU] = "no usable GPU",
        [BE_STAYED_NOT_STARTED] = "not yet worth starting the GPU",
        [BE_STAYED_STARTING] = "the GPU was still starting",
        [BE_STAYED_BUSY] = "another thread had the GPU",
        [BE_STAYED_FORKED] = "forked after the GPU started",
        [BE_STAYED_NO_MEMORY] = "too little device memory",
        [BE_STAYED_FAULT] = "the GPU failed",
        [BE_STAYED_DECLINED] = "singular, indefinite, not finite or out of range",
        [BE_STAYED_FAILED_CHECK] = "the GPU's result failed its check",
        [BE_STAYED_FLOAT_MODE] = "the program changed the floating-point mode",
        [BE_STAYED_REPRODUCIBLE] = "the BLAS was asked for reproducible results",
        [BE_STAYED_OVERLAP] = "the output overlaps an input",
        [BE_STAYED_WATCHED] = "only the calls that it makes are served"};
    const int row = (int)place.row;
    const int outcome = row % BE_OUTCOME_COUNT;
    const int least = 1 << row / BE_OUTCOME_COUNT;
    line->routine = be_routine_name(place.family, place.type);
    line->reason = reasons[outcome] ? reasons[outcome] : "";
    line->route = be_route_of((be_outcome)outcome);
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
    if (place.row / BE_OUTCOME_COUNT < BE_SMALL_CLASSES &&
        (outcome == BE_WENT_SMALL || outcome == BE_WENT_CPU))
        for (int i = 0; i < desks_in(ledger); i++)
            count += *be_counter_of((be_counts *)&ledger->desks[i].counts, place);
    return count;
}

static void add_up_row(const be_ledger *ledger, be_account_place place, be_account *account)
{
    const uint64_t untimed = count_untimed(ledger, place);
    const page *own = &ledger->pages[place.family][place.type];
    const tally *timed = &own->timed[place.row];
    const tally *first = &own->first[place.row];
    const tally *sampled = &own->sampled[place.row];
    if (untimed == 0 && timed->count == 0)
        return;
    const tally *typical = sampled->count > 0 ? sampled : timed;
    const int64_t later = (int64_t)untimed - first->count;
    const double weight = typical->count > 0 ? (double)later / (double)typical->count : 0;
#define SECONDS(field)                                                                             \
    (((double)(timed->field + first->field) + weight * (double)typical->field) * 1e-9)
    be_account_row line = {.count = untimed + (uint64_t)timed->count,
                           .seconds = SECONDS(nanoseconds),
                           .saved_seconds = SECONDS(saved_nanoseconds),
                           .sampled = later > sampled->count};
    /* A sample of a routine hardly ever holds a sample of the calls that it makes. */
    line.nested_saved_seconds = line.sampled ? 0 : SECONDS(nested_saved_nanoseconds);
    name_row(&line, place);
    account->blas_seconds += SECONDS(outer_nanoseconds);
    account->saved_seconds += line.saved_seconds;
    if (account->count < BE_MOST_ACCOUNT_ROWS)
        account->rows[account->count++] = line;
}

/* A sample that was interrupted stands for a thousand calls, and a call timed alone takes longer
 * than one in a run. The threads cannot have spent more time than there was. */
static void fit_samples(be_account *account, int threads)
{
    const double excess = account->blas_seconds - threads * account->wall_seconds;
    double sampled = 0;
    for (int i = 0; i < account->count; i++)
        sampled += account->rows[i].sampled ? account->rows[i].seconds : 0;
    if (excess <= 0 || sampled <= excess)
        return;
    const double cut = excess / sampled;
    for (be_account_row *row = account->rows; row < account->rows + account->count; row++) {
        if (!row->sampled)
            continue;
        account->saved_seconds -= cut * row->saved_seconds;
        row->saved_seconds *= 1 - cut;
        row->seconds *= 1 - cut;
    }
    account->blas_seconds -= excess;
}

void be_ledger_close(const be_ledger *ledger, be_account *account)
{
    account->count = 0;
    account->blas_seconds = account->saved_seconds = 0;
    be_describe(&account->gpu_note, "%.500s", ledger->note.message);
    if (desks_in(ledger) == 0)
        return;
    for (be_family family = 0; family < BE_FAMILY_COUNT; family++)
        for (be_type type = 0; type < BE_TYPE_COUNT; type++)
            for (unsigned row = 0; ledger->is_used[family][type] && row < BE_ROW_COUNT; row++)
                add_up_row(ledger, (be_account_place){family, type, row}, account);
    fit_samples(account, desks_in(ledger));
}
