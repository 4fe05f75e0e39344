/* What a run measures, and where each sum lies in a row.
 *
 * A row is flat doubles: weighted sums over some measurements, with the sum of their weights. Rows
 * are only ever added to each other, so bins, checkpoints and ranks need know nothing of their
 * meaning. */
#ifndef BE_DQMC_MEASURE_PLAN_H
#define BE_DQMC_MEASURE_PLAN_H

#include "dqmc/kernels/measure.h"
#include "dqmc/model/lattice.h"

/* Goes up whenever the meaning of a row changes. Version 1 lacks BE_SUM_COMMUTATOR. */
enum { BE_ROW_VERSION = 2 };

/* A row starts with the sums from BE_SUM_COUNT to BE_SUM_ZZ_STAGGERED. */
enum { BE_ROW_HEAD = BE_SUM_ZZ_STAGGERED + 1 };

/* Never changes once it is complete, so threads may share it. */
typedef struct be_measurement_plan be_measurement_plan;

/* The plan borrows the model and the lattice. It reads the chemical potentials only when estimates
 * are made, so they may be tuned until then. */
be_status be_measurement_plan_create(const be_hubbard *model, const be_lattice *lattice,
                                     bool at_unequal_times, be_measurement_plan **plan,
                                     be_error *error);
void be_measurement_plan_destroy(be_measurement_plan *plan);

/* A new plan knows its sizes. This adds what samplers and estimates need too, which takes time for
 * every pair of sites, and so waits until the run is known to fit. A second call does nothing. */
be_status be_measurement_plan_complete(be_measurement_plan *plan, be_error *error);

/* In doubles. The same on every processor. */
int64_t be_row_length(const be_measurement_plan *plan);

#endif
