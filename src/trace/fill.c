#include "trace/fill.h"

#include "base/numbers.h"

#include <math.h>

enum { WARP_THREADS = 32 };

/* Latency is mostly hidden well before every slot for a thread is taken. */
static const double ample_fill = 0.25;

be_occupancy be_launch_occupancy(const be_card *card, const be_record *launch)
{
    const int64_t block_threads = launch->kernel.block_threads;
    if (card->multiprocessors <= 0 || card->threads <= 0 || card->blocks <= 0 ||
        block_threads == 0 || launch->blocks <= 0)
        return (be_occupancy){.fill = NAN, .reach = 1};

    /* A tuned matrix product fills a multiprocessor's registers or shared memory with a few
     * hundred threads, and must not be told to launch more. */
    const int64_t block_slots = be_round_up(block_threads, WARP_THREADS);
    int64_t slots = card->threads;
    if (launch->kernel.thread_registers)
        slots = be_min(slots, card->registers / launch->kernel.thread_registers);
    if (launch->kernel.block_shared_kib)
        slots = be_min(slots, card->shared_bytes / (launch->kernel.block_shared_kib * BE_KIB) *
                                  block_slots);
    const int64_t block_room = be_max(1, slots / block_slots);

    /* The limit on blocks is left out of the room: blocks too small to use it are a fault. */
    const int64_t resident_blocks =
        be_min(launch->blocks, card->multiprocessors * be_min(block_room, card->blocks));
    const double fill = (double)(resident_blocks * block_threads) /
                        (double)(card->multiprocessors * block_room * block_slots);
    const double multiprocessor_share = (double)launch->blocks / card->multiprocessors;
    return (be_occupancy){.fill = fill,
                          .reach = fmin(1, fmin(multiprocessor_share, fill / ample_fill))};
}
