/* What measurements need to know of the cluster. Classes and k-points come in QUEST's order.
 * Nothing changes after construction, so threads may share a lattice. */
#ifndef BE_DQMC_MODEL_LATTICE_H
#define BE_DQMC_MODEL_LATTICE_H

#include "dqmc/model/hubbard.h"

typedef struct {
    char text[32];
} be_label;

/* Ordered pairs of sites that translations, point symmetries and exchange make equivalent. The
 * class is named after its first pair, which starts in cell 0. QUEST's general driver prints all
 * members; its square driver prints offset[0] and offset[1] as dx and dy. */
typedef struct {
    int from, to;     /* orbitals */
    int size;         /* pairs in the class; all classes together have sites^2 */
    double offset[3]; /* Cartesian, inside the supercell: not always the shortest image */
    double distance;  /* of the shortest image */
} be_pair_class;

/* A class's Green's function is the mean of sign * G_ij over its pairs. The sign is 1 without a
 * twist, and 0 where a twist makes that mean vanish. Other correlations take no sign. With
 * complex hopping only the imaginary part takes it, and the reverse of a pair has the other one. */
typedef struct {
    int32_t index; /* of the class */
    int8_t sign;
} be_pair;

/* One term, -t[s] (exp(i angle[s]) c+_to c_from + h.c.), of the hopping; t includes the sign of an
 * antiperiodic boundary. Several may join the same two sites. */
typedef struct {
    int from, to;
    double t[BE_SPINS], angle[BE_SPINS];
    double offset[3]; /* of the hop itself, wherever it wraps */
} be_link;

/* The place of a pair field: up at `from`, down at `to`. */
typedef struct {
    int32_t from, to;
    int8_t sign; /* -1 across an antiperiodic boundary */
} be_bond;

typedef struct {
    int label;    /* k for row k of #BONDS, and -k for its reverse */
    int from, to; /* orbitals */
    double offset[3];
} be_bond_kind;

/* The `cells` k-points of the first Brillouin zone, class by class. Class c holds the points from
 * first[c] up to first[c + 1], and its transforms are taken at the first of them. */
typedef struct {
    int classes;
    int *first;
    double (*points)[3]; /* Cartesian */
} be_k_grid;

typedef enum {
    BE_GRID_GREEN, /* shifted by the twist: for Green's functions */
    BE_GRID_PLAIN, /* through k = 0: for all other correlations */
    BE_GRIDS
} be_grid_kind;

/* What makes the hopping complex. A twist is spread evenly over the cells, so that every
 * translation keeps it. The flux is in the Landau gauge, with A along the supercell's second
 * vector. */
typedef struct {
    bool is_present;            /* if so, no boundary is antiperiodic */
    double twists[BE_SPINS][3]; /* along the supercell's vectors, in units of pi */
    int flux;                   /* quanta through the first two of them */
} be_gauge_field;

/* The arithmetic of cells, for supercell.h. */
typedef struct be_supercell be_supercell;

typedef struct {
    bool is_rectangle;          /* from nx and ny, as in QUEST's square driver; no geometry file */
    int dimensions;             /* periodic directions, 0 to 3 */
    int sites, cells, orbitals; /* site = orbital + orbitals * cell; cell 0 is at the origin */
    double primitive[3][3];     /* one vector a row; zero from row `dimensions` on */
    int super[3][3];            /* the supercell's vectors in primitive ones, likewise */
    bool antiperiodic[3];       /* along each of the supercell's vectors */
    be_gauge_field gauge;
    double k_shifts[BE_SPINS][3]; /* what its twists add to each k; spin up's is in BE_GRID_GREEN */
    double super_duals[3][3];     /* a position times these gives it in the supercell's vectors */
    be_label *orbital_labels;
    double (*positions)[3]; /* by site, Cartesian */
    double *phases;         /* by site, for antiferromagnetic factors; NULL if there are none */

    int class_count;
    be_pair_class *classes;
    be_pair *first_pairs;       /* [j + sites * a]: the pair from orbital a of cell 0 to site j */
    double (*shortest_ways)[3]; /* likewise, but only with a flux */

    int link_count;
    be_link *links;

    /* Without #PAIR there are no waves, and the bonds include all that symmetry makes equivalent
     * to those listed. With it, they are those of its first row, in that order. */
    int bond_count, wave_count;
    be_bond_kind *bond_kinds;
    be_bond *bonds; /* [cell + cells * bond] */
    be_label *wave_labels;
    double *wave_weights; /* [bond + bond_count * wave] */

    be_k_grid grids[BE_GRIDS];
    be_supercell *supercell;
} be_lattice;

/* The lattice of be_hubbard_rectangle. After a failure there is nothing to free. */
be_status be_lattice_rectangle(const be_rectangle *rectangle, be_lattice *lattice, be_error *error);

/* Accepts a lattice that is all zeros, and leaves it so. */
void be_lattice_free(be_lattice *lattice);

/* The class is symmetric in i and j. Takes some tens of nanoseconds: put the answers in a table. */
be_pair be_lattice_pair(const be_lattice *lattice, int i, int j);

/* The Peierls phase that the flux gives a hop from site i straight along `offset` to site j. */
double be_flux_angle(const be_lattice *lattice, int i, int j, const double offset[3]);

/* Likewise, on the shortest way. G_ij times exp(i angle) does not depend on the gauge. */
double be_shortest_flux_angle(const be_lattice *lattice, int i, int j);

/* The site that j becomes under the translation that takes i into cell 0, so that the pair (i, j)
 * is equivalent to (i % orbitals, result). *sign is what G_ij gains on the way. */
int be_lattice_relative(const be_lattice *lattice, int i, int j, int *sign);

/* The Fourier transforms of `count` functions of the class, values[f + count * class], at one class
 * of k, between orbitals a and b:
 *
 *   (1 / cells) sum_{R,R'} C(a in cell R, b in cell R') exp(i k (R - R')).
 *
 * On BE_GRID_GREEN, C includes the pair's sign. `odd_values` are the imaginary parts of `values`
 * there if the hopping is complex, and else NULL. QUEST prints the real part for a <= b as the row
 * "b a". The matrix over a and b is Hermitian. `imaginary` may be NULL. Costs cells * count. */
void be_lattice_transform(const be_lattice *lattice, be_grid_kind grid, int k_class, int a, int b,
                          const double *values, const double *odd_values, int64_t count,
                          double *real, double *imaginary);

#endif
