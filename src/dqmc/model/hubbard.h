/* The physics of a run, and nothing else:
 *
 *   H = sum_{ij,s} (hopping + i imaginary)[s][i,j] c+_is c_js - sum_{i,s} mu[s][i] n_is
 *       + sum_i u[i] (n_i,up - 1/2)(n_i,down - 1/2),        beta = slices * dtau.
 *
 * A projector takes the ground state at fixed numbers of particles instead. It applies
 * exp(-theta H) to a trial state at each end of the slices, and measures in the window between. */
#ifndef BE_DQMC_MODEL_HUBBARD_H
#define BE_DQMC_MODEL_HUBBARD_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { BE_SPIN_UP, BE_SPIN_DOWN, BE_SPINS };
enum { BE_MOST_SITES = 16384, BE_MOST_SLICES = 100000 };

typedef struct {
    int sites, slices;
    double dtau;
    bool symmetric;          /* measure in the symmetric Trotter scheme, not in QUEST's */
    int projection;          /* theta / dtau, at least 2; or 0 at a finite temperature */
    int particles[BE_SPINS]; /* of a projector */

    /* sites x sites and symmetric, with a zero diagonal: -t on a bond, and +t on one that crosses
     * an antiperiodic boundary. The two pointers are equal exactly when the spins hop alike. */
    double *hopping[BE_SPINS];
    /* Antisymmetric, and shared likewise. NULL unless a twist or a flux makes the hopping complex.
     */
    double *imaginary[BE_SPINS];
    bool hops_in_reverse; /* complex, and spin down's is the conjugate of spin up's */
    double *mu[BE_SPINS]; /* by site: the chemical potential less the site's energy */
    double *u;            /* by site; no two have opposite signs, but some may be 0 */
    int8_t *sides;        /* what be_hubbard_is_bipartite gives, or NULL */

    /* Cells along each direction, 1 where there is none: site = orbital + orbitals * (x + extent[0]
     * * (y + extent[1] * z)). A tilted cell has {cells, 1, 1}. This says how sites are numbered,
     * and promises nothing about the hopping. */
    int extent[3];
} be_hubbard;

static inline double _Complex be_hopping_at(const be_hubbard *model, int spin, int64_t i, int64_t j)
{
    const int64_t at = i + j * model->sites;
    return __builtin_complex(model->hopping[spin][at],
                             model->imaginary[spin] ? model->imaginary[spin][at] : 0.0);
}

/* The slices that unequal times can lie apart. */
static inline int be_window(const be_hubbard *model)
{
    return model->slices - 2 * model->projection;
}

static inline bool be_has_complex_hopping(const be_hubbard *model)
{
    return model->imaginary[BE_SPIN_UP];
}

/* A periodic rectangle with site = x + nx * y. `t` joins nearest neighbours, and `tp` diagonal
 * ones. A direction of length 1 has no bonds, and a length of 2 does not double any. */
typedef struct {
    int nx, ny;
    double t, tp, u, mu;
    int slices;
    double dtau;
    bool symmetric;
} be_rectangle;

/* After a failure there is nothing to free. */
be_status be_hubbard_rectangle(const be_rectangle *rectangle, be_hubbard *model, be_error *error);

/* Accepts a model that is all zeros, and leaves it so. */
void be_hubbard_free(be_hubbard *model);

/* The largest |U|. */
double be_hubbard_strongest_u(const be_hubbard *model);

/* The default for dtau is no longer than this. */
double be_longest_step(const be_hubbard *model);

/* Whether the sites split into two sets with no hopping, of either spin, inside a set. If so,
 * sides[site] is +1 or -1. This comes from the hopping alone, whatever #PHASE says. */
bool be_hubbard_is_bipartite(const be_hubbard *model, int8_t *sides);

#endif
