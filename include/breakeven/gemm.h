#ifndef BREAKEVEN_GEMM_H
#define BREAKEVEN_GEMM_H

#include <breakeven/matrix.h>

/* C = alpha op_a(A) op_b(B) + beta C, for each member of C. A and B have as many members, or one
 * that serves for all. The three have one type and one context, and any layouts; C must not overlap
 * A or B. With beta = 0 the old C plays no part, and with alpha = 0 neither do A and B.
 *
 * On the GPU the work is queued, and a fault may show only when C is read. BE_ERROR_INPUT changes
 * nothing. */
BE_EXPORT be_status be_gemm(double alpha, be_op op_a, be_matrix *a, be_op op_b, be_matrix *b,
                            double beta, be_matrix *c);

/* The same with factors {real, imaginary}. For real matrices their imaginary parts must be 0. */
BE_EXPORT be_status be_gemm_complex(const double alpha[2], be_op op_a, be_matrix *a, be_op op_b,
                                    be_matrix *b, const double beta[2], be_matrix *c);

#endif
