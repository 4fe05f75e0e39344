/* What the drop-in keeps for a whole process. Before the first call it only notes what was loaded,
 * so a program that never calls BLAS pays next to nothing. */
#ifndef BE_DISPATCH_PROCESS_H
#define BE_DISPATCH_PROCESS_H

#include "dispatch/ledger.h"
#include "dispatch/settings.h"

typedef struct {
    be_settings settings;
    be_ledger *ledger; /* NULL if memory is short */
    bool is_under_run;
} be_process;

/* The drop-in defines it as true. Its first call may come before its constructor. */
extern bool be_is_drop_in;

/* Call when the library is loaded, and when it is unloaded at exit. */
void be_process_begin(void);
void be_process_end(void);

/* Tells `run` that this process has loaded the drop-in and, unless `blas` is NULL, that library.
 * Only one thread at a time may call it. */
void be_book_loaded(const char *blas);

/* The same, for a ledger that is published later. */
const be_loaded *be_loaded_so_far(void);

/* Thread-safe, like all that follows. */
const be_process *be_this_process(void);

/* The calling thread's counts, or NULL before be_claim_counts. */
extern _Thread_local be_counts *be_my_counts __attribute__((tls_model("initial-exec")));
void be_claim_counts(void);

/* The stack frame of the outermost call of LAPACK's that this thread is inside, or 0.
 * forward.h uses its lowest bit. */
extern _Thread_local uintptr_t be_outer_frame __attribute__((tls_model("initial-exec")));

/* An xerbla_ that jumps leaves be_outer_frame behind, so the depth of the stack must agree. */
BE_ALWAYS_INLINE bool be_is_nested(void)
{
    return (uintptr_t)__builtin_frame_address(0) < be_outer_frame;
}

/* What this thread's nested calls have saved so far. */
extern _Thread_local be_saving be_nested_saved __attribute__((tls_model("initial-exec")));

/* Enters a call in the ledger, as nested if it is. With `stands_for_many`, it is one of the samples
 * that be_is_sample picks. */
void be_book(be_account_place place, be_booking booking, bool stands_for_many);

/* Enters time that the program has lost to us, and that is in no call's saving. */
void be_book_overhead(double seconds);

void be_book_uploads(int64_t uploaded_bytes, int64_t reused_bytes);

void be_book_fp64_ratio(double ratio);

/* Enters why the GPU was not used as asked. */
void be_book_note(const char *text);

/* And why NumPy's loops were not replaced. */
void be_book_numpy_note(const char *text);

/* One lock for all dispatchers that threads share. */
void be_lock_dispatchers(void);
bool be_try_lock_dispatchers(void);
void be_unlock_dispatchers(void);

#endif
