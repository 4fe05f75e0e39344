/* The kernels of the Monte Carlo simulation's sweep. C and CUDA C++ both read this file.
 *
 * A member is a walker where a kernel takes a block for each spin, or the fields; the second spin's
 * blocks have no rows if one spin stands for both. Elsewhere a member is one spin of one walker.
 * `fields` is sites x slices. `growth` is sites x 2, exp(lambda) and exp(-lambda), with a row step
 * of 0 if all sites are alike; lambda is real or imaginary. A determinant is 2 x 1: the logarithm
 * of its size, and its phase. No transpose is conjugated. Matrices have a row step of 1, unless a
 * kernel says otherwise. */
#ifndef BE_DQMC_KERNELS_SWEEP_H
#define BE_DQMC_KERNELS_SWEEP_H

#include <stdint.h>

/* X(name, the kinds of its blocks, the bytes of its parameters) */
#define BE_SWEEP_KERNELS(X)                                                                        \
    /* (R up, R down, A up, A down, factors, growth, fields): R = B_last ... B_first A, with       \
     * B = alpha D E, and D the diagonal that a slice's fields give. R may be A, and both may be   \
     * transposed. E is the be_kronecker of the spin's column of `factors`, or I if that has no    \
     * rows. Without any column of fields, R = alpha E A. */                                       \
    X(sweep_propagate, "ttttdtb", sizeof(be_kronecker))                                            \
    /* (S' up, S' down, S up, S down, changes, growth, fields, accepted): proposes to flip each    \
     * site of S, a square on the diagonal of G, in turn. S' is that square afterwards, and may    \
     * be S. `changes`, sites x spins, is D'/D - 1. Adds the flips to `accepted`. */               \
    X(sweep_decide, "ttttttbd", sizeof(be_draw))                                                   \
    /* (R, G, panels, squares, changes): R is some columns of G, after the flips in a few          \
     * consecutive squares. `squares` holds each S' side by side, and R gets S' itself there. A    \
     * square's panel is its columns of G after the earlier squares' flips; `panels` holds all     \
     * but the first. On the GPU every square but G's last has BE_MOST_DECIDED sites. Only on the  \
     * CPU may R be G. */                                                                          \
    X(sweep_update, "ttttt", sizeof(be_update_place))                                              \
    /* (rows, determinant, LU, pivots, determinant, determinant): reads the result of `lu`. Row i  \
     * of L was row rows(i, 0), and row i became rows(i, 1). The first determinant is that of U    \
     * times the other two, which it may be, and times that of the swaps if LU is square. */       \
    X(sweep_pivots, "ittitt", 0)                                                                   \
    /* (R, LU, rows): R is L, with its rows back where they came from. */                          \
    X(sweep_basis, "tti", 0)                                                                       \
    /* (G, error, P): G = I - P. Raises `error` to the largest change in G, or to NaN, unless it   \
     * has no rows. */                                                                             \
    X(sweep_renew, "tdt", 0)                                                                       \
    /* (L, order, determinant, A1, A2, determinant, determinant): L = [A1; A2] T, by elimination   \
     * with the pivots in rows `order`, so its entries are near 1 at most. The halves of L may be  \
     * A1 and A2. The first determinant is that of inverse(T), or with BE_PIVOTS_ABOVE that of A1, \
     * times the other two, which it may be. */                                                    \
    X(sweep_eliminate, "tittttt", 0)                                                               \
    /* (R, error, L, order, B): R = beta I + alpha A2 inverse(A1) B, after `sweep_eliminate` with  \
     * BE_PIVOTS_ABOVE. R and B may be transposed. `error` is as for `sweep_renew`. */             \
    X(sweep_complement, "tdtit", 0)                                                                \
    /* (fields, determinants, accepted, proposed, growth): flips one site on all slices. With      \
     * BE_SETTLE, keeps that flip or undoes it, by the `proposed` determinants, 2 x spins, which   \
     * then replace the others. */                                                                 \
    X(sweep_global, "btdtt", sizeof(be_draw))                                                      \
    /* (R up, R down, G up, G down, growth, fields, determinants, weights): R is G; with           \
     * BE_BRIDGED, after the flip of bridge.h in the slice below. The draw counts that slice from  \
     * the end, so -1 is the last. `fields` stay: `sweep_global` can make the flip in them, from   \
     * the same draw and that slice alone. G may be transposed. */                                 \
    X(sweep_bridge, "tttttbtt", sizeof(be_draw))                                                   \
    /* (trace, G): its real part. */                                                               \
    X(sweep_trace, "dt", 0)

enum {
    /* Spin down sees the fields reversed. If not, a weight has the factor exp(-lambda sum s). */
    BE_OPPOSITE_SPINS = 1,
    BE_REVERSED = 2, /* the transpose of the product: B = alpha E D, and the last slice first */
    BE_INVERSE_FIELDS = 4, /* the inverse of D, in its place */
    BE_SETTLE = 8,
    BE_PIVOTS_ABOVE = 16, /* among the rows of A1 alone */
    BE_BRIDGED = 32,
    BE_HEAT_BATH =
        64 /* decides on flips, in the place of Metropolis's rule; complex numbers only */
};

/* The rows of `weights`: what a measurement counts for, the size of that, and the size times the
 * phase of each spin's determinant. */
enum { BE_WEIGHT, BE_WEIGHT_SIZE, BE_WEIGHT_UP, BE_WEIGHT_DOWN, BE_WEIGHT_ROWS };

/* The most sites for `sweep_decide`, for the square of `sweep_update`, and along a side. */
enum { BE_MOST_DECIDED = 64, BE_MOST_UPDATED = 128, BE_LONGEST_SIDE = 64 };

/* The most squares for one `sweep_update`. */
enum { BE_MOST_DELAYED = 4 };

/* In G: the first site of the squares, and the first column of R. */
typedef struct {
    int32_t first_site, first_column;
} be_update_place;

/* The most columns for `sweep_eliminate`. */
enum { BE_MOST_ELIMINATED = 384 };

/* The factors are X, nx x nx, and then Y, ny x ny. With site = x + nx y, E is Q = Y (x) X; or, if
 * it `has_spectrum`, Q' diag(w) Q, and w follows them. */
typedef struct {
    int32_t nx, ny;
    int32_t has_spectrum;
} be_kronecker;

/* Where a kernel's random numbers are in the run. Those of member 0's first site. */
typedef struct {
    uint64_t seed;
    int64_t sweep;
    int32_t walker;
    int32_t slice; /* or the number of a global move */
    int32_t site;
} be_draw;

#endif
