/* The kernels of linear algebra. Each takes float or double, unless it says otherwise. A vector is
 * a column. C and CUDA C++ both read this file. */
#ifndef BE_BACKEND_KERNELS_ALGEBRA_H
#define BE_BACKEND_KERNELS_ALGEBRA_H

/* X(name, the kinds of its blocks, the bytes of its parameters) */
#define BE_ALGEBRA_KERNELS(X)                                                                      \
    /* (C, A, B): C = alpha A B + beta C, in any of the four types, by BLAS's rules. Each block    \
     * has a step of 1, and a conjugated one is transposed against C. */                           \
    X(product, "ttt", 0)                                                                           \
    /* (R, X, Y, Z), of one shape: R = the be_formula in `options`. R may be an input too. */      \
    X(map, "tttt", 0)                                                                              \
    /* (A, norms, d): A = A diag(d), and the squared norms of its new columns. Double. */          \
    X(scale_columns, "ddd", 0)                                                                     \
    /* (order, values): values[order[0]] is the largest. NaN counts as largest of all, and among   \
     * ties the higher index comes first. Double. */                                               \
    X(sort, "id", 0)                                                                               \
    /* (R, A, order): column j of R is column order[j] of A, or NaN if there is none. Double. */   \
    X(permute_columns, "ddi", 0)                                                                   \
    /* (T, R, d, order): column order[j] of T is column j of the upper triangle of R, with row i   \
     * divided by d[i]. An entry of `order` that names no column is passed over. Double. */        \
    X(divide_permute, "dddi", 0)                                                                   \
    /* (A, pivots, info): LAPACK's getrf. A and the pivots are column-major. This and              \
     * `solve_triangle` also take complex doubles. */                                              \
    X(lu, "tii", 0)                                                                                \
    /* (B, pivots): swaps row i of B with row pivots[i] - 1, for each i in turn; with              \
     * BE_BACKWARDS, from the last. A pivot that names no row is passed over. */                   \
    X(swap_rows, "ti", 0)                                                                          \
    /* (B, T): B = inverse(T) B. T is lower triangular, or as BE_UPPER and BE_UNIT_DIAGONAL say.   \
     * Each has a step of 1. Transpose both to solve from the right. */                            \
    X(solve_triangle, "tt", 0)                                                                     \
    /* (A, info): LAPACK's potrf, of the lower triangle. Zeroes the rest. A has a step of 1. */    \
    X(cholesky, "ti", 0)                                                                           \
    /* (A, tau): LAPACK's geqrf, and its orgqr. Both are column-major. */                          \
    X(qr, "tt", 0)                                                                                 \
    X(form_q, "tt", 0)

/* A block that a formula does not name is not read, and may be all zeros. */
typedef enum {
    BE_FILL,       /* alpha */
    BE_SCALE,      /* alpha X */
    BE_ADD,        /* alpha X + beta Y */
    BE_TIMES,      /* alpha X Y */
    BE_OVER,       /* X / Y */
    BE_TIMES_PLUS, /* alpha X Y + beta Z */
    BE_TIMES_OVER, /* X Y / Z */
    BE_TANH,       /* tanh X */
    BE_SIGMOID,    /* 1 / (1 + exp(-X)) */
    BE_FORMULA_COUNT
} be_formula;

/* The inputs that a formula reads. */
#define BE_INPUTS_OF(formula)                                                                      \
    ((formula) == BE_FILL                                                   ? 0                    \
     : (formula) == BE_ADD || (formula) == BE_TIMES || (formula) == BE_OVER ? 2                    \
     : (formula) == BE_TIMES_PLUS || (formula) == BE_TIMES_OVER             ? 3                    \
                                                                            : 1)

enum {
    BE_CONJUGATE_A = 1,
    BE_CONJUGATE_B = 2,
    BE_BACKWARDS = 4,
    BE_UPPER = 8,
    BE_UNIT_DIAGONAL = 16
};

/* A card sorts no longer vector. */
enum { BE_LONGEST_CARD_SORT = 16384 };

#endif
