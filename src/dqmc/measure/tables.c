#include "dqmc/measure/tables.h"

#define NAME_OBSERVABLE(constant, name, label, words) {name, label, words},
const be_observable_names be_observables[BE_OBSERVABLE_COUNT] = {BE_OBSERVABLES(NAME_OBSERVABLE)};

static int columns_of(const be_measurement_plan *plan, be_timing timing)
{
    if ((timing != BE_EQUAL_TIME && !plan->at_unequal_times) ||
        (timing == BE_INTEGRATED && plan->model->projection > 0))
        return 0;
    return timing == BE_LAGGED ? be_window(plan->model) + 1 : 1;
}

static int function_columns(const be_measurement_plan *plan, be_timing timing, be_function function)
{
    if (function == BE_FUNCTION_HOLE && (timing != BE_LAGGED || plan->model->projection == 0))
        return 0;
    const bool has_susceptibility = function == BE_FUNCTION_XX || function == BE_FUNCTION_ZZ ||
                                    function == BE_FUNCTION_PAIR || function == BE_FUNCTION_CHARGE;
    const bool has_lags = be_grid_of(function) == BE_GRID_GREEN || function == BE_FUNCTION_DENSITY;
    return timing == BE_EQUAL_TIME || has_susceptibility || (timing == BE_LAGGED && has_lags)
               ? columns_of(plan, timing)
               : 0;
}

static be_table reserve(be_tables *tables, int64_t rows, int columns)
{
    const be_table table = {tables->count, columns > 0 ? rows : 0, columns, columns};
    tables->count += rows * columns;
    return table;
}

static be_table part_of(be_table group, int first_column, int columns)
{
    return (be_table){group.first + first_column, columns > 0 ? group.rows : 0, group.row_step,
                      columns};
}

static void arrange_grid(const be_measurement_plan *plan, be_grid_kind grid, be_tables *tables)
{
    const be_lattice *lattice = plan->lattice;
    const int64_t k_classes = lattice->grids[grid].classes;
    int width = 0;
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
        for (be_timing timing = 0; timing < BE_TIMINGS && be_grid_of(function) == grid; timing++)
            width += function_columns(plan, timing, function);
    tables->class_groups[grid] = reserve(tables, lattice->class_count, width);
    tables->k_groups[grid] = reserve(tables, k_classes * be_orbital_pairs(lattice), width);
    const bool has_odd_parts = grid == BE_GRID_GREEN && plan->passes > 1;
    if (has_odd_parts)
        tables->odd_group = reserve(tables, lattice->class_count, width);

    int column = 0;
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++) {
        if (be_grid_of(function) != grid)
            continue;
        for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
            const int columns = function_columns(plan, timing, function);
            tables->by_class[timing][function] =
                part_of(tables->class_groups[grid], column, columns);
            tables->by_k[timing][function] = part_of(tables->k_groups[grid], column, columns);
            if (has_odd_parts)
                tables->odd_by_class[timing][function] =
                    part_of(tables->odd_group, column, columns);
            column += columns;
        }
        tables->eigenvalues[function] =
            reserve(tables, k_classes * lattice->orbitals,
                    lattice->orbitals > 1 && function != BE_FUNCTION_HOLE);
    }
}

static bool has_observable(const be_measurement_plan *plan, be_observable which)
{
    const bool has_phases = plan->lattice->phases != NULL;
    const bool is_thermal = plan->model->projection == 0;
    const bool has_integrals = is_thermal && plan->at_unequal_times;
    switch (which) {
    case BE_OBSERVED_COMPRESSIBILITY:
        return is_thermal;
    case BE_OBSERVED_XX_STAGGERED:
    case BE_OBSERVED_XX_RMS:
    case BE_OBSERVED_ZZ_STAGGERED:
    case BE_OBSERVED_ZZ_RMS:
    case BE_OBSERVED_STAGGERED:
        return has_phases;
    case BE_OBSERVED_XX_NEIGHBOURS:
    case BE_OBSERVED_ZZ_NEIGHBOURS:
        return plan->lattice->link_count > 0;
    case BE_OBSERVED_GREEN_HALF_BETA:
        return has_integrals && plan->model->slices % 2 == 0;
    case BE_OBSERVED_CHI_STAGGERED:
        return has_integrals && has_phases;
    case BE_OBSERVED_CHI_UNIFORM:
    case BE_OBSERVED_CHI_PAIR:
        return has_integrals;
    default:
        return true;
    }
}

void be_tables_arrange(const be_measurement_plan *plan, be_tables *tables)
{
    const be_lattice *lattice = plan->lattice;
    *tables = (be_tables){.count = BE_OBSERVABLE_COUNT};
    for (be_observable which = 0; which < BE_OBSERVABLE_COUNT; which++)
        tables->has[which] = has_observable(plan, which);
    for (be_grid_kind grid = 0; grid < BE_GRIDS; grid++)
        arrange_grid(plan, grid, tables);
    for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
        const bool is_diagonalised = timing == BE_EQUAL_TIME && lattice->wave_count == 0;
        const int columns = columns_of(plan, timing);
        tables->waves[timing] =
            reserve(tables, is_diagonalised ? lattice->bond_count : lattice->wave_count, columns);
        tables->currents[timing] =
            reserve(tables, timing == BE_EQUAL_TIME ? 0 : plan->current_count, columns);
    }
}

be_label be_wave_label(const be_lattice *lattice, int wave)
{
    if (lattice->wave_count > 0)
        return lattice->wave_labels[wave];
    be_label label;
    snprintf(label.text, sizeof label.text, "mode %d", wave + 1);
    return label;
}
