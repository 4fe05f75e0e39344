#ifndef BE_PUBLIC_GEMM_H
#define BE_PUBLIC_GEMM_H

#include "public/errors.h"

#include <breakeven/matrix.h>

/* The checks of be_gemm_complex, without the work. */
be_status be_check_product(const double alpha[2], be_op op_a, const be_matrix *a, be_op op_b,
                           const be_matrix *b, const double beta[2], const be_matrix *c);

#endif
