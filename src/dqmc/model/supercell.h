/* Lattice vectors modulo a supercell, in exact arithmetic. */
#ifndef BE_DQMC_MODEL_SUPERCELL_H
#define BE_DQMC_MODEL_SUPERCELL_H

#include <stdbool.h>
#include <stdint.h>

/* A vector in units of the primitive ones. */
typedef struct {
    int64_t at[3];
} be_steps;

/* Three vectors; an open direction has its unit vector. */
typedef struct {
    be_steps rows[3];
} be_steps_matrix;

typedef struct be_supercell {
    be_steps_matrix vectors;
    be_steps_matrix adjugate; /* the inverse, times `count` */
    bool antiperiodic[3];
    int count;
    be_steps *cells; /* the origin, then the others with the first direction fastest */
    int *table;      /* a hash table of indices into `cells`; -1 is empty */
    uint64_t mask;
} be_supercell;

static inline be_steps be_steps_add(be_steps a, int64_t factor, be_steps b)
{
    return (be_steps){
        {a.at[0] + factor * b.at[0], a.at[1] + factor * b.at[1], a.at[2] + factor * b.at[2]}};
}

/* The row vector times the matrix. */
static inline be_steps be_steps_times(be_steps vector, const be_steps_matrix *matrix)
{
    be_steps product = be_steps_add((be_steps){{0}}, vector.at[0], matrix->rows[0]);
    product = be_steps_add(product, vector.at[1], matrix->rows[1]);
    return be_steps_add(product, vector.at[2], matrix->rows[2]);
}

be_steps_matrix be_steps_identity(void);
be_steps_matrix be_steps_transposed(const be_steps_matrix *matrix);

/* The absolute determinant. This, and a supercell, take entries up to BE_MOST_SITES. */
int64_t be_steps_volume(const be_steps_matrix *matrix);

/* The volume must be from 1 to BE_MOST_SITES. `antiperiodic` may be NULL. NULL without memory. */
be_supercell *be_supercell_create(const be_steps_matrix *vectors, const bool *antiperiodic);
void be_supercell_destroy(be_supercell *supercell);

/* How many of each of the supercell's vectors lie between `vector` and its image inside. */
be_steps be_supercell_winding(const be_supercell *supercell, be_steps vector);

/* The cell that `vector` leads to. *sign, unless NULL, is -1 if it crosses an odd number of
 * antiperiodic boundaries, and otherwise 1. */
int be_supercell_find(const be_supercell *supercell, be_steps vector, int *sign);

#endif
