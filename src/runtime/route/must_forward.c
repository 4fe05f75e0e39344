#include "runtime/route/must_forward.h"

#include "runtime/card/loader_lock.h"

/* A route that was asked for, or that must repeat, is worth a longer wait for another thread's
 * dlopen. */
static bool is_inside_dlopen(const be_settings *settings)
{
    const bool wants_gpu = !settings->forced || be_uses_gpu(settings->route);
    return wants_gpu && be_shared_gpu_state() <= BE_GPU_READY &&
           !be_constructors_have_ended(settings->forced || settings->deterministic ? 1 : 0.03);
}

bool be_must_forward(const be_routing *routing, bool overlaps, bool may_use_gpu, be_outcome *reason)
{
    const be_outcome mode = be_mode_of(routing->router, *routing->program_floats);
    if (mode != BE_WENT_CPU)
        *reason = mode;
    else if (overlaps)
        *reason = BE_STAYED_OVERLAP;
    else if (may_use_gpu && is_inside_dlopen(routing->settings))
        *reason = BE_STAYED_LOADING;
    else
        return false;
    return true;
}
