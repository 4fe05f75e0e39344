#include "dqmc/run/gang.h"

#include "base/threads.h"

#include <semaphore.h>
#include <stdlib.h>

typedef struct {
    be_gang *gang;
    sem_t called;
} helper;

struct be_gang {
    be_gang_task *task; /* NULL sends the helpers away */
    void *context;
    sem_t answered;
    int helper_count;
    helper helpers[];
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) /* a signal came */
        ;
}

static void *help(void *argument)
{
    helper *self = argument;
    be_gang *gang = self->gang;
    for (await(&self->called); gang->task; await(&self->called)) {
        gang->task(gang->context, (int)(self - gang->helpers) + 1);
        sem_post(&gang->answered);
    }
    sem_post(&gang->answered);
    return NULL;
}

be_gang *be_gang_create(int members)
{
    be_gang *gang = calloc(1, sizeof *gang + (size_t)members * sizeof(helper));
    if (!gang)
        return NULL;
    sem_init(&gang->answered, 0, 0);
    for (; gang->helper_count < members - 1; gang->helper_count++) {
        helper *next = &gang->helpers[gang->helper_count];
        next->gang = gang;
        sem_init(&next->called, 0, 0);
        if (!be_spawn(help, next, "breakeven-dqmc")) {
            be_gang_destroy(gang);
            return NULL;
        }
    }
    return gang;
}

void be_gang_run(be_gang *gang, be_gang_task *task, void *context)
{
    gang->task = task;
    gang->context = context;
    for (int i = 0; i < gang->helper_count; i++)
        sem_post(&gang->helpers[i].called);
    if (task)
        task(context, 0);
    for (int i = 0; i < gang->helper_count; i++)
        await(&gang->answered);
}

void be_gang_destroy(be_gang *gang)
{
    if (gang)
        be_gang_run(gang, NULL, NULL);
    free(gang);
}
