/* What further analysis needs: each quantity by bin, and the covariance of G(k, tau). */
#include "dqmc/measure/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the bins of all quantities, and of one covariance: 128 MiB. */
static const double most_numbers = 0x1p24;

int64_t be_kept_values(const be_tables *tables, int64_t bins)
{
    return (double)tables->count * (double)bins <= most_numbers ? tables->count
                                                                : BE_OBSERVABLE_COUNT;
}

static double covariance_numbers(be_table table)
{
    const double count = (double)table.rows * table.columns * table.columns;
    return count <= most_numbers ? count : 0;
}

double be_kept_bins_bytes(const be_measurement_plan *plan, int64_t bins)
{
    be_tables tables;
    be_tables_arrange(plan, &tables);
    return sizeof(double) * (2 * (double)(bins * be_kept_values(&tables, bins)) +
                             2 * covariance_numbers(tables.by_k[BE_LAGGED][BE_FUNCTION_GREEN]));
}

typedef struct {
    const be_estimates *estimates;
    void (*see)(void *context, const be_array *array);
    void *context;
    bool has_failed;
} audience;

/* One table, and the room for its arrays. */
typedef struct {
    const audience *to;
    const char *path;
    be_table table;
    int64_t group;
    double *values;
} subject;

/* The table's own axes come after that of the bins, if there are any, and before that of a second
 * time. */
static void show(const subject *what, const char *kind, int64_t bins, bool has_second_time)
{
    const be_table table = what->table;
    char path[128];
    snprintf(path, sizeof path, "%s/%s", kind, what->path);
    be_array array = {.path = path, .values = what->values};
    if (bins > 0)
        array.extents[array.axes++] = bins;
    if (table.row_step > 0)
        array.extents[array.axes++] = what->group > 0 ? table.rows / what->group : table.rows;
    if (what->group > 0)
        array.extents[array.axes++] = what->group;
    if (table.columns > 1)
        array.extents[array.axes++] = table.columns;
    if (has_second_time)
        array.extents[array.axes++] = table.columns;
    what->to->see(what->to->context, &array);
}

static int64_t place_of(be_table table, int64_t element)
{
    return be_spot(table, element / table.columns, (int)(element % table.columns));
}

/* What is withheld has no bins either. */
static void show_by_bin(const subject *what, const char *kind, const double *values)
{
    const be_estimates *estimates = what->to->estimates;
    const int64_t size = what->table.rows * what->table.columns;
    for (int64_t i = 0; i < size * estimates->bin_count; i++) {
        const int64_t place = place_of(what->table, i % size);
        what->values[i] = isnan(estimates->means[place])
                              ? (double)NAN
                              : values[i / size * estimates->kept + place];
    }
    show(what, kind, estimates->bin_count, false);
}

static double squared_allowance(const be_estimates *estimates, int64_t place)
{
    return pow(estimates->errors[place], 2) - pow(estimates->jackknife_errors[place], 2);
}

static void show_allowance(const subject *what)
{
    bool has_any = false;
    for (int64_t i = 0; i < what->table.rows * what->table.columns; i++) {
        what->values[i] =
            sqrt(fmax(squared_allowance(what->to->estimates, place_of(what->table, i)), 0));
        has_any |= what->values[i] > 0;
    }
    if (has_any)
        show(what, "allowances", 0, false);
}

static void show_covariance(const subject *what)
{
    const be_estimates *estimates = what->to->estimates;
    const int64_t times = what->table.columns;
    for (int64_t i = 0; i < what->table.rows * times; i++) {
        const int64_t place = place_of(what->table, i);
        const int64_t first = place - i % times;
        double *row = what->values + i * times;
        memset(row, 0, (size_t)times * sizeof *row);
        row[i % times] = squared_allowance(estimates, place);
        for (int bin = 0; bin < estimates->bin_count; bin++) {
            const double *values = estimates->left_out_values + bin * estimates->kept;
            const double weight = be_jackknife_weight(estimates, estimates->bin_sizes[bin]) *
                                  (values[place] - estimates->means[place]);
            for (int64_t j = 0; j < times; j++)
                row[j] += weight * (values[first + j] - estimates->means[first + j]);
        }
    }
    show(what, "covariances", 0, true);
}

static void show_table(void *context, const char *path, be_table table, int64_t group)
{
    audience *to = context;
    const be_estimates *estimates = to->estimates;
    const be_table *lagged = estimates->tables.by_k[BE_LAGGED];
    if (table.first >= estimates->kept)
        return;
    const bool is_green =
        group > 0 && table.columns > 1 &&
        (table.first == lagged[BE_FUNCTION_GREEN].first ||
         (table.first == lagged[BE_FUNCTION_HOLE].first && lagged[BE_FUNCTION_HOLE].rows > 0));
    const double covariances = is_green ? covariance_numbers(table) : 0;
    const double count =
        fmax(covariances, (double)(table.rows * table.columns * estimates->bin_count));
    const subject what = {to, path, table, group, malloc((size_t)count * sizeof(double))};
    to->has_failed |= !what.values;
    if (!what.values)
        return;
    show_by_bin(&what, "bins", estimates->bin_values);
    show_by_bin(&what, "jackknife", estimates->left_out_values);
    show_allowance(&what);
    if (covariances > 0)
        show_covariance(&what);
    free(what.values);
}

bool be_estimates_show_bins(const be_estimates *estimates,
                            void (*see)(void *context, const be_array *array), void *context)
{
    audience to = {estimates, see, context, false};
    see(context, &(be_array){"bins/sizes", estimates->bin_sizes, 1, {estimates->bin_count}});
    see(context, &(be_array){"bins/weights", estimates->bin_weights, 1, {estimates->bin_count}});
    be_each_table(estimates, show_table, &to);
    return !to.has_failed;
}
