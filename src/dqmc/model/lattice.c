#include "dqmc/model/lattice.h"

#include "dqmc/model/supercell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void be_lattice_free(be_lattice *lattice)
{
    free(lattice->orbital_labels);
    free(lattice->positions);
    free(lattice->phases);
    free(lattice->classes);
    free(lattice->first_pairs);
    free(lattice->shortest_ways);
    free(lattice->links);
    free(lattice->bond_kinds);
    free(lattice->bonds);
    free(lattice->wave_labels);
    free(lattice->wave_weights);
    for (int grid = 0; grid < BE_GRIDS; grid++) {
        free(lattice->grids[grid].first);
        free(lattice->grids[grid].points);
    }
    be_supercell_destroy(lattice->supercell);
    *lattice = (be_lattice){0};
}

int be_lattice_relative(const be_lattice *lattice, int i, int j, int *sign)
{
    const int orbitals = lattice->orbitals;
    const be_steps *cells = lattice->supercell->cells;
    const be_steps between = be_steps_add(cells[j / orbitals], -1, cells[i / orbitals]);
    return j % orbitals + orbitals * be_supercell_find(lattice->supercell, between, sign);
}

be_pair be_lattice_pair(const be_lattice *lattice, int i, int j)
{
    int sign = 1;
    const int end = be_lattice_relative(lattice, i, j, &sign);
    be_pair pair = lattice->first_pairs[end + lattice->sites * (i % lattice->orbitals)];
    pair.sign = (int8_t)(pair.sign * sign);
    return pair;
}

static void add_multiple(double *restrict sums, double weight, const double *restrict values,
                         int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] += weight * values[i];
}

void be_lattice_transform(const be_lattice *lattice, be_grid_kind grid, int k_class, int a, int b,
                          const double *values, const double *odd_values, int64_t count,
                          double *real, double *imaginary)
{
    const double *k = lattice->grids[grid].points[lattice->grids[grid].first[k_class]];
    memset(real, 0, (size_t)count * sizeof *real);
    if (imaginary)
        memset(imaginary, 0, (size_t)count * sizeof *imaginary);
    /* By translation, every R gives the same sum over R'. */
    for (int site = b; site < lattice->sites; site += lattice->orbitals) {
        const be_pair pair = lattice->first_pairs[site + lattice->sites * a];
        const double sign = grid == BE_GRID_GREEN && !odd_values ? pair.sign : 1;
        double angle = 0;
        for (int i = 0; i < 3; i++)
            angle += (k[i] - (odd_values ? lattice->k_shifts[BE_SPIN_UP][i] : 0)) *
                     (lattice->positions[b][i] - lattice->positions[site][i]);
        add_multiple(real, sign * cos(angle), values + count * pair.index, count);
        if (imaginary)
            add_multiple(imaginary, sign * sin(angle), values + count * pair.index, count);
        if (odd_values)
            add_multiple(real, -pair.sign * sin(angle), odd_values + count * pair.index, count);
        if (odd_values && imaginary)
            add_multiple(imaginary, pair.sign * cos(angle), odd_values + count * pair.index, count);
    }
}
