/* One call of a loop of NumPy's, in our terms. */
#ifndef BE_INTERPOSE_PYTHON_GUFUNC_H
#define BE_INTERPOSE_PYTHON_GUFUNC_H

#include "interpose/binding.h"

enum { BE_MOST_GUFUNC_OPERANDS = 7 };

/* A PyUFuncGenericFunction. It changes `operands`. */
typedef void be_numpy_loop(char **operands, const intptr_t *sizes, const intptr_t *steps,
                           void *data);

/* What a loop computes. */
typedef enum {
    BE_LOOP_MATMUL,
    BE_LOOP_SOLVE,
    BE_LOOP_INV,
    BE_LOOP_DET,
    BE_LOOP_SLOGDET,
    BE_LOOP_CHOLESKY,
    BE_LOOP_EIGH,
    BE_LOOP_QR,
    BE_LOOP_QR_Q,
    BE_LOOP_SVD,
    BE_LOOP_LSTSQ
} be_loop_task;

/* No size is 0, and no output shares memory with another operand. */
typedef struct {
    be_loop_task task;
    char option; /* LAPACK's uplo, or the jobz of an SVD */
    be_type type;
    be_binding *binding; /* of the routine that NumPy's loop calls */
    int64_t members;
    int count;
    /* The inputs, then the outputs. A vector is a column. */
    be_block operands[BE_MOST_GUFUNC_OPERANDS];
    int64_t element_bytes[BE_MOST_GUFUNC_OPERANDS];
    struct {
        be_numpy_loop *loop;
        const intptr_t *sizes, *steps;
        int size_count;
        void *data;
    } own;
} be_gufunc_call;

/* Has NumPy's own loop do those members. */
void be_run_own_loop(const be_gufunc_call *call, be_range members);

/* Each returns false if it has done nothing. */
bool be_serve_stack(const be_gufunc_call *call, be_dispatcher *dispatcher);
bool be_serve_large(const be_gufunc_call *call, be_dispatcher *dispatcher);

#endif
