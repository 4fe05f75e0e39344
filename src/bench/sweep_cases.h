/* What the `dqmc` suite runs: square lattices under the standard load, each in several variants. */
#ifndef BE_BENCH_SWEEP_CASES_H
#define BE_BENCH_SWEEP_CASES_H

#include "base/error.h"

#include <stdint.h>

enum { BE_ONE_CORE, BE_ALL_CORES, BE_ONE_WALKER_ON_GPU, BE_FULL_GPU, BE_SWEEP_VARIANT_COUNT };
extern const char *const be_sweep_variants[BE_SWEEP_VARIANT_COUNT];

enum { BE_MOST_SWEEP_CASES = 12 };

typedef struct {
    int64_t side;
    int64_t walkers;   /* of a full GPU; 0 leaves them to the suite */
    char changes[128]; /* to the standard load, as KEY=VALUE:KEY=VALUE */
    unsigned left_out; /* a bit for each variant */
} be_sweep_case;

/* All zeros asks for the suite's own lattices, in every variant. */
typedef struct {
    be_sweep_case cases[BE_MOST_SWEEP_CASES];
    int count;
    unsigned left_out;
} be_sweep_options;

/* Each takes a list with commas. A lattice is SIDE, or SIDE:KEY=VALUE:... with the keys of an input
 * file and `walkers`. */
be_status be_choose_lattices(be_sweep_options *options, const char *list, be_error *error);
be_status be_choose_sweep_variants(be_sweep_options *options, const char *list, be_error *error);

#endif
