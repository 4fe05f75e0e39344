#include "dqmc/model/parts.h"
#include "dqmc/model/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int count, last_label;
    be_listed_bond members[BE_MOST_BONDS];
    int pairs[BE_MOST_BONDS]; /* in first_pairs */
} bond_list;

static bool append(bond_list *list, const be_lattice *lattice, be_listed_bond bond)
{
    if (list->count == BE_MOST_BONDS)
        return false;
    if (bond.label > list->last_label)
        list->last_label = bond.label;
    list->pairs[list->count] =
        be_reach_end(lattice, bond.reach, 0, NULL) + lattice->sites * bond.reach.from;
    list->members[list->count++] = bond;
    return true;
}

static bool is_listed(const bond_list *list, int pair)
{
    for (int i = 0; i < list->count; i++)
        if (list->pairs[i] == pair)
            return true;
    return false;
}

/* The shortest way from orbital a of cell 0 to site j. */
static be_reach reach_of(const be_geometry *geometry, const be_lattice *lattice, int a, int j)
{
    const be_frame supercell = be_frame_of(&geometry->frame, &geometry->super);
    const be_frame boundaries = be_frame_reduced(&supercell);
    be_reach reach = {a, j % lattice->orbitals, lattice->supercell->cells[j / lattice->orbitals]};
    const be_vector offset = be_reach_offset(geometry, reach);
    const be_vector shift = be_vector_add(be_frame_shortest(&boundaries, offset), -1, offset);
    be_steps windings;
    if (be_frame_steps(&supercell, shift, BE_POSITION_TOLERANCE, &windings))
        reach.steps = be_steps_add(reach.steps, 1, be_steps_times(windings, &geometry->super));
    return reach;
}

/* Adds the bonds that are in the class of a listed one. False if there are too many. */
static bool complete(const be_geometry *geometry, const be_lattice *lattice, bool *wanted_classes,
                     bond_list *list)
{
    for (int i = 0; i < list->count; i++)
        wanted_classes[lattice->first_pairs[list->pairs[i]].index] = true;
    for (int pair = 0; pair < lattice->orbitals * lattice->sites; pair++) {
        if (!wanted_classes[lattice->first_pairs[pair].index] || is_listed(list, pair))
            continue;
        const int a = pair / lattice->sites, j = pair % lattice->sites;
        const be_reach reach = reach_of(geometry, lattice, a, j);
        const int label = list->last_label + 1;
        if (!append(list, lattice, (be_listed_bond){reach, label}) ||
            (j != a && !append(list, lattice, (be_listed_bond){be_reach_back(reach), -label})))
            return false;
    }
    return true;
}

static bool place_bonds(const be_geometry *geometry, const bond_list *list, be_lattice *lattice)
{
    lattice->bond_count = list->count;
    lattice->bond_kinds = calloc((size_t)list->count, sizeof *lattice->bond_kinds);
    lattice->bonds = calloc((size_t)list->count * (size_t)lattice->cells, sizeof *lattice->bonds);
    if (!lattice->bond_kinds || !lattice->bonds)
        return false;
    for (int i = 0; i < list->count; i++) {
        const be_reach reach = list->members[i].reach;
        const be_vector offset = be_reach_offset(geometry, reach);
        lattice->bond_kinds[i] = (be_bond_kind){list->members[i].label, reach.from, reach.to, {0}};
        memcpy(lattice->bond_kinds[i].offset, offset.at, sizeof offset.at);
        for (int cell = 0; cell < lattice->cells; cell++) {
            int sign = 1;
            const int end = be_reach_end(lattice, reach, cell, &sign);
            lattice->bonds[cell + lattice->cells * i] =
                (be_bond){reach.from + lattice->orbitals * cell, end, (int8_t)sign};
        }
    }
    return true;
}

static bool copy_waves(const be_geometry *geometry, be_lattice *lattice)
{
    const size_t waves = (size_t)geometry->wave_count;
    const size_t weights = waves * (size_t)geometry->bond_count;
    lattice->wave_count = geometry->wave_count;
    lattice->wave_labels = calloc(waves, sizeof *lattice->wave_labels);
    lattice->wave_weights = calloc(weights, sizeof *lattice->wave_weights);
    if (!lattice->wave_labels || !lattice->wave_weights)
        return false;
    memcpy(lattice->wave_labels, geometry->wave_labels, waves * sizeof *lattice->wave_labels);
    memcpy(lattice->wave_weights, geometry->wave_weights, weights * sizeof *lattice->wave_weights);
    return true;
}

be_status be_build_bonds(const be_geometry *geometry, be_lattice *lattice, be_error *error)
{
    bond_list list = {0};
    for (int i = 0; i < geometry->bond_count; i++)
        append(&list, lattice, geometry->bonds[i]);
    /* In a magnetic field, a sum of pair fields over the lattice depends on the gauge. */
    if (list.count == 0 || geometry->gauge.flux != 0)
        return BE_OK;
    if (geometry->wave_count == 0) {
        bool *wanted_classes = calloc((size_t)lattice->class_count, sizeof *wanted_classes);
        if (!wanted_classes)
            return BE_NO_MEMORY(error);
        const bool fits = complete(geometry, lattice, wanted_classes, &list);
        free(wanted_classes);
        if (!fits)
            return BE_REFUSE(error, be_place_in(geometry->path, 0),
                             "#BONDS and their images under #SYMM are more than the limit of %d",
                             BE_MOST_BONDS);
    } else if (!copy_waves(geometry, lattice)) {
        return BE_NO_MEMORY(error);
    }
    return place_bonds(geometry, &list, lattice) ? BE_OK : BE_NO_MEMORY(error);
}
