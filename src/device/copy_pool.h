/* Threads that move columns between the program's memory and staging. One thread at a time, the
 * caller, posts tasks and may help with them. */
#ifndef BE_DEVICE_COPY_POOL_H
#define BE_DEVICE_COPY_POOL_H

#include "backend/backend.h"

#include <stdatomic.h>

/* With at most BE_MOST_COPY_TASKS unfinished, a post never has to wait. */
enum { BE_MOST_COPY_TASKS = 32, BE_MOST_STAGING_THREADS = 16 };

/* Limits a copy to a triangle, if `part` names one. Column 0 meets the diagonal in that row. */
typedef struct {
    be_matrix_part part;
    int64_t element_bytes, diagonal_row;
} be_trim;

/* A copy, or with a `beta`, target = source + beta target. A copy onto itself only reads. With no
 * source, it only has the kernel provide the target's pages. */
typedef struct {
    _Alignas(64) atomic_int pieces_left;
    be_type type;
    const void *beta;
    be_copy copy;
    be_trim triangle;
    atomic_bool *alarm; /* if not NULL, it is raised by elements that screen.h does not call tame */
} be_copy_task;

typedef struct be_copy_pool be_copy_pool;

/* It lasts as long as the process. NULL if memory is short. */
be_copy_pool *be_copy_pool_create(void);

/* Sets how many threads work from now on, the caller included. Wakes them if there are that many
 * `bytes` to move. If threads cannot be started, the caller does more. */
void be_copy_pool_resize(be_copy_pool *pool, int threads, int64_t bytes);

/* `task` must stay as it is until it is done. */
void be_copy_pool_post(be_copy_pool *pool, be_copy_task *task);

/* Does one piece of a task. False if all have been taken. */
bool be_copy_pool_help(be_copy_pool *pool);

/* Helps until the task is done. */
void be_copy_pool_await(be_copy_pool *pool, const be_copy_task *task);

static inline bool be_copy_is_done(const be_copy_task *task)
{
    return atomic_load_explicit(&task->pieces_left, memory_order_acquire) == 0;
}

#endif
