/* Threads that move columns between the program's memory and staging. One thread at a time, the
 * foreman, posts loads and may help with them. */
#ifndef BE_RUNTIME_CARD_CREW_H
#define BE_RUNTIME_CARD_CREW_H

#include "backend/backend.h"

#include <stdatomic.h>

/* With at most BE_MOST_LOADS unfinished, a post never has to wait. */
enum { BE_MOST_LOADS = 32, BE_MOST_STAGING_THREADS = 16 };

/* Limits a copy to a triangle, if `part` names one. Column 0 meets the diagonal in that row. */
typedef struct {
    be_matrix_part part;
    int64_t element_bytes, diagonal_row;
} be_trim;

/* A copy, or with a `beta`, target = source + beta target. */
typedef struct {
    _Alignas(64) atomic_int pieces_left;
    be_type type;
    const void *beta;
    be_copy copy;
    be_trim triangle;
    atomic_bool *alarm; /* if not NULL, it is raised by elements that screen.h does not call tame */
} be_load;

typedef struct be_crew be_crew;

/* It lasts as long as the process. NULL if memory is short. */
be_crew *be_crew_create(void);

/* Sets how many threads work from now on, the foreman included. Wakes them if there are that many
 * `bytes` to move. If threads cannot be started, the foreman does more. */
void be_crew_muster(be_crew *crew, int threads, int64_t bytes);

/* `load` must stay as it is until it is done. */
void be_crew_post(be_crew *crew, be_load *load);

/* Does one piece of a load. False if all have been taken. */
bool be_crew_help(be_crew *crew);

/* Helps until the load is done. */
void be_crew_await(be_crew *crew, const be_load *load);

static inline bool be_load_is_done(const be_load *load)
{
    return atomic_load_explicit(&load->pieces_left, memory_order_acquire) == 0;
}

#endif
