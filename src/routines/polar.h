/* The singular values and vectors of a square triangle, for methods (method.h).
 *
 * R = P H, with a unitary P, by the QR-based dynamically weighted Halley iteration (QDWH); and then
 * H = V diag(values) V'. That is nearly all matrix products. Its values are only accurate beside
 * the largest, so those of an ill-conditioned R come from a bidiagonal form, as LAPACK's do. */
#ifndef BE_ROUTINES_POLAR_H
#define BE_ROUTINES_POLAR_H

#include "routines/method.h"

typedef struct {
    be_block r;            /* with zeros below its diagonal */
    double largest, least; /* bounds on the singular values, but for bad luck; `least` may be 0 */
    double *values;        /* on the host, descending */
    bool has_values;
    be_block u, v;
} be_triangle_svd;

/* Copies the upper triangle of the first rows of `factors`, and finds the bounds. */
be_triangle_svd be_begin_svd(be_checker *checker, be_block factors);

/* The smallest singular value is at most this share of the largest. */
double be_largest_reciprocal_condition(const be_triangle_svd *svd);

/* Each result is checked. The second finds the values too, unless they are there. */
void be_find_singular_values(be_checker *checker, be_triangle_svd *svd);
void be_find_singular_vectors(be_checker *checker, be_triangle_svd *svd);

#endif
