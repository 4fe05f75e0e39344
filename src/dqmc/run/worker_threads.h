/* Threads that do one task side by side, and sleep in between. */
#ifndef BE_DQMC_RUN_WORKER_THREADS_H
#define BE_DQMC_RUN_WORKER_THREADS_H

typedef struct be_worker_threads be_worker_threads;
typedef void be_thread_task(void *context, int member);

/* The calling thread is member 0. NULL if the others cannot be started. */
be_worker_threads *be_threads_create(int members);

/* Returns when every member has done the task. */
void be_threads_run(be_worker_threads *threads, be_thread_task *task, void *context);

/* Accepts NULL. */
void be_threads_destroy(be_worker_threads *threads);

#endif
