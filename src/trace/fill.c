#include "trace/fill.h"

#include "base/numbers.h"

#include <math.h>

enum { WARP_THREADS = 32 };

/* Latency is mostly hidden well before every slot for a thread is taken. */
static const double ample_fill = 0.25;

be_occupancy be_launch_occupancy(const be_experiments *gpu, const be_record *launch)
{
    const int64_t block_threads = launch->kernel.block_threads;
    if (gpu->multiprocessors <= 0 || gpu->threads <= 0 || gpu->blocks <= 0 || block_threads == 0 ||
        launch->blocks <= 0)
        return (be_occupancy){.fill = NAN, .reach = 1};

    /* A tuned matrix product fills a multiprocessor's registers or shared memory with a few
     * hundred threads, and must not be told to launch more. */
    const int64_t block_slots = be_round_up(block_threads, WARP_THREADS);
    int64_t slots = gpu->threads;
    if (launch->kernel.thread_registers)
        slots = be_min(slots, gpu->registers / launch->kernel.thread_registers);
    if (launch->kernel.block_shared_kib)
        slots = be_min(slots, gpu->shared_bytes / (launch->kernel.block_shared_kib * BE_KIB) *
                                  block_slots);
    const int64_t block_room = be_max(1, slots / block_slots);

    /* The room ignores the limit on resident blocks, so that blocks which are too small to fill a
     * multiprocessor show as a low fill. */
    const int64_t resident_blocks =
        be_min(launch->blocks, gpu->multiprocessors * be_min(block_room, gpu->blocks));
    const double fill = (double)(resident_blocks * block_threads) /
                        (double)(gpu->multiprocessors * block_room * block_slots);
    const double multiprocessor_share = (double)launch->blocks / gpu->multiprocessors;
    return (be_occupancy){.fill = fill,
                          .reach = fmin(1, fmin(multiprocessor_share, fill / ample_fill))};
}
