/* The check of a solver's result, in O(n^2), while that is still on the GPU. A vendor's solver can
 * be wrong and yet return info = 0.
 *
 * A check multiplies the input and the result by a random vector, and compares. The solver
 * overwrites its input, so the check comes in two halves, and needs no copy of a matrix. */
#ifndef BE_CHECK_CHECK_H
#define BE_CHECK_CHECK_H

#include "check/probe.h"

typedef struct {
    void (*before)(be_checker *checker); /* sees the input; may fill checker->kept */
    void (*after)(be_checker *checker);  /* sees the result, and states what it expects */
} be_check;

/* NULL for level 3. Every routine of LAPACK that is served has one. */
const be_check *be_check_of(be_family family);

/* lu.c, cholesky.c, qr.c and eigen.c. Those for Hermitian matrices and unitary ones serve the real
 * types too. */
extern const be_check be_check_getrf, be_check_getrs, be_check_getri, be_check_gesv;
extern const be_check be_check_potrf, be_check_potrs, be_check_posv;
extern const be_check be_check_geqrf, be_check_ungqr;
extern const be_check be_check_heevd;

#endif
