/* The phases that twists and a flux give the hopping. */
#include "dqmc/model/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* With u and v along the supercell's first two vectors, A = 2 pi flux u dv. That is periodic in v,
 * and a step of 1 in u is undone by the gauge transformation exp(-2 pi i flux v). */
double be_flux_angle(const be_lattice *lattice, int i, int j, const double offset[3])
{
    const double(*duals)[3] = lattice->super_duals;
    const double u = dot(lattice->positions[i], duals[0]), du = dot(offset, duals[0]);
    const double v = dot(lattice->positions[i], duals[1]), dv = dot(offset, duals[1]);
    const double windings = round(u + du - dot(lattice->positions[j], duals[0]));
    return 2 * M_PI * lattice->gauge.flux * ((u + du / 2) * dv - windings * (v + dv));
}

double be_shortest_flux_angle(const be_lattice *lattice, int i, int j)
{
    if (!lattice->shortest_ways)
        return 0;
    const int pair =
        be_lattice_relative(lattice, i, j, NULL) + lattice->sites * (i % lattice->orbitals);
    return be_flux_angle(lattice, i, j, lattice->shortest_ways[pair]);
}

static bool find_shortest_ways(const be_frame *supercell, be_lattice *lattice)
{
    const int count = lattice->orbitals * lattice->sites;
    const be_frame boundaries = be_frame_reduced(supercell);
    lattice->shortest_ways = calloc((size_t)count, sizeof *lattice->shortest_ways);
    for (int pair = 0; lattice->shortest_ways && pair < count; pair++) {
        be_vector way;
        for (int d = 0; d < 3; d++)
            way.at[d] = lattice->positions[pair % lattice->sites][d] -
                        lattice->positions[pair / lattice->sites][d];
        way = be_frame_shortest(&boundaries, way);
        memcpy(lattice->shortest_ways[pair], way.at, sizeof way.at);
    }
    return lattice->shortest_ways;
}

bool be_build_gauge(const be_geometry *geometry, be_lattice *lattice)
{
    const be_gauge_field *gauge = &geometry->gauge;
    if (!gauge->is_present)
        return true;
    const be_frame supercell = be_frame_of(&geometry->frame, &geometry->super);
    lattice->gauge = *gauge;
    for (int i = 0; i < lattice->dimensions; i++)
        for (int d = 0; d < 3; d++) {
            lattice->super_duals[i][d] = supercell.duals[i].at[d];
            for (int spin = 0; spin < BE_SPINS; spin++)
                lattice->k_shifts[spin][d] +=
                    M_PI * gauge->twists[spin][i] * supercell.duals[i].at[d];
        }
    for (int i = 0; i < lattice->link_count; i++) {
        be_link *link = &lattice->links[i];
        const be_vector between_cells =
            be_frame_vector(&geometry->frame, geometry->hops[i / lattice->cells].reach.steps);
        for (int spin = 0; spin < BE_SPINS; spin++)
            link->angle[spin] = dot(lattice->k_shifts[spin], between_cells.at) +
                                be_flux_angle(lattice, link->from, link->to, link->offset);
    }
    return gauge->flux == 0 || find_shortest_ways(&supercell, lattice);
}

void be_shift_green_grid(be_lattice *lattice)
{
    for (int point = 0; lattice->gauge.is_present && point < lattice->cells; point++)
        for (int d = 0; d < 3; d++)
            lattice->grids[BE_GRID_GREEN].points[point][d] += lattice->k_shifts[BE_SPIN_UP][d];
}
