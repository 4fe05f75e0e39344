/* The counters behind the account. They lie in shared memory that `run` owns, so they cover child
 * processes and outlive a crash. */
#ifndef BE_DISPATCH_LEDGER_H
#define BE_DISPATCH_LEDGER_H

#include "account/account.h"
#include "account/no_calls.h"
#include "base/numbers.h"

#include <stdatomic.h>

/* Each routine has a row for every size class and outcome. Class c holds the calls whose three
 * sizes, each rounded down to a power of two, have a geometric mean from 2^c to under 2^(c + 1).
 * The rows of small calls fit a byte, and are not 0. */
enum {
    BE_CLASS_COUNT = 16,
    BE_SMALL_CLASSES = 8,
    BE_ROW_COUNT = BE_CLASS_COUNT * BE_OUTCOME_COUNT
};
_Static_assert(BE_SMALL_CLASSES *BE_OUTCOME_COUNT <= 256, "a small call's row is a byte");

static inline unsigned be_octaves_of(const int64_t sizes[3])
{
    return be_log2((uint64_t)be_max(1, sizes[0])) + be_log2((uint64_t)be_max(1, sizes[1])) +
           be_log2((uint64_t)be_max(1, sizes[2]));
}

unsigned be_row_for(const int64_t sizes[3], be_outcome outcome);

typedef struct {
    be_routine routine;
    be_type type;
    unsigned row;
} be_account_place;

/* The four outcomes that a small call may have without being timed. Their low bits differ. */
static inline bool be_may_be_untimed(be_outcome outcome)
{
    _Static_assert(BE_STAYED_REPRODUCIBLE - BE_WENT_SMALL == 3, "there are four");
    return outcome >= BE_WENT_SMALL && outcome <= BE_STAYED_REPRODUCIBLE;
}

/* Counts of untimed calls. One thread writes them, so it needs no locked instruction. */
typedef struct {
    _Atomic uint64_t of[BE_NETLIB_COUNT][BE_TYPE_COUNT][BE_SMALL_CLASSES][4];
    _Atomic double busy_seconds; /* in all of its calls, roughly */
} be_counts;

BE_ALWAYS_INLINE _Atomic uint64_t *be_counter_of(be_counts *counts, be_account_place place)
{
    return &counts->of[place.routine][place.type][place.row / BE_OUTCOME_COUNT][place.row % 4];
}

typedef struct be_ledger be_ledger;

/* For `run`. Other processes find the ledger through BREAKEVEN_ACCOUNT, which this sets. */
be_status be_ledger_publish(be_ledger **ledger, be_error *error);

/* The one that BREAKEVEN_ACCOUNT names, or NULL. */
be_ledger *be_ledger_join(void);
void be_ledger_leave(be_ledger *ledger);

/* One that only forked children share. NULL if memory is short. */
be_ledger *be_ledger_create(void);

double be_ledger_age_seconds(const be_ledger *ledger);

/* Counts for the calling thread, until it ends in any way. NULL if too many threads have one. */
be_counts *be_ledger_claim(be_ledger *ledger);

typedef struct {
    double seconds;
    be_saving saved;
    be_saving nested_saved; /* by the calls that it made */
    bool is_sample;         /* it is also counted in a be_counts, and stands for untimed calls */
    bool is_first;          /* a row's first sample may bind symbols, so it stands for no other */
    bool is_nested;         /* its time is part of another call's too */
    int64_t more_calls;     /* that were made along with it, and share its time */
    be_sizes sizes;
    double copy_seconds, start_seconds; /* as in be_account_row */
} be_booking;

/* The rest is thread-safe. */
void be_ledger_enter(be_ledger *ledger, be_account_place place, be_booking booking);

/* The thread that has those counts has just spent that long in calls. */
void be_ledger_add_busy(be_ledger *ledger, be_counts *counts, double seconds);

/* Time that the program has lost to us, and that is in no call's saving. */
void be_ledger_add_overhead(be_ledger *ledger, double seconds);

/* What has crossed to the GPU, and what was there already. */
void be_ledger_add_uploads(be_ledger *ledger, int64_t uploaded_bytes, int64_t reused_bytes);

/* The GPU's rate in float over its rate in double. */
void be_ledger_note_fp64_ratio(be_ledger *ledger, double ratio);

/* That a process has loaded the drop-in, and perhaps a BLAS. */
void be_ledger_note_loaded(be_ledger *ledger, const be_loaded *loaded);

/* Why the GPU was not used. The first note stays. */
void be_ledger_note(be_ledger *ledger, const char *text);

/* The same for NumPy's loops. */
void be_ledger_note_numpy(be_ledger *ledger, const char *text);

/* Adds the ledger up, by routine, then size. Set wall_seconds first. `command` is the program that
 * `run` was given, or NULL. */
void be_ledger_close(const be_ledger *ledger, const char *command, be_account *account);

#endif
