#include "dqmc/model/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

be_pair be_set_leader(be_pair *members, int member)
{
    int sign = 1;
    while (members[member].index != member) {
        be_pair *link = &members[member];
        const be_pair above = members[link->index];
        *link = (be_pair){above.index, (int8_t)(link->sign * above.sign)};
        sign *= link->sign;
        member = link->index;
    }
    return (be_pair){member, (int8_t)(sign * members[member].sign)};
}

void be_set_join(be_pair *members, int a, int b, int sign)
{
    const be_pair left = be_set_leader(members, a), right = be_set_leader(members, b);
    const int relative = left.sign * right.sign * sign;
    const int lower = left.index < right.index ? left.index : right.index;
    const int higher = left.index + right.index - lower;
    if (lower != higher)
        members[higher] = (be_pair){lower, (int8_t)relative};
    if (relative == 0 || (lower == higher && relative < 0))
        members[lower].sign = 0;
}

static void join_pairs(const be_symmetries *symmetries, const be_lattice *lattice, be_pair *pairs)
{
    for (int a = 0; a < lattice->orbitals; a++) {
        for (int j = 0; j < lattice->sites; j++) {
            const int pair = j + lattice->sites * a;
            int sign = 1;
            const int reversed = be_lattice_relative(lattice, j, a, &sign) +
                                 lattice->sites * (j % lattice->orbitals);
            /* The reverse of a pair is moved to the reverse of its image. */
            if (reversed < pair)
                continue;
            be_set_join(pairs, pair, reversed, lattice->gauge.is_present ? -1 : sign);
            for (int i = 0; i < symmetries->count; i++) {
                const int image = be_symmetry_move(&symmetries->members[i], lattice, a, j, &sign);
                be_set_join(pairs, pair, image, sign);
            }
        }
    }
}

static be_pair_class name_class(const be_lattice *lattice, const be_frame *boundaries, int pair)
{
    const int from = pair / lattice->sites, site = pair % lattice->sites;
    be_pair_class named = {.from = from, .to = site % lattice->orbitals};
    be_vector offset;
    for (int i = 0; i < 3; i++)
        named.offset[i] = offset.at[i] = lattice->positions[site][i] - lattice->positions[from][i];
    offset = be_frame_shortest(boundaries, offset);
    named.distance = sqrt(be_vector_dot(offset, offset));
    return named;
}

bool be_build_classes(const be_geometry *geometry, const be_symmetries *symmetries,
                      be_lattice *lattice)
{
    const int count = lattice->orbitals * lattice->sites;
    be_pair *pairs = lattice->first_pairs = calloc((size_t)count, sizeof *pairs);
    if (!pairs)
        return false;
    for (int pair = 0; pair < count; pair++)
        pairs[pair] = (be_pair){pair, 1};
    join_pairs(symmetries, lattice, pairs);

    size_t leaders = 1;
    for (int pair = 1; pair < count; pair++)
        leaders += pairs[pair].index == pair;
    lattice->classes = calloc(leaders, sizeof *lattice->classes);
    if (!lattice->classes)
        return false;
    const be_frame supercell = be_frame_of(&geometry->frame, &geometry->super);
    const be_frame boundaries = be_frame_reduced(&supercell);
    /* A member points to a lower one, which by then holds its class. */
    for (int pair = 0; pair < count; pair++) {
        be_pair *member = &pairs[pair];
        if (member->index == pair) {
            member->index = lattice->class_count++;
            lattice->classes[member->index] = name_class(lattice, &boundaries, pair);
        } else {
            const be_pair above = pairs[member->index];
            *member = (be_pair){above.index, (int8_t)(member->sign * above.sign)};
        }
        lattice->classes[member->index].size += lattice->cells;
    }
    return true;
}
