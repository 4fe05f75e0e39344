/* Fourier transforms, and the eigenvalues of matrices over orbitals or bonds. */
#include "backend/cpu/kernels/kernels.h"
#include "base/numbers.h"
#include "dqmc/measure/tables.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double complex *matrix;
    be_status *status;
    be_error *error;
    double *imaginary; /* of one class of k in a group */
} workspace;

/* Of the upper triangle, rising. Each vector's largest element is made real and positive. */
static void diagonalise(const workspace *space, int n, double *eigenvalues, double complex *vectors)
{
    int32_t info = 0;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++)
            info |= !isfinite(cabs(space->matrix[i + n * j]));
    const be_call call = {BE_HEEVD,
                          BE_COMPLEX_DOUBLE,
                          .jobz = vectors ? 'V' : 'N',
                          .uplo = 'U',
                          .n = n,
                          .batch = 1,
                          .a = be_packed(space->matrix, n, n),
                          .w = be_packed(eigenvalues, n, 1),
                          .info = be_packed(&info, 1, 1)};
    if (info == 0 && *space->status == BE_OK)
        *space->status = be_cpu_run(&call, space->error);
    for (int64_t j = 0; j < n; j++) {
        const double complex *column = space->matrix + n * j;
        if (info != 0)
            eigenvalues[j] = NAN;
        if (!vectors)
            continue;
        double complex largest = 0;
        for (int i = 0; i < n && info == 0; i++)
            largest = cabs(column[i]) > 1.000001 * cabs(largest) ? column[i] : largest;
        for (int64_t i = 0; i < n; i++)
            vectors[i + n * j] = info == 0 ? column[i] * cabs(largest) / largest : NAN;
    }
}

static void transform_at(const be_lattice *lattice, const be_tables *tables, be_grid_kind grid,
                         int k, const workspace *space, double *values)
{
    const be_table group = tables->k_groups[grid];
    int64_t pair = 0;
    for (int a = 0; a < lattice->orbitals; a++)
        for (int b = a; b < lattice->orbitals; b++, pair++)
            be_lattice_transform(
                lattice, grid, k, a, b, values + tables->class_groups[grid].first,
                grid == BE_GRID_GREEN && tables->odd_group.rows > 0
                    ? values + tables->odd_group.first
                    : NULL,
                group.columns, values + be_spot(group, k * be_orbital_pairs(lattice) + pair, 0),
                lattice->orbitals > 1 ? space->imaginary + pair * group.columns : NULL);
}

static void diagonalise_at(const be_lattice *lattice, const be_tables *tables, be_function function,
                           int64_t k, const workspace *space, double *values, const be_modes *modes)
{
    const be_table group = tables->k_groups[be_grid_of(function)];
    const be_table table = tables->by_k[BE_EQUAL_TIME][function];
    const int n = lattice->orbitals;
    int64_t pair = 0;
    for (int64_t a = 0; a < n; a++)
        for (int64_t b = a; b < n; b++, pair++)
            space->matrix[a + n * b] =
                values[be_spot(table, k * be_orbital_pairs(lattice) + pair, 0)] +
                I * space->imaginary[pair * group.columns + table.first - group.first];
    diagonalise(space, n, values + be_spot(tables->eigenvalues[function], k * n, 0),
                modes ? modes->orbitals[function] + k * n * n : NULL);
}

/* Negated, so that the strongest mode comes first. */
static void diagonalise_bonds(const be_measurement_plan *plan, const be_tables *tables,
                              const double *row, const workspace *space, double *values,
                              const be_modes *modes)
{
    const double *terms = row + BE_SCALAR_SUMS + be_equal_sums(plan);
    const int n = plan->lattice->bond_count;
    double *eigenvalues = values + tables->waves[BE_EQUAL_TIME].first;
    for (int64_t b = 0; b < n; b++)
        for (int64_t a = 0; a <= b; a++)
            space->matrix[a + n * b] =
                -(terms[a + n * b] + terms[b + n * a]) / (2 * row[BE_SUM_SIGN]);
    diagonalise(space, n, eigenvalues, modes ? modes->bonds : NULL);
    for (int k = 0; k < n; k++)
        eigenvalues[k] = -eigenvalues[k];
}

static void transform_all(const be_measurement_plan *plan, const be_tables *tables,
                          const workspace *space, double *values, const be_modes *modes)
{
    const be_lattice *lattice = plan->lattice;
    for (be_grid_kind grid = 0; grid < BE_GRIDS; grid++)
        for (int k = 0; k < lattice->grids[grid].classes; k++) {
            transform_at(lattice, tables, grid, k, space, values);
            for (be_function function = 0; function < BE_FUNCTION_COUNT; function++)
                if (be_grid_of(function) == grid && tables->eigenvalues[function].rows > 0)
                    diagonalise_at(lattice, tables, function, k, space, values, modes);
        }
}

be_status be_derive_transforms(const be_measurement_plan *plan, const be_tables *tables,
                               const double *row, double *values, const be_modes *modes,
                               be_error *error)
{
    const be_lattice *lattice = plan->lattice;
    const int bonds = lattice->wave_count == 0 ? lattice->bond_count : 0;
    const size_t n = (size_t)be_max(lattice->orbitals, be_max(bonds, 1));
    be_status status = BE_OK;
    workspace space = {.status = &status, .error = error};
    const int64_t width =
        be_max(tables->k_groups[BE_GRID_GREEN].columns, tables->k_groups[BE_GRID_PLAIN].columns);
    space.matrix = malloc(n * n * sizeof *space.matrix);
    space.imaginary = malloc((size_t)(be_orbital_pairs(lattice) * width) * sizeof(double));
    const bool has_room = space.matrix && space.imaginary;
    if (has_room)
        transform_all(plan, tables, &space, values, modes);
    if (has_room && bonds > 0)
        diagonalise_bonds(plan, tables, row, &space, values, modes);
    free(space.matrix);
    free(space.imaginary);
    return has_room ? status : BE_FAIL(error, BE_ERROR_MEMORY, "out of memory for the transforms");
}
