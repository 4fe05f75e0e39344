#ifndef BE_TIMING_CLOCK_H
#define BE_TIMING_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Monotonic. Does no floating-point work. */
static inline int64_t be_now_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double be_now_seconds(void)
{
    return (double)be_now_nanoseconds() * 1e-9;
}

#endif
