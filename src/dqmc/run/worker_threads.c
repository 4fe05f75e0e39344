#include "dqmc/run/worker_threads.h"

#include "base/threads.h"

#include <semaphore.h>
#include <stdlib.h>

typedef struct {
    be_worker_threads *threads;
    sem_t started;
} thread;

struct be_worker_threads {
    be_thread_task *task; /* NULL ends the threads */
    void *context;
    sem_t finished;
    int count;
    thread others[];
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) /* a signal came */
        ;
}

static void *serve(void *argument)
{
    thread *self = argument;
    be_worker_threads *threads = self->threads;
    for (await(&self->started); threads->task; await(&self->started)) {
        threads->task(threads->context, (int)(self - threads->others) + 1);
        sem_post(&threads->finished);
    }
    sem_post(&threads->finished);
    return NULL;
}

be_worker_threads *be_threads_create(int members)
{
    be_worker_threads *threads = calloc(1, sizeof *threads + (size_t)members * sizeof(thread));
    if (!threads)
        return NULL;
    sem_init(&threads->finished, 0, 0);
    for (; threads->count < members - 1; threads->count++) {
        thread *next = &threads->others[threads->count];
        next->threads = threads;
        sem_init(&next->started, 0, 0);
        if (!be_spawn(serve, next, "breakeven-dqmc")) {
            be_threads_destroy(threads);
            return NULL;
        }
    }
    return threads;
}

void be_threads_run(be_worker_threads *threads, be_thread_task *task, void *context)
{
    threads->task = task;
    threads->context = context;
    for (int i = 0; i < threads->count; i++)
        sem_post(&threads->others[i].started);
    if (task)
        task(context, 0);
    for (int i = 0; i < threads->count; i++)
        await(&threads->finished);
}

void be_threads_destroy(be_worker_threads *threads)
{
    if (threads)
        be_threads_run(threads, NULL, NULL);
    free(threads);
}
