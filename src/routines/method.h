/* A method makes one of LAPACK's drivers out of steps that every back end has: BLAS, our kernels,
 * and the solvers that have rows. It runs on the host, and works with the check's tool kit
 * (check.h), so that once a step has failed the rest do nothing.
 *
 * checker->call has the operands on the GPU. A method changes only those that the call writes, and
 * puts the arrays that are results into checker->on_host itself.
 *
 * It runs twice. The first run only plans its room: it starts as if a step had failed, and so sees
 * no data. Wherever its way depends on data, that run must take the way that needs the most. */
#ifndef BE_ROUTINES_METHOD_H
#define BE_ROUTINES_METHOD_H

#include "routines/check.h"

/* The bytes of call->work that the method of the call's family needs. `shapes` has the operands'
 * steps on the GPU, and `on_host` has arrays of our own, which may change. */
be_status be_plan_method(be_check_link link, const be_call *shapes, be_call *on_host,
                         int64_t *bytes);

/* The checker needs its link and its call. Where there are fewer results than the call has room
 * for, their shapes in `on_host` shrink. BE_ERROR_INPUT if the method has declined the problem, or
 * if a check has failed. */
be_status be_run_method(be_checker *checker, be_call *on_host);

/* For be_take_doubles. */
bool be_has_room_for(const be_checker *checker, int64_t doubles);

/* The rest is for methods. */

bool be_is_planning(const be_checker *checker);

static inline bool be_goes_on(const be_checker *checker)
{
    return checker->status == BE_OK && checker->excess <= 1;
}

/* As be_take_doubles, in the call's type. */
be_block be_take_matrix(be_checker *checker, int64_t rows, int64_t columns);

/* Zeros in host memory, which last until the method ends. There are BE_HOST_VECTORS, and each has
 * room for a double for each of A's rows or columns, whichever are fewer. Those taken one after
 * another follow each other. */
enum { BE_HOST_VECTORS = 8 };
double *be_take_host_vector(be_checker *checker);

/* A rectangle of a matrix in the call's type. */
be_block be_within(const be_checker *checker, be_block block, int64_t first_row,
                   int64_t first_column, int64_t rows, int64_t columns);

/* Each step is a call without its type, its workspace and its `info`. This one is queued. */
void be_queue_step(be_checker *checker, be_call step);

/* A solver's step. It waits, and declines the problem unless info is 0. The second also runs the
 * check of the step's family. */
void be_unchecked_step(be_checker *checker, be_call step);
void be_checked_step(be_checker *checker, be_call step);

/* R = alpha X + beta R, where only the parts of X count. */
void be_combine(be_checker *checker, be_block r, double alpha, be_factor x, double beta);

static inline void be_assign(be_checker *checker, be_block r, be_factor x)
{
    be_combine(checker, r, 1, x, 0);
}

/* A copy in room of its own, with zeros outside the parts. */
be_block be_copy_of(be_checker *checker, be_factor x);

/* R = diagonal I + beta R */
void be_add_diagonal(be_checker *checker, be_block r, double diagonal, double beta);

/* R = op(A) op(B) */
void be_multiply(be_checker *checker, be_block r, char transa, be_block a, char transb, be_block b);

/* B = inverse(op(A)) B, checked, for a triangle of A as it is stored. */
void be_solve_triangle(be_checker *checker, be_factor a, char trans, be_block b);

/* The triangle of the matrix that the call's uplo and diag name. */
be_factor be_triangle_in(const be_checker *checker, be_block matrix);

/* Declines the problem unless the norm of A is moderate (screen.h), so that no solver meets a NaN.
 * Returns that norm, which is Frobenius's. */
double be_screen(be_checker *checker, be_factor a);

/* The largest sum of moduli in a column. */
double be_one_norm(be_checker *checker, be_factor a);

/* Between the GPU and host memory without gaps. */
void be_download(be_checker *checker, void *host, be_block block, int64_t element_bytes);
void be_upload(be_checker *checker, be_block block, const void *host, int64_t element_bytes);

/* In room of its own. */
be_block be_uploaded(be_checker *checker, const void *host, int64_t count, int64_t element_bytes);

/* Of a vector in the call's real type. */
void be_download_reals(be_checker *checker, double *values, be_block vector);

/* Each puts a result into one of checker->on_host's arrays. */
void be_put_real(const be_checker *checker, be_block array, int64_t index, double value);

static inline void be_put_integer(be_block array, int64_t index, int64_t value)
{
    ((int32_t *)array.elements)[index] = (int32_t)value;
}

/* checker->on_host, in which to shrink an array's rows or a matrix's columns. */
be_call *be_results(const be_checker *checker);

#endif
