/* The steps of be_geometry_build that follow the sites and the links, in order. Each returns false
 * if memory ran out, and leaves what it allocated in the model or the lattice. */
#ifndef BE_DQMC_MODEL_PARTS_H
#define BE_DQMC_MODEL_PARTS_H

#include "dqmc/model/geometry.h"

/* An operation that the cluster, its twist and its Hamiltonian all have. */
typedef struct {
    be_steps_matrix on_cells; /* the images of the primitive vectors */
    be_steps_matrix on_super; /* those of the supercell's vectors, in units of these */
    be_reach *on_orbitals;    /* by orbital of cell 0 */
} be_symmetry;

typedef struct {
    int count;
    be_symmetry members[BE_MOST_OPERATIONS];
} be_symmetries;

bool be_build_gauge(const be_geometry *geometry, be_lattice *lattice);
bool be_build_hubbard(const be_geometry *geometry, const be_lattice *lattice, const double *mu,
                      be_hubbard *model);

/* Operations that do not fit are left out, with a note if they came from a file. */
bool be_find_symmetries(const be_geometry *geometry, const be_lattice *lattice,
                        const be_hubbard *model, be_symmetries *symmetries, be_notes *notes);
void be_symmetries_free(be_symmetries *symmetries);

/* The image of the pair from orbital a of cell 0 to site j, as an index into first_pairs. *sign is
 * what the Green's function gains. */
int be_symmetry_move(const be_symmetry *symmetry, const be_lattice *lattice, int a, int j,
                     int *sign);

bool be_build_classes(const be_geometry *geometry, const be_symmetries *symmetries,
                      be_lattice *lattice);
/* Without `is_reversible`, k and -k are in one class only if a symmetry joins them. */
bool be_build_grid(const be_geometry *geometry, const be_symmetries *symmetries,
                   const bool *antiperiodic, bool is_reversible, be_k_grid *grid);
void be_shift_green_grid(be_lattice *lattice);
be_status be_build_bonds(const be_geometry *geometry, be_lattice *lattice, be_error *error);

/* Disjoint sets whose members have signs relative to one another. Start with members[i] = {i, 1}.
 * The leader of a set is its lowest member. A set whose signs contradict each other gets 0. */
be_pair be_set_leader(be_pair *members, int member);
void be_set_join(be_pair *members, int a, int b, int sign);

#endif
