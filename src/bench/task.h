/* A piece of work that is checked, and only then timed. */
#ifndef BE_BENCH_TASK_H
#define BE_BENCH_TASK_H

#include "bench/harness.h"

enum { BE_X, BE_Y, BE_RESULT, BE_ARRAY_COUNT };

typedef enum {
    BE_HOST_ONLY,
    BE_KERNEL_ALONE, /* on data that is on the GPU already, by the GPU's clock */
    BE_RESIDENT,     /* likewise, but by the host's clock: with the launch and the wait */
    BE_WITH_COPIES   /* each run uploads BE_X and BE_Y, and downloads BE_RESULT */
} be_arrangement;

typedef struct be_task be_task;

struct be_task {
    const be_bench *bench;
    /* One run, on the host's arrays or on their twins on the GPU. There it only queues work. */
    bool (*run)(const be_task *task, void *const *arrays);
    /* Of the host's BE_RESULT, which held NaN before the run. */
    double (*error)(const be_task *task);
    double tolerance;
    const void *state;

    void *arrays[BE_ARRAY_COUNT];
    int64_t bytes[BE_ARRAY_COUNT]; /* 0 for an array that is not used */
    be_error obstacle; /* if not empty, why it cannot run, or a run on the host failed */
};

/* Allocates ordinary memory for the arrays, and fills BE_X and BE_Y with random numbers. If they do
 * not fit, the task's rows will be skipped. */
void be_task_allocate(be_task *task, be_type type);
void be_task_release(be_task *task);

/* Whether that much host memory can be had. */
bool be_task_fits(const be_bench *bench, int64_t bytes, be_error *why_not);

/* Fills in `row`'s outcome, for all of its `repeats`. A row that is skipped already stays so. */
void be_task_measure(const be_task *task, be_arrangement place, be_row *row);

/* Measures `row` and records it. Returns its seconds, or 0 if it was skipped. */
double be_task_record(be_bench *bench, const be_task *task, be_arrangement place, be_row row);

/* The longest that one run should take. A suite extrapolates from a part of a longer one. */
double be_task_longest_seconds(const be_bench *bench);

#endif
