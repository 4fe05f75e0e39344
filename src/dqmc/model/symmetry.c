#include "dqmc/model/parts.h"
#include "dqmc/model/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static be_vector turn(const be_operation *operation, be_vector vector)
{
    be_vector image;
    for (int i = 0; i < 3; i++)
        image.at[i] = be_vector_dot(operation->matrix[i], vector);
    return image;
}

static bool map_cells(const be_frame *frame, const be_operation *operation, be_symmetry *symmetry)
{
    symmetry->on_cells = be_steps_identity();
    for (int i = 0; i < frame->dimensions; i++)
        if (!be_frame_steps(frame, turn(operation, frame->axes[i]), BE_POSITION_TOLERANCE,
                            &symmetry->on_cells.rows[i]))
            return false;
    return be_steps_volume(&symmetry->on_cells) == 1;
}

/* Each of the supercell's vectors must become another with the same twist. */
static bool map_supercell(const be_supercell *supercell, be_symmetry *symmetry)
{
    for (int i = 0; i < 3; i++) {
        const be_steps image = be_steps_times(supercell->vectors.rows[i], &symmetry->on_cells);
        int sign = 1;
        if (be_supercell_find(supercell, image, &sign) != 0 ||
            (sign < 0) != supercell->antiperiodic[i])
            return false;
        symmetry->on_super.rows[i] = be_supercell_winding(supercell, image);
        for (int j = 0; j < 3; j++)
            if (llabs(symmetry->on_super.rows[i].at[j]) > BE_MOST_STEPS)
                return false;
    }
    return true;
}

/* Labels play no part, as in QUEST, except that orbitals at one position keep their order. */
static bool map_orbitals(const be_geometry *geometry, const be_operation *operation,
                         be_symmetry *symmetry)
{
    bool taken[BE_MOST_ORBITALS] = {false};
    for (int a = 0; a < geometry->orbital_count; a++) {
        const be_vector arm = be_vector_add(geometry->orbitals[a].position, -1, operation->centre);
        const be_vector image = be_vector_add(operation->centre, 1, turn(operation, arm));
        be_reach *reach = &symmetry->on_orbitals[a];
        *reach = (be_reach){.from = a};
        while (taken[reach->to] ||
               !be_frame_steps(&geometry->frame,
                               be_vector_add(image, -1, geometry->orbitals[reach->to].position),
                               BE_POSITION_TOLERANCE, &reach->steps))
            if (++reach->to == geometry->orbital_count)
                return false;
        taken[reach->to] = true;
    }
    return true;
}

int be_symmetry_move(const be_symmetry *symmetry, const be_lattice *lattice, int a, int j,
                     int *sign)
{
    const be_reach start = symmetry->on_orbitals[a];
    be_reach end = symmetry->on_orbitals[j % lattice->orbitals];
    const be_steps cell = lattice->supercell->cells[j / lattice->orbitals];
    end.steps = be_steps_add(end.steps, 1, be_steps_times(cell, &symmetry->on_cells));
    end.steps = be_steps_add(end.steps, -1, start.steps);
    return be_reach_end(lattice, end, 0, sign) + lattice->sites * start.to;
}

static bool differ(double a, double b)
{
    return fabs(a - b) > 1e-9;
}

/* The map is one to one, so it is enough that every bond lands on its equal. */
static bool keeps_hamiltonian(const be_symmetry *symmetry, const be_lattice *lattice,
                              const be_hubbard *model)
{
    for (int spin = 0; spin < BE_SPINS; spin++) {
        const double *hopping = model->hopping[spin], *imaginary = model->imaginary[spin];
        for (int a = 0; a < lattice->orbitals; a++) {
            const int image = symmetry->on_orbitals[a].to;
            if (differ(model->u[a], model->u[image]) ||
                differ(model->mu[spin][a], model->mu[spin][image]))
                return false;
            for (int j = 0; j < lattice->sites; j++) {
                const double element = hopping[j + lattice->sites * a];
                const double other_part = imaginary ? imaginary[j + lattice->sites * a] : 0;
                if (element == 0 && other_part == 0)
                    continue;
                int sign = 1;
                const int moved = be_symmetry_move(symmetry, lattice, a, j, &sign);
                if (differ(element, sign * hopping[moved]) ||
                    (imaginary && differ(other_part, imaginary[moved])))
                    return false;
            }
        }
    }
    return true;
}

/* What the operation fails to keep, or NULL. */
static const char *misfit(const be_geometry *geometry, const be_lattice *lattice,
                          const be_hubbard *model, const be_operation *operation,
                          be_symmetry *symmetry)
{
    if (!map_cells(&geometry->frame, operation, symmetry) ||
        !map_orbitals(geometry, operation, symmetry))
        return "lattice";
    if (!map_supercell(lattice->supercell, symmetry))
        return "supercell with its boundary conditions";
    if (keeps_hamiltonian(symmetry, lattice, model))
        return NULL;
    return geometry->gauge.is_present ? "Hamiltonian with its twist" : "Hamiltonian";
}

bool be_find_symmetries(const be_geometry *geometry, const be_lattice *lattice,
                        const be_hubbard *model, be_symmetries *symmetries, be_notes *notes)
{
    /* With a flux, a point symmetry needs a gauge transformation too. */
    for (int i = 0; geometry->gauge.flux == 0 && i < geometry->operation_count; i++) {
        const be_operation *operation = &geometry->operations[i];
        be_symmetry symmetry = {.on_orbitals = calloc((size_t)lattice->orbitals, sizeof(be_reach))};
        if (!symmetry.on_orbitals)
            return false;
        const char *broken = misfit(geometry, lattice, model, operation, &symmetry);
        if (!broken) {
            symmetries->members[symmetries->count++] = symmetry;
            continue;
        }
        free(symmetry.on_orbitals);
        if (geometry->path)
            be_note(notes, "%s: this is no symmetry of the %s, and is not used",
                    be_place_in(geometry->path, operation->line).text, broken);
    }
    return true;
}

void be_symmetries_free(be_symmetries *symmetries)
{
    for (int i = 0; i < symmetries->count; i++)
        free(symmetries->members[i].on_orbitals);
    symmetries->count = 0;
}
