#include "base/thread_pool.h"

#include "base/threads.h"

#include <semaphore.h>
#include <stdlib.h>

typedef struct {
    be_thread_pool *pool;
    sem_t started;
} thread;

struct be_thread_pool {
    be_thread_task *task; /* NULL ends the threads */
    void *context;
    sem_t finished;
    int count, spins;
    thread others[];
};

static void await(const be_thread_pool *pool, sem_t *semaphore)
{
    for (int i = pool->spins; i > 0; i--, be_relax())
        if (sem_trywait(semaphore) == 0)
            return;
    while (sem_wait(semaphore) != 0) /* a signal came */
        ;
}

static void *serve(void *argument)
{
    thread *self = argument;
    be_thread_pool *pool = self->pool;
    for (await(pool, &self->started); pool->task; await(pool, &self->started)) {
        pool->task(pool->context, (int)(self - pool->others) + 1);
        sem_post(&pool->finished);
    }
    sem_post(&pool->finished);
    return NULL;
}

be_thread_pool *be_thread_pool_create(int members, const char *name, int spins)
{
    be_thread_pool *pool = calloc(1, sizeof *pool + (size_t)members * sizeof(thread));
    if (!pool)
        return NULL;
    pool->spins = spins;
    sem_init(&pool->finished, 0, 0);
    for (; pool->count < members - 1; pool->count++) {
        thread *next = &pool->others[pool->count];
        next->pool = pool;
        sem_init(&next->started, 0, 0);
        if (!be_spawn(serve, next, name)) {
            be_thread_pool_destroy(pool);
            return NULL;
        }
    }
    return pool;
}

void be_thread_pool_run(be_thread_pool *pool, int members, be_thread_task *task, void *context)
{
    pool->task = task;
    pool->context = context;
    for (int i = 0; i < members - 1; i++)
        sem_post(&pool->others[i].started);
    if (task)
        task(context, 0);
    for (int i = 0; i < members - 1; i++)
        await(pool, &pool->finished);
}

void be_thread_pool_destroy(be_thread_pool *pool)
{
    if (pool)
        be_thread_pool_run(pool, pool->count + 1, NULL, NULL);
    free(pool);
}
