/* The simulated device's three queues.
 *
 * To reach a place, only what the markers demand is run, which exposes a read that does not await
 * its write. Now and then one queue first runs as far ahead as it may, which exposes a write that
 * does not await an earlier read. */
#include "support/sim_parts.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/small.h"
#include "base/floats.h"
#include "base/numbers.h"
#include "timing/clock.h"

#include <stdlib.h>
#include <string.h>

/* The point in a queue after its first `count` operations, which is not reached before `due`. */
typedef struct {
    be_queue queue;
    int64_t count;
    int64_t due_nanoseconds;
} place;

typedef struct operation {
    struct operation *next;
    sim_work work;
    place awaited;
    int64_t due_nanoseconds;
} operation;

struct sim_queues {
    struct {
        operation *first, *last;
        int64_t queued, done;
        int64_t due_nanoseconds;
    } queues[BE_QUEUE_COUNT];
    place markers[BE_MARKER_COUNT];
    uint64_t random_state;
};

static sim_queues first_queues;
static _Thread_local sim_queues *own = &first_queues;

sim_queues *sim_new_queues(void)
{
    sim_queues *made = calloc(1, sizeof *made);
    if (!made)
        sim_abort("out of host memory");
    return made;
}

void sim_use_queues(sim_queues *chosen)
{
    own = chosen ? chosen : &first_queues;
}

void sim_seed(uint64_t seed)
{
    own->random_state = seed * UINT64_C(0x9e3779b97f4a7c15);
}

static int random_below(int limit)
{
    return (int)(be_random(&own->random_state) * limit);
}

static place end_of(be_queue queue)
{
    return (place){queue, own->queues[queue].queued, own->queues[queue].due_nanoseconds};
}

static void count_users(const sim_work *work, int change)
{
    for (int i = 0; i <= BE_MOST_OPERANDS; i++) {
        sim_block *used = i < BE_MOST_OPERANDS ? work->sources[i].block : work->target.block;
        if (used)
            used->users += change;
    }
}

static void append(be_queue queue, const sim_work *work, place awaited, double seconds)
{
    operation *added = malloc(sizeof *added);
    if (!added)
        sim_abort("out of host memory");
    const int64_t start = be_max(
        be_max(own->queues[queue].due_nanoseconds, awaited.due_nanoseconds), be_now_nanoseconds());
    *added = (operation){NULL, *work, awaited, start + (int64_t)(seconds * 1e9)};
    *(own->queues[queue].first ? &own->queues[queue].last->next : &own->queues[queue].first) =
        added;
    own->queues[queue].last = added;
    own->queues[queue].queued++;
    own->queues[queue].due_nanoseconds = added->due_nanoseconds;
    count_users(work, 1);
}

static void remove_first(be_queue queue)
{
    operation *first = own->queues[queue].first;
    count_users(&first->work, -1);
    own->queues[queue].first = first->next;
    own->queues[queue].done++;
    free(first);
}

static void perform(const sim_work *work)
{
    const sim_area *target = &work->target;
    if (work->kind == SIM_COPY) {
        for (int64_t j = 0; j < target->columns; j++)
            memcpy(target->content + j * target->pitch,
                   work->sources[0].content + j * work->sources[0].pitch,
                   (size_t)target->column_bytes);
    } else if (work->kind == SIM_CALL) {
        be_call call = work->call;
        be_error error;
        call.parameters = work->parameters;
        if (work->on_host(&call, &error) != BE_OK)
            sim_abort("%s", error.message);
    }
}

static bool is_reached(place goal)
{
    return own->queues[goal.queue].done >= goal.count;
}

/* Runs what `goal` needs, as far as it is due at `now`. An await names only earlier operations, so
 * following them ends. */
static void advance(place goal, int64_t now)
{
    while (!is_reached(goal)) {
        be_queue queue = goal.queue;
        while (!is_reached(own->queues[queue].first->awaited))
            queue = own->queues[queue].first->awaited.queue;
        if (own->queues[queue].first->due_nanoseconds > now)
            return;
        perform(&own->queues[queue].first->work);
        remove_first(queue);
    }
}

static void maybe_run_ahead(int64_t now)
{
    const int choice = random_below(2 * BE_QUEUE_COUNT);
    if (choice < BE_QUEUE_COUNT)
        advance(end_of((be_queue)choice), now);
}

void sim_enqueue(be_queue queue, const sim_work *work, double seconds)
{
    append(queue, work, (place){0}, seconds);
}

void sim_mark(be_queue queue, int marker)
{
    own->markers[marker] = end_of(queue);
    own->markers[marker].due_nanoseconds =
        be_max(own->queues[queue].due_nanoseconds, be_now_nanoseconds());
}

double sim_elapsed(void)
{
    if (!is_reached(own->markers[BE_START_MARKER]) || !is_reached(own->markers[BE_END_MARKER]))
        sim_abort("the time between markers that have not been reached");
    return 1e-9 * (double)(own->markers[BE_END_MARKER].due_nanoseconds -
                           own->markers[BE_START_MARKER].due_nanoseconds);
}

void sim_await(be_queue queue, int marker)
{
    append(queue, &(sim_work){.kind = SIM_AWAIT}, own->markers[marker], 0);
}

bool sim_poll(int marker)
{
    if (is_reached(own->markers[marker]))
        return true;
    const int64_t now = be_now_nanoseconds();
    maybe_run_ahead(now);
    if (random_below(4) != 0)
        advance(own->markers[marker], now);
    return is_reached(own->markers[marker]);
}

void sim_drain(be_queue queue)
{
    const place end = end_of(queue);
    while (!is_reached(end)) {
        advance(end, be_now_nanoseconds());
        const int64_t left = end.due_nanoseconds - be_now_nanoseconds();
        if (left > 0)
            nanosleep(&(struct timespec){.tv_nsec = be_min(left, 1000000)}, NULL);
    }
}

void sim_drain_all(void)
{
    const int first = random_below(BE_QUEUE_COUNT);
    const int step = 1 + random_below(BE_QUEUE_COUNT - 1);
    for (int i = 0; i < BE_QUEUE_COUNT; i++)
        sim_drain((be_queue)((first + i * step) % BE_QUEUE_COUNT));
}

void sim_lose_queued_work(void)
{
    for (be_queue queue = 0; queue < BE_QUEUE_COUNT; queue++) {
        while (own->queues[queue].first) {
            const sim_area *target = &own->queues[queue].first->work.target;
            for (int64_t j = 0; target->block && j < target->columns; j++)
                memset(target->content + j * target->pitch, SIM_POISON,
                       (size_t)target->column_bytes);
            remove_first(queue);
        }
        own->queues[queue].due_nanoseconds = 0;
    }
    memset(own->markers, 0, sizeof own->markers);
}
