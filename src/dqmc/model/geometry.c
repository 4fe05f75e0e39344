#include "base/memory.h"
#include "base/words.h"
#include "dqmc/model/parts.h"
#include "dqmc/model/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void be_geometry_free(be_geometry *geometry)
{
    free(geometry->orbitals);
    free(geometry->hops);
    free(geometry->wave_weights);
    free(geometry->phases);
    be_supercell_destroy(geometry->phase_cell);
    *geometry = (be_geometry){0};
}

be_operation be_operation_make(int order, bool mirrored, be_vector centre, be_vector axis)
{
    const double cosine = cos(2 * M_PI / order), sine = sin(2 * M_PI / order);
    be_operation operation = {.centre = centre};
    for (int i = 0; i < 3; i++) {
        be_vector unit = {{0}};
        unit.at[i] = 1;
        be_vector row = be_vector_scale(cosine, unit);
        row = be_vector_add(row, sine, be_vector_cross(unit, axis));
        operation.matrix[i] = be_vector_add(row, ((mirrored ? -1 : 1) - cosine) * axis.at[i], axis);
    }
    return operation;
}

be_reach be_reach_back(be_reach reach)
{
    return (be_reach){reach.to, reach.from, be_steps_add((be_steps){{0}}, -1, reach.steps)};
}

be_vector be_reach_offset(const be_geometry *geometry, be_reach reach)
{
    const be_vector end = be_vector_add(geometry->orbitals[reach.to].position, 1,
                                        be_frame_vector(&geometry->frame, reach.steps));
    return be_vector_add(end, -1, geometry->orbitals[reach.from].position);
}

int be_reach_end(const be_lattice *lattice, be_reach reach, int cell, int *sign)
{
    const be_steps end = be_steps_add(lattice->supercell->cells[cell], 1, reach.steps);
    return reach.to + lattice->orbitals * be_supercell_find(lattice->supercell, end, sign);
}

static bool build_sites(const be_geometry *geometry, be_lattice *lattice)
{
    lattice->supercell = be_supercell_create(&geometry->super, geometry->antiperiodic);
    if (!lattice->supercell)
        return false;
    lattice->is_rectangle = !geometry->path;
    lattice->dimensions = geometry->frame.dimensions;
    lattice->cells = lattice->supercell->count;
    lattice->orbitals = geometry->orbital_count;
    lattice->sites = lattice->cells * lattice->orbitals;
    for (int i = 0; i < lattice->dimensions; i++) {
        lattice->antiperiodic[i] = geometry->antiperiodic[i];
        for (int j = 0; j < 3; j++) {
            lattice->primitive[i][j] = geometry->frame.axes[i].at[j];
            lattice->super[i][j] = (int)geometry->super.rows[i].at[j];
        }
    }
    lattice->orbital_labels = calloc((size_t)lattice->orbitals, sizeof *lattice->orbital_labels);
    lattice->positions = calloc((size_t)lattice->sites, sizeof *lattice->positions);
    if (geometry->phases)
        lattice->phases = calloc((size_t)lattice->sites, sizeof *lattice->phases);
    if (!lattice->orbital_labels || !lattice->positions || (geometry->phases && !lattice->phases))
        return false;
    for (int site = 0; site < lattice->sites; site++) {
        const int orbital = site % lattice->orbitals;
        const be_steps cell = lattice->supercell->cells[site / lattice->orbitals];
        const be_vector position = be_vector_add(geometry->orbitals[orbital].position, 1,
                                                 be_frame_vector(&geometry->frame, cell));
        memcpy(lattice->positions[site], position.at, sizeof position.at);
        lattice->orbital_labels[orbital] = geometry->orbitals[orbital].label;
        if (geometry->phases)
            lattice->phases[site] =
                geometry->phases[orbital + lattice->orbitals *
                                               be_supercell_find(geometry->phase_cell, cell, NULL)];
    }
    return true;
}

static bool build_links(const be_geometry *geometry, be_lattice *lattice)
{
    const size_t count = (size_t)geometry->hop_count * (size_t)lattice->cells;
    lattice->links = calloc(count + 1, sizeof *lattice->links);
    if (!lattice->links)
        return false;
    for (int row = 0; row < geometry->hop_count; row++) {
        const be_hop *hop = &geometry->hops[row];
        const be_vector offset = be_reach_offset(geometry, hop->reach);
        for (int cell = 0; cell < lattice->cells; cell++) {
            be_link *link = &lattice->links[lattice->link_count++];
            int sign = 1;
            link->from = hop->reach.from + lattice->orbitals * cell;
            link->to = be_reach_end(lattice, hop->reach, cell, &sign);
            for (int spin = 0; spin < BE_SPINS; spin++)
                link->t[spin] = sign * hop->t[spin];
            memcpy(link->offset, offset.at, sizeof offset.at);
        }
    }
    return true;
}

be_status be_geometry_build(const be_geometry *geometry, const double *mu, be_hubbard *model,
                            be_lattice *lattice, be_notes *notes, be_error *error)
{
    static const bool periodic[3] = {false, false, false};
    *model = (be_hubbard){0};
    *lattice = (be_lattice){0};
    const double sites = (double)be_steps_volume(&geometry->super) * geometry->orbital_count;
    const double hopping_bytes = sites * sites * sizeof(double) * (1 + geometry->gauge.is_present);
    if (hopping_bytes > (double)be_address_space_bytes())
        return BE_FAIL(error, BE_ERROR_INPUT,
                       "the lattice is too large for memory: the hopping of %.0f sites takes %s, "
                       "which 'ulimit -v' or 'ulimit -d' does not allow",
                       sites, be_say_bytes(hopping_bytes).text);
    be_symmetries symmetries = {0};
    const bool built =
        build_sites(geometry, lattice) && build_links(geometry, lattice) &&
        be_build_gauge(geometry, lattice) && be_build_hubbard(geometry, lattice, mu, model) &&
        be_find_symmetries(geometry, lattice, model, &symmetries, notes) &&
        be_build_classes(geometry, &symmetries, lattice) &&
        be_build_grid(geometry, &symmetries, lattice->antiperiodic, !geometry->gauge.is_present,
                      &lattice->grids[BE_GRID_GREEN]) &&
        be_build_grid(geometry, &symmetries, periodic, true, &lattice->grids[BE_GRID_PLAIN]);
    if (built)
        be_shift_green_grid(lattice);
    const be_status status = built ? be_build_bonds(geometry, lattice, error) : BE_NO_MEMORY(error);
    be_symmetries_free(&symmetries);
    if (status != BE_OK) {
        be_hubbard_free(model);
        be_lattice_free(lattice);
    }
    return status;
}
