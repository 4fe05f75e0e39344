/* One cell of a lattice and the way it repeats, from a file or for a rectangle. The model and the
 * lattice are both built from it. */
#ifndef BE_DQMC_MODEL_GEOMETRY_H
#define BE_DQMC_MODEL_GEOMETRY_H

#include "dqmc/model/frame.h"
#include "dqmc/model/lattice.h"
#include "dqmc/model/notes.h"

enum {
    BE_MOST_ORBITALS = 4096,
    BE_MOST_FIRST_PAIRS = 1 << 24, /* orbitals x sites */
    BE_MOST_LINKS = 1 << 20,
    BE_MOST_OPERATIONS = 64,
    BE_MOST_BONDS = 256,
    BE_MOST_WAVES = 256
};

/* How far, in primitive vectors, a position in a file may lie from the site that it means. */
#define BE_POSITION_TOLERANCE 5e-3

typedef struct {
    be_label label;
    be_vector position;
    double energy[BE_SPINS], u;
} be_orbital;

/* From an orbital in cell 0 to one in the cell at `steps`. */
typedef struct {
    int from, to;
    be_steps steps;
} be_reach;

typedef struct {
    be_reach reach;
    double t[BE_SPINS];
} be_hop;

typedef struct {
    be_reach reach;
    int label;
} be_listed_bond;

/* r goes to centre + matrix (r - centre). */
typedef struct {
    be_vector matrix[3], centre;
    int line;
} be_operation;

typedef struct {
    const char *path; /* not owned; NULL for a rectangle */
    be_frame frame;
    be_steps_matrix super;
    bool antiperiodic[3];
    be_gauge_field gauge;

    int orbital_count, hop_count, operation_count, bond_count, wave_count;
    be_orbital *orbitals;
    be_hop *hops; /* none returns to the site that it starts from */
    be_operation operations[BE_MOST_OPERATIONS];
    be_listed_bond bonds[BE_MOST_BONDS];
    be_label wave_labels[BE_MOST_WAVES];
    double *wave_weights; /* [bond + bond_count * wave] */

    be_supercell *phase_cell; /* NULL without phases */
    double *phases;           /* by site of phase_cell */
} be_geometry;

/* Call be_geometry_free after either, whatever the status. `t` is by spin. */
be_status be_geometry_read(const char *path, be_geometry *geometry, be_notes *notes,
                           be_error *error);
be_status be_geometry_rectangle(int nx, int ny, const double *t, double tp, double u,
                                be_geometry *geometry, be_error *error);

void be_geometry_free(be_geometry *geometry);

/* Fills the lattice, and all of the model but its slices, dtau and scheme. `mu` is by spin. After a
 * failure there is nothing to free. */
be_status be_geometry_build(const be_geometry *geometry, const double *mu, be_hubbard *model,
                            be_lattice *lattice, be_notes *notes, be_error *error);

/* A rotation by 2 pi / order about an axis of unit length, and then a reflection along that axis if
 * it is `mirrored`. */
be_operation be_operation_make(int order, bool mirrored, be_vector centre, be_vector axis);

be_reach be_reach_back(be_reach reach);

/* The Cartesian vector from site to site. */
be_vector be_reach_offset(const be_geometry *geometry, be_reach reach);

/* The site at which it ends if it starts in `cell`, and the twist's sign on the way. */
int be_reach_end(const be_lattice *lattice, be_reach reach, int cell, int *sign);

#endif
