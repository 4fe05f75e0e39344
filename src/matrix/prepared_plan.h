/* The implementation of the public be_prepared_gemm. */
#ifndef BE_MATRIX_PREPARED_PLAN_H
#define BE_MATRIX_PREPARED_PLAN_H

#include "backend/cpu/small_plan.h"
#include "matrix/view.h"

#include <breakeven/prepared.h>

/* Sets the matrix's `first` to its first element on the host, and packs its be_matrix_shape into
 * `form`, or sets that to 0 if the shape does not fit. Three comparisons then check a product. */
void be_digest_matrix(be_matrix *matrix);

/* The arrays hold A, B and C in that order, as the caller names them. */
struct be_prepared_gemm {
    uint64_t forms[3];     /* match no matrix, unless the product is too small for the GPU */
    bool is_swapped;       /* a row-major C = A B is the column-major C' = B' A' */
    bool is_planned;       /* whether `plan` does the work on the CPU, or only describes it */
    bool is_transposed[2]; /* conjugated but not transposed, which takes a transposed copy */
    be_small_plan plan;

    double alpha[2], beta[2];
    be_op ops[2];
    be_matrix_shape shapes[3];
};

/* Fills in the other members from the factors, ops and shapes, which must make a valid product. */
void be_prepare(be_prepared_gemm *prepared);

/* For a product that is not planned. BE_ERROR_MEMORY has changed nothing. */
be_status be_run_unplanned(const be_prepared_gemm *prepared, const void *a, const void *b, void *c,
                           be_error *error);

#endif
