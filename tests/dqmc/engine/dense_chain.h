/* One chain, computed the plain way: dense matrices, both spins, G inverted afresh for each slice,
 * and a rank-1 update for each flip. It has no stabilisation, so beta must be small. It shares only
 * its random numbers with the engine. Matrices are column-major, and the caller frees them. */
#ifndef BE_TESTS_DENSE_CHAIN_H
#define BE_TESTS_DENSE_CHAIN_H

#include "dqmc/engine/walkers.h"

typedef struct {
    const be_hubbard *model;
    uint64_t seed;
    int walker;
    int8_t *fields; /* the caller's */
    double *half_step[BE_SPINS], *step[BE_SPINS];
    int64_t accepted, global_accepted;
} dense_chain;

dense_chain dense_create(const be_hubbard *model, uint64_t seed, int walker, int8_t *fields);
void dense_destroy(dense_chain *chain);

void dense_sweep(dense_chain *chain, int sweep, int global_moves);

be_walker_summary dense_summary(const dense_chain *chain);

/* G(to, from) in the model's Trotter scheme. One of them is 0, or they are equal. `is_backward`
 * picks G(0, l) where both are 0. */
double *dense_green(const dense_chain *chain, int spin, int to, int from, bool is_backward);

#endif
