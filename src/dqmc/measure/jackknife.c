/* The estimates: each quantity from all bins, and its error from leaving out one bin at a time. */
#include "dqmc/measure/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `values` are those without the bin, and are then lost, as is `spare`. */
static be_status keep_bin(be_estimates *estimates, const be_samples *samples, const double *bin,
                          int64_t number, double *spare, double *values, be_error *error)
{
    const be_measurement_plan *plan = estimates->plan;
    const size_t bytes = (size_t)estimates->kept * sizeof *values;
    memcpy(estimates->left_out_values + number * estimates->kept, values, bytes);
    memcpy(spare, bin, (size_t)be_row_length(plan) * sizeof *spare);
    be_symmetrise(plan, samples, spare);
    const be_status status =
        be_derive(plan, &estimates->tables, spare, samples->mu_shift, values, NULL, error);
    memcpy(estimates->bin_values + number * estimates->kept, values, bytes);
    estimates->bin_weights[number] = bin[BE_SUM_SIGN];
    return status;
}

static be_status jackknife(be_estimates *estimates, const be_samples *samples, double *total,
                           double *rest, double *values, be_error *error)
{
    const be_measurement_plan *plan = estimates->plan;
    const be_tables *tables = &estimates->tables;
    const int64_t length = be_row_length(plan);
    const double *end = samples->bins + length * samples->bin_count;
    for (const double *bin = samples->bins; bin < end; bin += length)
        for (int64_t k = 0; k < length; k++)
            total[k] += bin[k];
    be_symmetrise(plan, samples, total);
    estimates->trotter_error = be_trotter_error(plan->model, total);
    be_status status = be_derive(plan, tables, total, samples->mu_shift, estimates->means,
                                 &estimates->modes, error);
    int64_t filled = 0;
    for (const double *bin = samples->bins; bin < end && status == BE_OK; bin += length) {
        const int64_t size = samples->bin_sizes[(bin - samples->bins) / length];
        if (size == 0)
            continue;
        for (int64_t k = 0; k < length; k++)
            rest[k] = total[k] - bin[k];
        be_symmetrise(plan, samples, rest);
        status = be_derive(plan, tables, rest, samples->mu_shift, values, NULL, error);
        const double weight = be_jackknife_weight(estimates, (double)size);
        for (int64_t k = 0; k < tables->count; k++) {
            const double change = values[k] - estimates->means[k];
            estimates->errors[k] += weight * change * change;
        }
        estimates->bin_sizes[filled] = (double)size;
        if (status == BE_OK)
            status = keep_bin(estimates, samples, bin, filled++, rest, values, error);
    }
    for (int64_t k = 0; k < tables->count; k++) {
        estimates->means[k] = isfinite(estimates->means[k]) ? estimates->means[k] : NAN;
        estimates->errors[k] = isfinite(estimates->errors[k]) ? sqrt(estimates->errors[k]) : NAN;
        estimates->jackknife_errors[k] = estimates->errors[k];
    }
    return status;
}

static bool allocate_results(be_estimates *estimates)
{
    const be_tables *tables = &estimates->tables;
    const be_lattice *lattice = estimates->plan->lattice;
    be_modes *modes = &estimates->modes;
    estimates->means = calloc((size_t)tables->count, sizeof(double));
    estimates->errors = calloc((size_t)tables->count, sizeof(double));
    estimates->jackknife_errors = calloc((size_t)tables->count, sizeof(double));
    const int64_t bins = estimates->bin_count;
    estimates->kept = be_kept_values(tables, bins);
    estimates->bin_sizes = calloc((size_t)(2 * bins * (1 + estimates->kept)), sizeof(double));
    if (!estimates->bin_sizes)
        return false;
    estimates->bin_weights = estimates->bin_sizes + bins;
    estimates->bin_values = estimates->bin_weights + bins;
    estimates->left_out_values = estimates->bin_values + bins * estimates->kept;
    modes->bonds =
        calloc((size_t)(lattice->bond_count * lattice->bond_count) + 1, sizeof *modes->bonds);
    bool has_all =
        estimates->means && estimates->errors && estimates->jackknife_errors && modes->bonds;
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++) {
        modes->orbitals[function] =
            calloc((size_t)(tables->eigenvalues[function].rows * lattice->orbitals) + 1,
                   sizeof **modes->orbitals);
        has_all = has_all && modes->orbitals[function];
    }
    return has_all;
}

be_status be_estimates_create(const be_measurement_plan *plan, const be_samples *samples,
                              be_estimates **estimates, be_error *error)
{
    const int64_t length = be_row_length(plan);
    *estimates = NULL;
    int filled = 0;
    for (int bin = 0; bin < samples->bin_count; bin++)
        filled += samples->bin_sizes[bin] > 0;
    if (filled < 2)
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "errors need two bins with measurements, and there are %d", filled);

    be_estimates *made = calloc(1, sizeof *made);
    double *work = NULL;
    if (made) {
        made->plan = plan;
        made->mu_shift = samples->mu_shift;
        made->measurements = samples->measurements;
        made->bin_count = filled;
        made->bins_are_walkers = samples->bins_are_walkers;
        be_tables_arrange(plan, &made->tables);
        work = calloc((size_t)(2 * length + made->tables.count), sizeof *work);
    }
    const be_status status =
        work && allocate_results(made)
            ? jackknife(made, samples, work, work + length, work + 2 * length, error)
            : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the estimates");
    if (status == BE_OK)
        be_find_warnings(made, samples, work);
    free(work);
    if (status != BE_OK) {
        be_estimates_destroy(made);
        return status;
    }
    be_allow_for_sectors(made, &samples->mixing);
    *estimates = made;
    return BE_OK;
}

void be_estimates_destroy(be_estimates *estimates)
{
    if (!estimates)
        return;
    free(estimates->means);
    free(estimates->errors);
    free(estimates->jackknife_errors);
    free(estimates->bin_sizes);
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
        free(estimates->modes.orbitals[function]);
    free(estimates->modes.bonds);
    free(estimates);
}

const be_notes *be_estimates_warnings(const be_estimates *estimates)
{
    return &estimates->warnings;
}
