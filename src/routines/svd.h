/* What least squares shares with the SVD. Both begin with the QR of A, or of A' if that is taller.
 */
#ifndef BE_ROUTINES_SVD_H
#define BE_ROUTINES_SVD_H

#include "routines/family.h"
#include "routines/polar.h"

typedef struct {
    be_block factors, tau;
} be_tall_qr;

/* Of a copy, which is screened. */
be_tall_qr be_factor_tall(be_checker *checker);

/* C = Q C, or Q' C. */
void be_apply_q(be_checker *checker, be_tall_qr qr, bool is_adjoint, be_block c);

/* Writes as many of A's left singular vectors as U has columns, and as many right ones as VT has
 * rows. Either may have none. */
void be_write_singular_vectors(be_checker *checker, be_tall_qr qr, const be_triangle_svd *svd,
                               be_block u, be_block vt);

/* Into the call's `s`. */
void be_put_singular_values(const be_checker *checker, const be_triangle_svd *svd);

/* Of that QR, with the singular values, and with `vectors` of the long side's singular vectors. */
be_cost be_svd_cost(const be_call *call, int64_t vectors);

/* The values of an ill-conditioned matrix come from a bidiagonal form (polar.h). */
double be_bidiagonal_launches(const be_call *call);

/* What one core takes to turn one side's singular vectors by one rotation after another. */
double be_rotating_seconds(const be_call *call);

#endif
