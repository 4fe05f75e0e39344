/* One chain, computed the plain way: dense matrices, both spins, G inverted afresh for each slice,
 * and a rank-1 update for each flip. It has no stabilisation, so beta must be small. It shares only
 * its random numbers with the engine. Matrices are column-major, and the caller frees them.
 * With BE_COMPLEX it is the chain of the complex channel. */
#ifndef BE_TESTS_DENSE_CHAIN_H
#define BE_TESTS_DENSE_CHAIN_H

#include "dqmc/engine/walkers.h"
#include "dqmc/kernels/number.h"

#define DENSE_TYPE (BE_PARTS == 1 ? BE_DOUBLE : BE_COMPLEX_DOUBLE)

typedef struct {
    const be_hubbard *model;
    uint64_t seed;
    int walker;
    int8_t *fields; /* the caller's */
    be_number *half_step[BE_SPINS], *step[BE_SPINS];
    int64_t accepted, global_accepted;
} dense_chain;

dense_chain dense_create(const be_hubbard *model, uint64_t seed, int walker, int8_t *fields);
void dense_destroy(dense_chain *chain);

void dense_sweep(dense_chain *chain, int sweep, int global_moves);

be_walker_summary dense_summary(const dense_chain *chain);

/* Makes the flip that a measurement after that many sweeps sees, or undoes it. False if it sees
 * none. */
bool dense_flip_bridge_link(dense_chain *chain, int sweeps);

/* What a measurement of the fields, as they are, counts for. */
be_number dense_measurement_weight(dense_chain *chain, bool has_bridge_link);

/* G(to, from) in the model's Trotter scheme. One of them is 0, or they are equal. `is_backward`
 * picks G(0, l) where both are 0. */
be_number *dense_green(const dense_chain *chain, int spin, int to, int from, bool is_backward);

#endif
