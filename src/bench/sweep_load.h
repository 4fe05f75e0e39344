#ifndef BE_BENCH_SWEEP_LOAD_H
#define BE_BENCH_SWEEP_LOAD_H

#include "bench/sweep_cases.h"
#include "dqmc/model/input.h"

/* The standard load on that lattice, with its changes. As be_input_read. */
be_status be_sweep_input(const be_sweep_case *lattice, be_input *input, be_error *error);

#endif
