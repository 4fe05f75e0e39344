/* A parallel loop whose threads stay, so that starting them is not part of what is timed. */
#ifndef BE_BENCH_TEAM_H
#define BE_BENCH_TEAM_H

#include "base/gemm.h"

typedef void be_team_body(const void *state, be_range part);

/* Cuts 0 to `count` into one part for each of at most `threads` threads, the caller among them, and
 * returns when all are done. Parts start at multiples of `grain`. One caller at a time. */
void be_team_run(int64_t threads, int64_t count, int64_t grain, be_team_body *body,
                 const void *state);

#endif
