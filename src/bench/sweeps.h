/* Checks and times the sweeps of `breakeven dqmc`, through its own workers. */
#ifndef BE_BENCH_SWEEPS_H
#define BE_BENCH_SWEEPS_H

#include "bench/roof.h"
#include "dqmc/run/job.h"

/* Records `row`, and then a row for each phase. It runs row.batch walkers, or as many as fit: on
 * the job's GPU if it has one, and else on its threads. `gpu_roof` is for the former. */
void be_record_sweeps(be_bench *bench, const be_job *job, be_roof gpu_roof, be_row row);

#endif
