/* From a row of sums to the functions of a pair of sites, the waves and the currents. */
#include "dqmc/measure/tables.h"

/* Each of these is linear in the sums, but for the charge. */
static void combine(const double *sums, const double *reversed, double scale, double densities,
                    double *functions)
{
    const double up = scale * sums[BE_PAIR_GREEN_UP];
    const double down = scale * sums[BE_PAIR_GREEN_DOWN];
    const double same = scale * sums[BE_PAIR_SAME];
    const double opposite = scale * sums[BE_PAIR_OPPOSITE];
    const double xx = scale * sums[BE_PAIR_XX];
    functions[BE_FUNCTION_GREEN] = (up + down) / 2;
    functions[BE_FUNCTION_GREEN_UP] = up;
    functions[BE_FUNCTION_GREEN_DOWN] = down;
    functions[BE_FUNCTION_SAME] = same / 2;
    functions[BE_FUNCTION_OPPOSITE] = opposite / 2;
    functions[BE_FUNCTION_XX] = xx;
    functions[BE_FUNCTION_ZZ] = same - opposite;
    functions[BE_FUNCTION_SPIN] = (same - opposite + 2 * xx) / 3;
    functions[BE_FUNCTION_PAIR] = scale * sums[BE_PAIR_PAIR];
    functions[BE_FUNCTION_DENSITY] = same + opposite;
    functions[BE_FUNCTION_CHARGE] = same + opposite - densities;
    functions[BE_FUNCTION_HOLE] =
        scale * (reversed[BE_PAIR_GREEN_UP] + reversed[BE_PAIR_GREEN_DOWN]) / 2;
}

static double density_of(const be_lattice *lattice, const double *sums, double sign, int orbital)
{
    const int64_t index = be_class_on_site(lattice, orbital);
    return sums[BE_PAIR_SUMS * index + BE_PAIR_SAME] / (sign * lattice->classes[index].size);
}

/* The sums of one slice. */
typedef struct {
    const double *sums;
    const double *reversed; /* for the other order of the times */
    double share;           /* of the measurements that went into them */
} slice_sums;

static void fill_column(const be_lattice *lattice, const be_table *tables, int column,
                        slice_sums slice, const double *row, double *values)
{
    const double *origin = row + BE_SCALAR_SUMS;
    const double sign = row[BE_SUM_SIGN];
    for (int64_t index = 0; index < lattice->class_count; index++) {
        const be_pair_class *kind = &lattice->classes[index];
        double functions[BE_FUNCTION_COUNT];
        combine(slice.sums + BE_PAIR_SUMS * index, slice.reversed + BE_PAIR_SUMS * index,
                1 / (slice.share * sign * kind->size),
                density_of(lattice, origin, sign, kind->from) *
                    density_of(lattice, origin, sign, kind->to),
                functions);
        for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
            if (tables[function].rows > 0)
                values[be_spot(tables[function], index, column)] = functions[function];
    }
}

static void fill_passes(const be_measurement_plan *plan, const be_tables *tables, be_timing timing,
                        int column, slice_sums slice, const double *row, double *values)
{
    fill_column(plan->lattice, tables->by_class[timing], column, slice, row, values);
    if (plan->passes == 1)
        return;
    slice.sums += be_class_sums(plan);
    slice.reversed += be_class_sums(plan);
    fill_column(plan->lattice, tables->odd_by_class[timing], column, slice, row, values);
}

/* A current's correlation is the same at tau and at beta - tau, and was measured below beta. */
static double current_at(const be_measurement_plan *plan, const double *row,
                         const be_current *current, int slice)
{
    const int slices = plan->model->slices;
    const int mirror = plan->model->projection > 0 ? slice : (slices - slice) % slices;
    const double *terms =
        row + be_lagged_sums(plan) + plan->lattice->wave_count + current->first_term;
    double sum = 0;
    for (int part = 0; part < current->term_count; part++)
        sum += terms[be_slice_start(plan, slice % slices) + part] +
               terms[be_slice_start(plan, mirror) + part];
    return sum / 2;
}

static void fill_lagged(const be_measurement_plan *plan, const be_tables *tables, const double *row,
                        double *values)
{
    const double sign = row[BE_SUM_SIGN];
    for (int slice = 0; slice <= be_window(plan->model); slice++) {
        const double *sums = row + be_slice_start(plan, slice);
        const slice_sums both = {sums,
                                 row + be_slice_start(plan, be_slices_in_row(plan) - 1 - slice),
                                 plan->model->projection > 0 && slice > 0 ? 0.5 : 1};
        fill_passes(plan, tables, BE_LAGGED, slice, both, row, values);
        for (int wave = 0; wave < plan->lattice->wave_count; wave++)
            values[be_spot(tables->waves[BE_LAGGED], wave, slice)] =
                sums[be_lagged_sums(plan) + wave] / sign;
        for (int k = 0; k < plan->current_count; k++)
            values[be_spot(tables->currents[BE_LAGGED], k, slice)] =
                current_at(plan, row, &plan->currents[k], slice) / sign;
    }
}

/* The trapezoidal rule is the one that makes a susceptibility the response of the model with its
 * Trotter step. */
static void integrate(be_table integral, be_table lagged, double dtau, double *values)
{
    for (int64_t row = 0; row < integral.rows; row++) {
        const double *function = values + be_spot(lagged, row, 0);
        double sum = (function[0] + function[lagged.columns - 1]) / 2;
        for (int slice = 1; slice < lagged.columns - 1; slice++)
            sum += function[slice];
        values[be_spot(integral, row, 0)] = dtau * sum;
    }
}

void be_symmetrise(const be_measurement_plan *plan, const be_samples *samples, double *row)
{
    if (samples->takes_zz_for_xx)
        row[BE_SUM_XX_STAGGERED] = row[BE_SUM_ZZ_STAGGERED];
    for (int slice = -1; slice < be_slices_in_row(plan); slice++) {
        double *sums = row + (slice < 0 ? BE_SCALAR_SUMS : be_slice_start(plan, slice));
        for (const double *end = sums + be_lagged_sums(plan); sums < end; sums += BE_PAIR_SUMS) {
            if (samples->mixing.averages_spins)
                sums[BE_PAIR_GREEN_UP] = sums[BE_PAIR_GREEN_DOWN] =
                    (sums[BE_PAIR_GREEN_UP] + sums[BE_PAIR_GREEN_DOWN]) / 2;
            if (samples->takes_zz_for_xx)
                sums[BE_PAIR_XX] = sums[BE_PAIR_SAME] - sums[BE_PAIR_OPPOSITE];
        }
    }
}

be_status be_derive(const be_measurement_plan *plan, const be_tables *tables, const double *row,
                    double mu_shift, double *values, const be_modes *modes, be_error *error)
{
    const double dtau = plan->model->dtau;
    const double *sums = row + BE_SCALAR_SUMS;
    fill_passes(plan, tables, BE_EQUAL_TIME, 0, (slice_sums){sums, sums, 1}, row, values);
    for (int wave = 0; wave < plan->lattice->wave_count; wave++)
        values[be_spot(tables->waves[BE_EQUAL_TIME], wave, 0)] =
            sums[be_equal_sums(plan) + wave] / row[BE_SUM_SIGN];
    if (plan->at_unequal_times)
        fill_lagged(plan, tables, row, values);
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
        integrate(tables->by_class[BE_INTEGRATED][function], tables->by_class[BE_LAGGED][function],
                  dtau, values);
    integrate(tables->waves[BE_INTEGRATED], tables->waves[BE_LAGGED], dtau, values);
    integrate(tables->currents[BE_INTEGRATED], tables->currents[BE_LAGGED], dtau, values);
    be_derive_observables(plan, tables, row, mu_shift, values);
    return be_derive_transforms(plan, tables, row, values, modes, error);
}
