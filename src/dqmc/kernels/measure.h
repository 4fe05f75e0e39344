/* The kernels of the Monte Carlo simulation's measurements. C and CUDA C++ both read this file.
 *
 * A member is a walker. Each kernel adds to that walker's sums the real part of its BE_WEIGHT times
 * a quantity, in an order that the rest of the batch does not change. `signs` are the `weights` of
 * sweep.h. Tables are packed, and serve all members. Green's functions have a row step of 1. */
#ifndef BE_DQMC_KERNELS_MEASURE_H
#define BE_DQMC_KERNELS_MEASURE_H

#include <stdint.h>

/* X(name, the kinds of its blocks, the bytes of its parameters) */
#define BE_MEASURE_KERNELS(X)                                                                      \
    /* (sums, signs, G up, G down, pairs, starts, weights): alpha times the BE_SCALAR_SUMS, and    \
     * after them the BE_PAIR_SUMS of each class. Class c has the be_packed_pairs from starts[c]   \
     * up to starts[c + 1], and column c of the BE_CLASS_WEIGHTS. */                               \
    X(measure_equal, "dtttiid", sizeof(be_pair_parameters))                                        \
    /* (sums, signs, then G(l, 0), G(0, l), G(l, l) and G(0, 0), each up and down, pairs, starts): \
     * the BE_PAIR_SUMS of each class. Column l of the sums gets them, and so does the l-th from   \
     * the end, since the same matrices tell of beta - tau. Each gets half, unless l is 0. */      \
    X(measure_lagged, "dtttttttttii", sizeof(be_pair_parameters))                                  \
    /* (sums, signs, X, Y, sites, weights, terms): for each term, with its sparse matrices V and   \
     * W, alpha times the sum of V_ik W_jl X_ij Y_kl. */                                           \
    X(measure_waves, "dtttidi", 0)                                                                 \
    /* (sums, signs, A up, A down, B up, B down, sites, weights, terms): alpha tr(V A) tr(V B),    \
     * where a trace covers both spins. The terms of spin down follow those of spin up. */         \
    X(measure_traces, "dtttttidi", 0)

/* All from BE_SUM_DENSITY on are sums of the weight times a quantity. */
enum {
    BE_SUM_COUNT, /* of the weights' sizes, whose mean is 1 */
    BE_SUM_SIGN,
    BE_SUM_SIGN_UP,
    BE_SUM_SIGN_DOWN,
    BE_SUM_DENSITY,
    BE_SUM_DENSITY_SQUARED, /* <(particles / sites)^2> */
    BE_SUM_HOPPING,
    BE_SUM_DOUBLE_OCCUPANCY,
    BE_SUM_XX_STAGGERED, /* 0 without phases */
    BE_SUM_ZZ_STAGGERED,
    BE_SUM_COMMUTATOR, /* [V, [V, K]], for the Trotter error */
    BE_SUM_XX_STAGGERED_SQUARED,
    BE_SUM_ZZ_STAGGERED_SQUARED,
    BE_SCALAR_SUMS
};

/* Over the ordered pairs (i, j) of a class, with i at the later time. */
enum {
    BE_PAIR_GREEN_UP,
    BE_PAIR_GREEN_DOWN,
    BE_PAIR_SAME,     /* n_i,up n_j,up + n_i,down n_j,down */
    BE_PAIR_OPPOSITE, /* n_i,up n_j,down + n_i,down n_j,up */
    BE_PAIR_XX,
    BE_PAIR_PAIR, /* G_ij,up G_ij,down */
    BE_PAIR_SUMS
};

/* What a class's sums count for in the scalars. */
enum {
    BE_CLASS_ON_SITE,
    BE_CLASS_ALL_PAIRS, /* 1 / sites^2, or 0 if other classes have the same pairs */
    BE_CLASS_HOPPING_UP,
    BE_CLASS_HOPPING_DOWN,
    BE_CLASS_STAGGERED,
    BE_CLASS_U_SQUARES, /* (U_i^2 + U_j^2) / 4 */
    BE_CLASS_U_PRODUCT, /* 2 U_i U_j */
    BE_CLASS_WEIGHTS
};

/* Stands for (i, j) and (j, i). Its Green's functions count `sign` times: 1, 0 or -1. If `pairs`
 * has more columns, they hold two complex numbers for each pair. Those take the place of the sign
 * in each spin's G_ij, and their conjugates in G_ji. BE_PAIR_PAIR then takes both. */
enum { BE_PAIR_SITE_BITS = 14 };

static inline int32_t be_packed_pair(int i, int j, int sign)
{
    return ((sign + 1) << BE_PAIR_SITE_BITS | j) << BE_PAIR_SITE_BITS | i;
}

typedef struct {
    int lanes; /* that share a class on a GPU: a power of two, up to 32 */
    int slice; /* l, for measure_lagged */
} be_pair_parameters;

/* A column of `terms`. Row i of V has the entry weights(i, c) in column sites(i, c), for each c
 * from FIRST_OF_V up to END_OF_V. The columns of W are given in the same way. */
enum { BE_FIRST_OF_V, BE_END_OF_V, BE_FIRST_OF_W, BE_END_OF_W, BE_TERM_INTEGERS };

#endif
