/* A product that is checked and planned once, for a shape that repeats. It works at any size, and
 * is faster than be_gemm up to about 48 x 48, where be_gemm's own overhead shows. */
#ifndef BREAKEVEN_PREPARED_H
#define BREAKEVEN_PREPARED_H

#include <breakeven/gemm.h>

typedef struct be_prepared_gemm be_prepared_gemm;

/* Takes the arguments of be_gemm, and refuses the same ones. The matrices are only examples of
 * their shapes: they are not read, changed or kept. *prepared belongs to no context, and is NULL
 * after a failure. */
BE_EXPORT be_status be_gemm_prepare(double alpha, be_op op_a, const be_matrix *a, be_op op_b,
                                    const be_matrix *b, double beta, const be_matrix *c,
                                    be_prepared_gemm **prepared);

/* The same for be_gemm_complex. */
BE_EXPORT be_status be_gemm_prepare_complex(const double alpha[2], be_op op_a, const be_matrix *a,
                                            be_op op_b, const be_matrix *b, const double beta[2],
                                            const be_matrix *c, be_prepared_gemm **prepared);

/* be_gemm with the prepared factors and ops, on matrices that have the type, layout, rows, columns
 * and batch of their examples. A small product goes straight to its kernel if they also have the
 * examples' `leading` and `stride`, are current on the host and not pinned to the GPU, and no
 * profile is being taken. */
BE_EXPORT be_status be_prepared_gemm_run(const be_prepared_gemm *prepared, be_matrix *a,
                                         be_matrix *b, be_matrix *c);

/* Computes the product on the CPU, on arrays that have the examples' shapes (be_matrix_shape_of). C
 * must not overlap A or B. The only check is for NULL, and no profile counts the call. The adjoint
 * of a complex matrix whose layout differs from C's is copied, which may give BE_ERROR_MEMORY. Any
 * number of threads may use one `prepared` at once. */
BE_EXPORT be_status be_prepared_gemm_run_arrays(const be_prepared_gemm *prepared, const void *a,
                                                const void *b, void *c);

/* Accepts NULL. */
BE_EXPORT void be_prepared_gemm_destroy(be_prepared_gemm *prepared);

#endif
