/* Threads that do one task side by side, and sleep in between. */
#ifndef BE_DQMC_RUN_GANG_H
#define BE_DQMC_RUN_GANG_H

typedef struct be_gang be_gang;
typedef void be_gang_task(void *context, int member);

/* The calling thread is member 0. NULL if the others cannot be started. */
be_gang *be_gang_create(int members);

/* Returns when every member has done the task. */
void be_gang_run(be_gang *gang, be_gang_task *task, void *context);

/* Accepts NULL. */
void be_gang_destroy(be_gang *gang);

#endif
