/* One line of a benchmark's results. docs/bench.md says what each field means. */
#ifndef BE_BENCH_ROW_H
#define BE_BENCH_ROW_H

#include "base/json.h"

#include <stdbool.h>

typedef enum { BE_ROW_MEASURED, BE_ROW_EXTRAPOLATED, BE_ROW_SKIPPED } be_row_status;

/* Strings are literals. A field that does not apply is NULL or zero. */
typedef struct {
    const char *suite, *variant, *table, *type, *direction, *memory, *route;
    const char *lattice, *phase; /* last as long as the suite, and a phase until it is recorded */
    int64_t m, n, k, batch, repeats, operations, threads, block;
    double flops, bytes, gpu_share;

    be_row_status status;
    bool failed; /* skipped for a wrong result or a fault */
    bool absent; /* skipped at every size, so one row says it for all */
    be_error note;
    double seconds, spread, error;
    int samples;
    double bound_seconds, sweeps_per_second, acceptance, dgemms;
    double compute_seconds; /* the rest of `seconds` is copies */
} be_row;

static inline bool be_row_has_time(const be_row *row)
{
    return row && row->status != BE_ROW_SKIPPED;
}

void be_row_skip(be_row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For a row of which only `part` of `whole` was run, in `units` such as "calls". */
void be_row_extrapolate(be_row *row, int64_t part, int64_t whole, const char *units);

/* Every key that a row can have, in order, and then NULL. */
extern const char *const be_row_keys[];

json_t *be_row_json(const be_row *row);

#endif
