/* Runs suites. A suite is one file in suites/ and one line in harness.c: it describes tasks
 * (task.h), records a row for each, and sums the rows up in a sentence. */
#ifndef BE_BENCH_HARNESS_H
#define BE_BENCH_HARNESS_H

#include "backend/cpu/blas.h"
#include "backend/cuda/experiments/experiments.h"
#include "bench/row.h"
#include "bench/sweep_cases.h"

typedef struct be_bench be_bench;

typedef struct {
    const char *name, *summary;
    const char *flops_unit; /* NULL if the rate that matters is of bytes */
    bool uses_drop_in;      /* and so needs a profile */
    /* Optional. Called while the process has one thread and no CUDA, so it may fork. */
    void (*prepare)(const be_bench *bench);
    void (*run)(be_bench *bench, be_error *conclusion);
} be_suite;

enum { BE_SUITE_COUNT = 10, BE_MOST_ROWS = 512 };
extern const be_suite *const be_suites[BE_SUITE_COUNT];

struct be_bench {
    /* The caller sets these, and zeroes the rest. */
    bool quick;
    const char *blas_name; /* NULL for the system's */
    int64_t memory_bytes;  /* the most host memory for one task; 0 for what is free */
    be_sweep_options sweeps;
    void (*on_row)(const be_suite *suite, const be_row *row);

    int cores;
    be_blas blas;
    double blas_flops_per_second[BE_TYPE_COUNT]; /* the best seen so far */
    const be_experiments *gpu;                   /* NULL if there is none */
    be_traced_gpu gpu_info;
    be_error no_gpu; /* why not */
    int failures;

    const be_suite *suite;
    be_row rows[BE_MOST_ROWS]; /* of this suite */
    int row_count;
};

/* Loads the BLAS, and gives it all cores if it has no setting of its own. */
be_status be_bench_open_blas(be_bench *bench, be_error *error);

/* Starts the GPU, if there is one, and returns the machine's description for the caller to own. */
json_t *be_bench_open_gpu(be_bench *bench);

/* Adds the suite's rows and conclusion to the results (results.h). `noise` is empty, or a sentence
 * that says why the conclusion is not to be trusted. */
void be_bench_run(be_bench *bench, const be_suite *suite, be_error *conclusion, be_error *noise);

/* That sentence, for the rows so far, and for the time that this thread waited for a core. */
be_error be_bench_noise(const be_bench *bench, double elapsed_seconds, double waited_seconds);

/* For suites. */

void be_bench_record(be_bench *bench, be_row row);

/* Skips `row`, at every size, if there is no GPU. */
bool be_bench_needs_gpu(const be_bench *bench, be_row *row);

/* The last row that has a time, and agrees with each name and size that `like` sets; or NULL. */
const be_row *be_bench_find(const be_bench *bench, be_row like);

/* Among the rows like `like`, the first from which all beat `rival` at the same size; or NULL. */
const be_row *be_bench_first_win(const be_bench *bench, be_row like, const char *rival);

#endif
