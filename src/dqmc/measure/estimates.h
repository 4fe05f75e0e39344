/* From bins to means and errors. docs/dqmc-results.md defines every quantity. */
#ifndef BE_DQMC_MEASURE_ESTIMATES_H
#define BE_DQMC_MEASURE_ESTIMATES_H

#include "dqmc/measure/plan.h"
#include "dqmc/model/notes.h"

#include <jansson.h>
#include <stdio.h>

/* How well the chains have passed between the sectors of N and S_z. All zeros is freely. */
typedef struct {
    bool is_stuck;         /* there are to be no estimates */
    bool is_in_one_sector; /* nearly all the time */
    bool averages_spins;   /* H is the same for both, and the chains may not show it */
    bool fixes_density;    /* a symmetry does */
    double unseen_weight;  /* that a sector can have, and yet be missed */
    be_error warning;      /* or empty */
} be_mixing;

typedef struct {
    /* Rows, one after the other, and the measurements in each. Empty ones are passed over. */
    const double *bins;
    const int64_t *bin_sizes;
    int bin_count;
    bool bins_are_walkers; /* else they are stretches of time, in order */

    /* For the warnings of drift and correlated bins: the first BE_ROW_HEAD sums of all walkers
     * together, for each stretch of time in order. Best are 100 to 300 stretches of one length, or
     * one for each measurement of a shorter run. Empty ones are passed over. */
    const double *series;
    int series_count;

    double mu_shift; /* what tuning has added to the model's chemical potentials */
    int64_t measurements;
    be_mixing mixing;
    bool takes_zz_for_xx; /* H conserves the total spin, and the zz estimator is the better one */
} be_samples;

typedef struct be_estimates be_estimates;

/* Borrows the plan. With fewer than two bins that hold anything, gives BE_ERROR_INPUT. A quantity
 * that cannot be estimated, since the signs cancel or the chains are stuck, is NaN. */
be_status be_estimates_create(const be_measurement_plan *plan, const be_samples *samples,
                              be_estimates **estimates, be_error *error);
void be_estimates_destroy(be_estimates *estimates);

/* Warnings about the errors, a line each. */
const be_notes *be_estimates_warnings(const be_estimates *estimates);

/* A new object, or NULL if memory ran out. Its arrays of numbers are rectangular,
 * and hold null for NaN. */
json_t *be_estimates_json(const be_estimates *estimates);

/* An array of doubles, with the last axis the fastest. */
typedef struct {
    const char *path;
    double *values;
    int axes;
    int64_t extents[4];
} be_array;

/* Shows each array of the bins, the jackknife and the covariances; docs/dqmc-results.md lists them.
 * False if memory ran out. */
bool be_estimates_show_bins(const be_estimates *estimates,
                            void (*see)(void *context, const be_array *array), void *context);

/* The most memory that those take. */
double be_kept_bins_bytes(const be_measurement_plan *plan, int64_t bins);

/* What OFILE.out says of the run, beside what the model says. */
typedef struct {
    int64_t nwarm, npass, tausk; /* npass over all walkers, as it was rounded up */
    int64_t walkers;
    uint64_t seed;
    const char *channel;
    int nwrap, ntry;
    int64_t accepted, rejected; /* local moves */
    double wrap_error;
} be_run_facts;

/* For printing a mean: as far as its error's second digit. */
int be_decimals_for(double error);

/* The table for the terminal, without the warnings. */
void be_estimates_print(const be_estimates *estimates, FILE *stream);

/* Replaces OFILE.out, OFILE.geometry and, with unequal times, OFILE.tdm.out. */
be_status be_estimates_write(const be_estimates *estimates, const be_run_facts *facts,
                             const char *ofile, be_error *error);

#endif
