/* How long threads that were ready to run have waited for a core. */
#ifndef BE_TIMING_WAITING_H
#define BE_TIMING_WAITING_H

#include <stdbool.h>

/* The calling thread's wait so far, from the kernel's scheduler statistics; 0 if it keeps none. */
double be_thread_waited_seconds(void);

enum { BE_MOST_WATCHED_THREADS = 1024 };

/* A snapshot of those waits, for the calling thread or for each thread of the process. */
typedef struct {
    bool is_of_process;
    int count;
    struct {
        long id;
        double seconds;
    } threads[BE_MOST_WATCHED_THREADS];
} be_waits;

void be_read_waits(bool is_of_process, be_waits *waits);

/* The longest that any one thread has waited since the snapshot. A sum would grow with the number
 * of threads even on an idle machine, since each thread takes a moment to wake. */
double be_longest_wait_since(const be_waits *before);

#endif
