#include "dispatch/process.h"

#include "account/json.h"
#include "base/floats.h"
#include "base/ranks.h"
#include "device/shared_gpu.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

_Thread_local be_counts *be_my_counts __attribute__((tls_model("initial-exec")));
_Thread_local uintptr_t be_outer_frame __attribute__((tls_model("initial-exec")));
_Thread_local be_saving be_nested_saved __attribute__((tls_model("initial-exec")));
static _Thread_local bool has_tried_to_claim;

__attribute__((weak)) bool be_is_drop_in;

static be_process process;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t dispatchers_lock = PTHREAD_MUTEX_INITIALIZER;

/* A report under a bare LD_PRELOAD, which the process that was started writes as it exits. */
static struct {
    be_path path;
    pid_t writer;
    be_ledger *ledger;
} own_report;

/* Written only at the start and while a library is loaded, under the loader's lock. */
static be_loaded loaded;

static void warn(const char *text, const char *sequel)
{
    if (!process.settings.quiet)
        dprintf(STDERR_FILENO, "breakeven: %s%s\n", text, sequel);
}

/* A process that makes no call keeps no mapping of the ledger. */
void be_book_loaded(const char *blas)
{
    const bool is_news = !loaded.program[0] || (blas && !loaded.blas[0]);
    if (!is_news)
        return;
    if (readlink("/proc/self/exe", loaded.program, sizeof loaded.program - 1) <= 0)
        snprintf(loaded.program, sizeof loaded.program, "%s", program_invocation_name);
    snprintf(loaded.blas, sizeof loaded.blas, "%s", blas ? blas : "");
    be_ledger *ledger = be_ledger_join();
    if (ledger) {
        be_ledger_note_loaded(ledger, &loaded);
        be_ledger_leave(ledger);
    }
}

void be_process_begin(void)
{
    be_book_loaded(NULL);
    const char *report = be_report_variable();
    be_path here;
    /* Under `run`, only a rank that cannot reach its ledger writes, as on another machine. */
    if (!report || (getenv("BREAKEVEN_ACCOUNT") && !be_is_one_of_many(be_world_rank())) ||
        !be_path_absolute(&here, report) || !be_path_for_rank(&own_report.path, here.text))
        return;
    own_report.writer = getpid();
    own_report.ledger = process.ledger ? process.ledger : be_ledger_create();
}

const be_loaded *be_loaded_so_far(void)
{
    return &loaded;
}

void be_process_end(void)
{
    if (!own_report.ledger || own_report.writer != getpid() || process.is_under_run)
        return;
    const be_float_state floats = be_floats_hold();
    be_account *account = malloc(sizeof *account);
    if (account) {
        account->wall_seconds = be_ledger_age_seconds(own_report.ledger);
        be_ledger_close(own_report.ledger, NULL, account);
    }
    /* The shells and helpers around a program inherit the variable, and must not overwrite it. */
    if (account && account->count > 0) {
        be_error error;
        if (be_write_account(own_report.path.text, account, NULL, &error) != BE_OK)
            warn(error.message, "");
    }
    free(account);
    be_floats_set(floats);
}

void be_lock_dispatchers(void)
{
    pthread_mutex_lock(&dispatchers_lock);
}

bool be_try_lock_dispatchers(void)
{
    return pthread_mutex_trylock(&dispatchers_lock) == 0;
}

void be_unlock_dispatchers(void)
{
    pthread_mutex_unlock(&dispatchers_lock);
}

static void after_fork_in_child(void)
{
    be_my_counts = NULL;
    has_tried_to_claim = false;
    be_unlock_dispatchers();
}

/* It goes in the account, or else to standard error if the user forced that route. */
static void tell_of_gpu(const char *trouble)
{
    if (process.ledger)
        be_ledger_note(process.ledger, trouble);
    if (!process.is_under_run && process.settings.forced && be_uses_gpu(process.settings.route))
        warn(trouble, "; using the CPU");
}

/* Must not use the dynamic loader: a thread that holds its lock may be waiting for us. */
static void set_up(void)
{
    be_error error;
    if (be_read_settings(&process.settings, &error) != BE_OK)
        warn(error.message, "; ignoring it");
    process.ledger = be_ledger_join();
    process.is_under_run = process.ledger != NULL;
    if (!process.ledger)
        process.ledger = own_report.ledger ? own_report.ledger : be_ledger_create();
    if (be_is_drop_in)
        be_shared_gpu_use_worker(process.settings.forced, tell_of_gpu);
    pthread_atfork(be_lock_dispatchers, be_unlock_dispatchers, after_fork_in_child);
}

const be_process *be_this_process(void)
{
    pthread_once(&once, set_up);
    return &process;
}

void be_claim_counts(void)
{
    if (!has_tried_to_claim && be_this_process()->ledger)
        be_my_counts = be_ledger_claim(process.ledger);
    has_tried_to_claim = true;
}

void be_book(be_account_place place, be_booking booking, bool stands_for_many)
{
    booking.is_nested = be_is_nested();
    const double calls = stands_for_many ? 1024 : 1;
    if (booking.is_nested)
        be_nested_saved = be_add_savings(be_nested_saved, calls, booking.saved);
    if (!be_this_process()->ledger)
        return;
    if (!booking.is_nested && be_my_counts)
        be_ledger_add_busy(process.ledger, be_my_counts, calls * booking.seconds);
    be_ledger_enter(process.ledger, place, booking);
}

void be_book_overhead(double seconds)
{
    if (be_this_process()->ledger)
        be_ledger_add_overhead(process.ledger, seconds);
}

void be_book_uploads(int64_t uploaded_bytes, int64_t reused_bytes)
{
    if (be_this_process()->ledger)
        be_ledger_add_uploads(process.ledger, uploaded_bytes, reused_bytes);
}

void be_book_fp64_ratio(double ratio)
{
    if (be_this_process()->ledger)
        be_ledger_note_fp64_ratio(process.ledger, ratio);
}

void be_book_note(const char *text)
{
    if (be_this_process()->ledger)
        be_ledger_note(process.ledger, text);
}

void be_book_numpy_note(const char *text)
{
    if (be_this_process()->ledger)
        be_ledger_note_numpy(process.ledger, text);
}
