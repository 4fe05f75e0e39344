/* The estimates as JSON. Jansson's setters take over their argument, and fail on a NULL one. */
#include "base/json.h"

#include "dqmc/measure/tables.h"

#include <complex.h>
#include <math.h>

static const char *const function_names[BE_FUNCTION_COUNT] = {
    "green",   "green_up",     "green_down", "density_same", "density_opposite", "spin_xx",
    "spin_zz", "spin_average", "pair",       "density",      "charge",           "green_hole"};

static const struct {
    const char *by_class, *by_k, *waves, *currents, *odd_by_class;
} group_names[BE_TIMINGS] = {
    {"correlations", "transforms", "waves", NULL, "imaginary_correlations"},
    {"tau_correlations", "tau_transforms", "tau_waves", "tau_currents",
     "tau_imaginary_correlations"},
    {"susceptibilities", "susceptibility_transforms", "wave_susceptibilities",
     "current_susceptibilities", NULL}};

/* Each gives NULL, and frees all, if it or an earlier step ran out of memory. */
static json_t *appended(json_t *array, json_t *element)
{
    if (json_array_append_new(array, element) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *numbers(const double *values, int64_t count)
{
    json_t *array = json_array();
    for (int64_t k = 0; k < count; k++)
        array = appended(array, number(values[k]));
    return array;
}

static json_t *rows_of(const double *values, be_table table, int64_t first, int64_t count)
{
    json_t *array = json_array();
    for (int64_t row = first; row < first + count; row++) {
        const double *start = values + be_spot(table, row, 0);
        array = appended(array, table.columns > 1 ? numbers(start, table.columns) : number(*start));
    }
    return array;
}

/* With `group` rows to each inner array, if that is not 0. */
static json_t *array_of(const double *values, be_table table, int64_t group)
{
    if (group == 0)
        return rows_of(values, table, 0, table.rows);
    json_t *array = json_array();
    for (int64_t first = 0; first < table.rows; first += group)
        array = appended(array, rows_of(values, table, first, group));
    return array;
}

static json_t *with_table(json_t *object, const be_estimates *estimates, be_table table,
                          int64_t group)
{
    object = with(object, "mean", array_of(estimates->means, table, group));
    return with(object, "error", array_of(estimates->errors, table, group));
}

static json_t *with_functions(json_t *root, const char *key, const be_estimates *estimates,
                              const be_table *tables, int64_t group)
{
    json_t *object = json_object();
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
        if (tables[function].rows > 0)
            object = with(object, function_names[function],
                          with_table(json_object(), estimates, tables[function], group));
    if (object && json_object_size(object) == 0) {
        json_decref(object);
        return root;
    }
    return with(root, key, object);
}

static json_t *observables(const be_estimates *estimates, const double *means, const double *errors)
{
    json_t *object = json_object();
    for (be_observable which = 0; which < BE_OBSERVABLE_COUNT; which++)
        if (estimates->tables.has[which])
            object = with(
                object, be_observables[which].name,
                json_pack("{so so}", "mean", number(means[which]), "error", number(errors[which])));
    return object;
}

static json_t *classes(const be_lattice *lattice)
{
    json_t *orbitals = json_array();
    json_t *offsets = json_array();
    json_t *distances = json_array();
    json_t *sizes = json_array();
    for (int index = 0; index < lattice->class_count; index++) {
        const be_pair_class *kind = &lattice->classes[index];
        orbitals = appended(orbitals, json_pack("[ii]", kind->from, kind->to));
        offsets = appended(offsets, numbers(kind->offset, 3));
        distances = appended(distances, number(kind->distance));
        sizes = appended(sizes, json_integer(kind->size));
    }
    return json_pack("{so so so so}", "orbitals", orbitals, "offset", offsets, "distance",
                     distances, "pairs", sizes);
}

static json_t *k_vectors(const be_k_grid *grid, const double shift[3])
{
    json_t *vectors = json_array();
    for (int k = 0; k < grid->classes; k++) {
        const double *point = grid->points[grid->first[k]];
        const double shifted[] = {point[0] + shift[0], point[1] + shift[1], point[2] + shift[2]};
        vectors = appended(vectors, numbers(shifted, 3));
    }
    return vectors;
}

static json_t *k_classes(const be_lattice *lattice, be_grid_kind kind)
{
    const be_k_grid *grid = &lattice->grids[kind];
    double shift[3] = {0};
    json_t *sizes = json_array();
    for (int k = 0; k < grid->classes; k++)
        sizes = appended(sizes, json_integer(grid->first[k + 1] - grid->first[k]));
    json_t *object = json_pack("{so so}", "k", k_vectors(grid, shift), "points", sizes);
    for (int d = 0; kind == BE_GRID_GREEN && d < 3; d++)
        shift[d] = lattice->k_shifts[BE_SPIN_DOWN][d] - lattice->k_shifts[BE_SPIN_UP][d];
    return shift[0] != 0 || shift[1] != 0 || shift[2] != 0
               ? with(object, "k_down", k_vectors(grid, shift))
               : object;
}

static json_t *orbital_pairs(const be_lattice *lattice)
{
    json_t *array = json_array();
    for (int a = 0; a < lattice->orbitals; a++)
        for (int b = a; b < lattice->orbitals; b++)
            array = appended(array, json_pack("[ii]", a, b));
    return array;
}

static json_t *waves(const be_estimates *estimates, be_table table)
{
    const be_lattice *lattice = estimates->plan->lattice;
    const int64_t bond_count = lattice->bond_count;
    json_t *labels = json_array();
    json_t *weights = json_array();
    json_t *bonds = json_array();
    for (int wave = 0; wave < table.rows; wave++) {
        json_t *row = json_array();
        for (int64_t at = bond_count * wave; at < bond_count * (wave + 1); at++)
            row =
                appended(row, number(lattice->wave_count > 0 ? lattice->wave_weights[at]
                                                             : creal(estimates->modes.bonds[at])));
        weights = appended(weights, row);
        labels = appended(labels, be_json_text(be_wave_label(lattice, wave).text));
    }
    for (int kind = 0; kind < bond_count; kind++)
        bonds = appended(bonds, json_integer(lattice->bond_kinds[kind].label));
    return with_table(json_pack("{so so so}", "labels", labels, "bonds", bonds, "weights", weights),
                      estimates, table, 0);
}

static json_t *currents(const be_estimates *estimates, be_table table)
{
    json_t *labels = json_array();
    json_t *vectors = json_array();
    for (int k = 0; k < table.rows; k++) {
        labels = appended(labels, json_string(estimates->plan->currents[k].label));
        vectors = appended(vectors, numbers(estimates->plan->currents[k].q, 3));
    }
    return with_table(json_pack("{so so}", "labels", labels, "q", vectors), estimates, table, 0);
}

static json_t *times(const be_hubbard *model)
{
    json_t *array = json_array();
    for (int slice = 0; slice <= be_window(model); slice++)
        array = appended(array, number(slice * model->dtau));
    return array;
}

json_t *be_estimates_json(const be_estimates *estimates)
{
    const be_tables *tables = &estimates->tables;
    const be_lattice *lattice = estimates->plan->lattice;
    json_t *warnings = json_array();
    for (int k = 0; k < estimates->warnings.count; k++)
        warnings = appended(warnings, json_string(estimates->warnings.lines[k].message));
    json_t *root = json_pack(
        "{so so so s{so so} so}", "observables",
        observables(estimates, estimates->means, estimates->errors), "warnings", warnings,
        "classes", classes(lattice), "k_classes", "green", k_classes(lattice, BE_GRID_GREEN),
        "plain", k_classes(lattice, BE_GRID_PLAIN), "orbital_pairs", orbital_pairs(lattice));
    root = with(root, "trotter_error", number(estimates->trotter_error));
    if (estimates->has_sector_means)
        root = with(root, "within_sector",
                    observables(estimates, estimates->sector_means, estimates->sector_errors));
    if (estimates->plan->at_unequal_times)
        root = with(root, "tau", times(estimates->plan->model));
    for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
        root = with_functions(root, group_names[timing].by_class, estimates,
                              tables->by_class[timing], 0);
        root = with_functions(root, group_names[timing].odd_by_class, estimates,
                              tables->odd_by_class[timing], 0);
        root = with_functions(root, group_names[timing].by_k, estimates, tables->by_k[timing],
                              be_orbital_pairs(lattice));
        if (tables->waves[timing].rows > 0)
            root = with(root, group_names[timing].waves, waves(estimates, tables->waves[timing]));
        if (tables->currents[timing].rows > 0)
            root = with(root, group_names[timing].currents,
                        currents(estimates, tables->currents[timing]));
    }
    return with_functions(root, "eigenvalues", estimates, tables->eigenvalues, lattice->orbitals);
}

static void visit_named(be_table_visitor *visit, void *context, const char *key, const char *name,
                        be_table table, int64_t group)
{
    if (table.rows == 0)
        return;
    char path[96];
    snprintf(path, sizeof path, "%s%s%s", key, name ? "/" : "", name ? name : "");
    visit(context, path, table, group);
}

void be_each_table(const be_estimates *estimates, be_table_visitor *visit, void *context)
{
    const be_tables *tables = &estimates->tables;
    const be_lattice *lattice = estimates->plan->lattice;
    /* A scalar has no step to another row. */
    for (be_observable which = 0; which < BE_OBSERVABLE_COUNT; which++)
        visit_named(visit, context, "observables", be_observables[which].name,
                    (be_table){which, tables->has[which], 0, 1}, 0);
    for (be_function function = 0; function < BE_FUNCTION_COUNT; function++) {
        const char *name = function_names[function];
        visit_named(visit, context, "eigenvalues", name, tables->eigenvalues[function],
                    lattice->orbitals);
        for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
            visit_named(visit, context, group_names[timing].by_class, name,
                        tables->by_class[timing][function], 0);
            visit_named(visit, context, group_names[timing].odd_by_class, name,
                        tables->odd_by_class[timing][function], 0);
            visit_named(visit, context, group_names[timing].by_k, name,
                        tables->by_k[timing][function], be_orbital_pairs(lattice));
        }
    }
    for (be_timing timing = 0; timing < BE_TIMINGS; timing++) {
        visit_named(visit, context, group_names[timing].waves, NULL, tables->waves[timing], 0);
        visit_named(visit, context, group_names[timing].currents, NULL, tables->currents[timing],
                    0);
    }
}
