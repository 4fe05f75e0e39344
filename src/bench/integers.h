/* A chosen number of operations on each of many integers (be_iteration), as a task. */
#ifndef BE_BENCH_INTEGERS_H
#define BE_BENCH_INTEGERS_H

#include "bench/task.h"

enum { BE_INTEGER_COUNT = 512 * 21056 };

typedef struct {
    be_task task;
    be_iteration iteration;
    int64_t threads;
    double core_operations_per_second; /* the best seen so far */
} be_integers;

/* Room for `count` integers. Release the task afterwards. */
void be_integers_allocate(be_integers *integers, const be_bench *bench, int64_t count);

/* A row for `operations` on each of n. */
be_row be_integers_row(const char *variant, int64_t n, int64_t operations);

/* On row->threads cores. A run that would take too long is extrapolated from fewer elements. */
void be_integers_on_cpu(be_integers *integers, be_row *row);

/* With one thread for each element, in blocks of row->block or else of 256. */
void be_integers_on_gpu(be_integers *integers, be_arrangement place, bool in_memory, be_row *row);

#endif
