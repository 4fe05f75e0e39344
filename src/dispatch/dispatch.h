/* The one path of every call that has not left by a fast path, from a program or from our library:
 * predict, choose, run, learn. */
#ifndef BE_DISPATCH_DISPATCH_H
#define BE_DISPATCH_DISPATCH_H

#include "backend/cpu/arguments.h"
#include "base/floats.h"
#include "device/buffer.h"
#include "dispatch/dispatcher.h"
#include "routines/substitute.h"

/* A program's call as it came, and what it would have reached. */
typedef struct {
    be_callee callee;
    const be_word *words;
    const be_blas_gemm *gemm; /* of the same library */
    be_procedure *substitute; /* likewise, or NULL */
    bool knows_width;         /* of the library's integers */
    /* The program's state. Our own arithmetic runs with traps off, and its flags are dropped. */
    be_float_state floats;
    /* A call with views has no words. On the CPU, the program makes it with copies of its own. */
    struct {
        void (*make)(const void *context);
        const void *context;
    } own_way;
} be_origin;

/* It has either an origin, or buffers. The latter runs on the system's BLAS and LAPACK, and its
 * work on the GPU stays queued. */
typedef struct {
    be_dispatcher *dispatcher;
    const be_call *call; /* described, in host memory */
    be_origin *origin;
    const be_buffers *buffers;
    be_error *error;
} be_request;

typedef struct {
    be_outcome outcome;
    /* With buffers: a failure if needed values were lost, or as from be_cpu_run. A GPU that is full
     * or fails means the host. */
    be_status status;
    bool is_settled; /* whether others like it may take the same route by a fast path */
    /* The rest is set only for a request with an origin. */
    double seconds;
    be_saving saved;
    double copy_seconds, start_seconds; /* as in be_account_row */
} be_result;

/* Thread-safe, if the dispatcher is shared. */
be_result be_dispatch(const be_request *request);

/* Whether even its small calls go the way of large ones. */
static inline bool be_is_forced_at_any_size(const be_settings *settings, be_routine routine)
{
    return settings->forced &&
           (be_uses_gpu(settings->route) ||
            (settings->route == BE_ROUTE_SUBSTITUTE && be_substitute_for(routine)));
}

/* Why no call of this thread may leave the program's own BLAS; BE_WENT_CPU if they may. */
BE_ALWAYS_INLINE be_outcome be_mode_of(const be_dispatcher *dispatcher, be_float_state floats)
{
    return dispatcher->blas.is_reproducible ? BE_STAYED_REPRODUCIBLE
           : be_floats_are_default(floats)  ? BE_WENT_CPU
                                            : BE_STAYED_FLOAT_MODE;
}

/* The same for tiny LAPACK, whose kernels find out only afterwards that a problem is not for them.
 */
BE_ALWAYS_INLINE be_outcome be_lapack_mode_of(const be_dispatcher *dispatcher,
                                              be_float_state floats)
{
    const be_outcome mode = be_mode_of(dispatcher, floats);
    return mode == BE_WENT_CPU && be_floats_trap(floats) ? BE_STAYED_FLOAT_MODE : mode;
}

#endif
