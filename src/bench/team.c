#include "bench/team.h"

#include "base/numbers.h"
#include "base/threads.h"
#include "timing/clock.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { MOST_HELPERS = 1023, SPIN_NANOSECONDS = 200000 };

typedef struct {
    _Alignas(64) sem_t called;
    be_team_body *body;
    const void *state;
    be_range part;
} helper;

static helper helpers[MOST_HELPERS];
static int64_t helper_count;
static _Atomic int64_t unfinished;

static void await_call(helper *self)
{
    const int64_t give_up = be_now_nanoseconds() + SPIN_NANOSECONDS;
    while (sem_trywait(&self->called) != 0) {
        if (be_now_nanoseconds() > give_up && sem_wait(&self->called) == 0)
            return;
        be_relax();
    }
}

static void *help(void *argument)
{
    helper *self = argument;
    for (;;) {
        await_call(self);
        self->body(self->state, self->part);
        unfinished--;
    }
    return NULL;
}

void be_team_run(int64_t threads, int64_t count, int64_t grain, be_team_body *body,
                 const void *state)
{
    const int64_t grains = be_divide_up(count, grain);
    const int64_t wanted = be_clamp(be_min(threads, grains) - 1, 0, MOST_HELPERS);
    while (helper_count < wanted && sem_init(&helpers[helper_count].called, 0, 0) == 0 &&
           be_spawn(help, &helpers[helper_count], "breakeven-bench"))
        helper_count++;

    const int64_t helping = be_min(wanted, helper_count);
    int64_t first = 0;
    unfinished = helping;
    for (int64_t i = 0; i < helping; i++) {
        const int64_t end = grains * (i + 1) / (helping + 1) * grain;
        helpers[i].body = body;
        helpers[i].state = state;
        helpers[i].part = (be_range){first, end - first};
        sem_post(&helpers[i].called);
        first = end;
    }
    body(state, (be_range){first, count - first});
    while (unfinished)
        sched_yield();
}
