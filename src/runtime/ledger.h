/* The counters behind the account. They lie in shared memory that `run` owns, so they cover child
 * processes and outlive a crash. */
#ifndef BE_RUNTIME_LEDGER_H
#define BE_RUNTIME_LEDGER_H

#include "base/error.h"
#include "model/predict.h"

#include <stdatomic.h>

/* Where a call went, and why. From BE_WENT_CPU on, all are the CPU route. */
typedef enum {
    BE_WENT_HYBRID,
    BE_WENT_SMALL,
    BE_WENT_GPU,
    BE_WENT_CPU, /* too small to need a reason */
    BE_STAYED_FORCED,
    BE_STAYED_EMPTY,
    BE_STAYED_COPIES,
    BE_STAYED_ARITHMETIC,
    BE_STAYED_TRIAL,
    BE_STAYED_NO_GPU,
    BE_STAYED_NOT_STARTED,
    BE_STAYED_STARTING,
    BE_STAYED_BUSY,
    BE_STAYED_FORKED,
    BE_STAYED_NO_MEMORY,
    BE_STAYED_FAULT,
    BE_OUTCOME_COUNT
} be_outcome;

be_route be_route_of(be_outcome outcome);

/* Each type has a row for every size class and outcome. A row's number fits a byte. It is 0 only
 * on the hybrid route, which no table settles.
 * Class c holds the calls whose m, n and k, each rounded down to a power of two, have a geometric
 * mean from 2^c to under 2^(c + 1). */
enum { BE_CLASS_COUNT = 16, BE_ROW_COUNT = BE_CLASS_COUNT * BE_OUTCOME_COUNT };
_Static_assert(BE_ROW_COUNT == 256, "a row's number is a byte");

unsigned be_row_of(const be_gemm_call *call, be_outcome outcome);

/* Counts of untimed calls. One thread writes them, so it needs no locked instruction. */
typedef struct {
    _Atomic uint64_t of[BE_TYPE_COUNT][BE_ROW_COUNT];
} be_counts;

typedef struct be_ledger be_ledger;

/* For `run`. Other processes find the ledger through BREAKEVEN_ACCOUNT, which this sets. */
be_status be_ledger_publish(be_ledger **ledger, be_error *error);

/* The one that BREAKEVEN_ACCOUNT names, or NULL. */
be_ledger *be_ledger_join(void);

/* One that only forked children share. NULL if memory is short. */
be_ledger *be_ledger_create(void);

/* Counts for the calling thread, until it ends in any way. NULL if too many threads have one. */
be_counts *be_ledger_claim(be_ledger *ledger);

/* The rest is thread-safe. A sample is the time of a call that was counted in a be_counts. */
void be_ledger_enter(be_ledger *ledger, be_type type, unsigned row, double seconds, double saved);
void be_ledger_sample(be_ledger *ledger, be_type type, unsigned row, double seconds, double saved);

/* Why the GPU was not used. The first note stays. */
void be_ledger_note(be_ledger *ledger, const char *text);

typedef struct {
    const char *routine, *reason;
    be_route route;
    char size_class[16];
    uint64_t count;
    double seconds, saved_seconds;
    bool sampled;
} be_account_row;

typedef struct {
    double wall_seconds, blas_seconds, saved_seconds;
    be_error gpu_note;
    int count;
    be_account_row rows[BE_TYPE_COUNT * BE_ROW_COUNT];
} be_account;

/* Adds the ledger up, by routine, then size. Set wall_seconds first. */
void be_ledger_close(const be_ledger *ledger, be_account *account);

#endif
