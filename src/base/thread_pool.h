/* Threads that do one task side by side, and sleep in between. One caller at a time. */
#ifndef BE_BASE_THREAD_POOL_H
#define BE_BASE_THREAD_POOL_H

typedef struct be_thread_pool be_thread_pool;
typedef void be_thread_task(void *context, int member);

/* The calling thread is member 0. Each wait spins that many times before it sleeps. NULL if the
 * others cannot be started. */
be_thread_pool *be_thread_pool_create(int members, const char *name, int spins);

/* Returns when each of the first `members` has done the task. */
void be_thread_pool_run(be_thread_pool *pool, int members, be_thread_task *task, void *context);

/* Accepts NULL. */
void be_thread_pool_destroy(be_thread_pool *pool);

#endif
