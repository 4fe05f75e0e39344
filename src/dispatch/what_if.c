#include "dispatch/what_if.h"

#include "base/shared_memory.h"
#include "policy/predict.h"
#include "timing/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

static const char variable[] = "BREAKEVEN_WHAT_IF";

struct be_what_if {
    be_gpu_profile gpu;
    double began_seconds;
    atomic_bool has_started;
    _Atomic int64_t calls, uploaded_bytes, reused_bytes;
    _Atomic int64_t saved_nanoseconds, nanoseconds_here, gpu_nanoseconds;
};

static be_what_if *joined;

be_status be_what_if_publish(const be_gpu_profile *gpu, be_what_if **what_if, be_error *error)
{
    void *memory = NULL;
    be_error cause;
    const be_status status = be_publish_memory(variable, sizeof(be_what_if), &memory, &cause);
    *what_if = memory;
    if (status != BE_OK)
        return BE_FAIL(error, status, "cannot predict: %s", cause.message);
    (*what_if)->gpu = *gpu;
    (*what_if)->began_seconds = be_now_seconds();
    return BE_OK;
}

void be_what_if_close(const be_what_if *what_if, be_account *account)
{
    be_wall_prediction *prediction = &account->prediction;
    *prediction = (be_wall_prediction){
        .is_bound = what_if->gpu.is_data_sheet,
        .moved = {what_if->calls, 1e-9 * (double)what_if->nanoseconds_here,
                  1e-9 * (double)what_if->gpu_nanoseconds, (double)what_if->uploaded_bytes,
                  (double)what_if->reused_bytes}};
    snprintf(prediction->gpu, sizeof prediction->gpu, "%.127s",
             what_if->gpu.name[0] ? what_if->gpu.name : "that GPU");
    be_predict_wall(prediction, account->wall_seconds, 1e-9 * (double)what_if->saved_nanoseconds,
                    account->concurrency);
}

static void join(void)
{
    size_t bytes = 0;
    void *memory = be_join_memory(variable, &bytes);
    if (bytes == sizeof(be_what_if))
        joined = memory;
    else if (memory)
        munmap(memory, bytes);
}

be_what_if *be_this_what_if(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join);
    return joined;
}

const be_gpu_profile *be_what_if_gpu(const be_what_if *what_if)
{
    return &what_if->gpu;
}

/* Until the start is over, the only difference from this run is the time spent waiting for it. */
double be_what_if_start_left(const be_what_if *what_if)
{
    const double elapsed =
        be_now_seconds() - what_if->began_seconds - 1e-9 * (double)what_if->saved_nanoseconds;
    return what_if->has_started ? 0 : fmax(be_start_seconds(&what_if->gpu) - elapsed, 0);
}

static int64_t whole(double amount)
{
    return llround(fmax(fmin(amount, 1e17), -1e17));
}

void be_what_if_enter(be_what_if *what_if, double saved_seconds, const be_moved_calls *moved)
{
    if (moved->calls > 0)
        what_if->has_started = true;
    what_if->saved_nanoseconds += whole(1e9 * saved_seconds);
    what_if->calls += moved->calls;
    what_if->nanoseconds_here += whole(1e9 * moved->seconds_here);
    what_if->gpu_nanoseconds += whole(1e9 * moved->gpu_seconds);
    what_if->uploaded_bytes += whole(moved->uploaded_bytes);
    what_if->reused_bytes += whole(moved->reused_bytes);
}
