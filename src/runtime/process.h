/* What the drop-in keeps for a whole process. Nothing but a clock reading happens before the first
 * call, so a program that never calls BLAS pays nothing. */
#ifndef BE_RUNTIME_PROCESS_H
#define BE_RUNTIME_PROCESS_H

#include "model/profile.h"
#include "runtime/ledger.h"
#include "runtime/settings.h"

typedef struct {
    be_settings settings;
    be_ledger *ledger;    /* NULL if memory is short */
    double clock_seconds; /* what reading the clock adds to a time */
} be_process;

/* Call when the library is loaded, and when it is unloaded at exit. */
void be_process_begin(void);
void be_process_end(void);

/* Thread-safe, like all that follows. */
const be_process *be_this_process(void);

/* The calling thread's counts, or NULL before be_claim_counts. */
extern _Thread_local be_counts *be_my_counts __attribute__((tls_model("initial-exec")));
void be_claim_counts(void);

/* Guards the routers' memories. Hold it briefly, and never across a call out of this library. */
void be_lock_routers(void);
void be_unlock_routers(void);

/* The stored profiles, with guesses for whatever is missing. */
void be_load_profile(const char *blas_identity, be_profile *profile);

#endif
