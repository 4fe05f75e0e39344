#include "device/idle.h"

#include "base/threads.h"
#include "device/shared_gpu.h"

/* Whether there is nothing left to wait for. */
static bool try_to_release(int64_t *uses)
{
    be_gpu *gpu = be_shared_gpu_take_if_open();
    if (!gpu)
        return be_shared_gpu_state() != BE_GPU_READY;
    const bool is_idle = gpu->uses == *uses;
    *uses = gpu->uses;
    const be_status status = is_idle ? be_gpu_trim(gpu) : BE_OK;
    gpu->is_watched = !is_idle;
    be_shared_gpu_give_back(status);
    return is_idle;
}

static void *watch(void *unused)
{
    int64_t uses = -1;
    while (!try_to_release(&uses))
        nanosleep(&(struct timespec){.tv_sec = 2}, NULL);
    return unused;
}

void be_release_when_idle(be_gpu *taken)
{
    if (!taken->is_watched && taken->arena_bytes + taken->mirrors.bytes > 0)
        taken->is_watched = be_spawn(watch, NULL, "breakeven-idle");
}
