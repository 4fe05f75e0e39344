/* LAPACK on the small route: LU, Cholesky and triangular solves, on the calling thread. */
#ifndef BE_BACKEND_CPU_SMALL_LAPACK_H
#define BE_BACKEND_CPU_SMALL_LAPACK_H

#include "backend/cpu/small.h"
#include "base/numbers.h"

/* X(NAME) for each routine that has a kernel. */
#define BE_EACH_SMALL_LAPACK(X) X(GETRF) X(GETRS) X(GESV) X(POTRF) X(POTRS) X(POSV) X(TRTRS)

#define BE_NUMBER_SMALL_LAPACK(NAME) BE_SMALL_##NAME,
typedef enum {
    BE_EACH_SMALL_LAPACK(BE_NUMBER_SMALL_LAPACK) BE_SMALL_LAPACK_COUNT
} be_small_routine;

enum { BE_SMALL_LAPACK_LIMIT = 32 }; /* of m, n and nrhs; a power of two */

/* In double, the bounds of a moderate number and of a pivot's loss. small_lapack.c explains them.
 */
#define BE_HUGE_DOUBLE 0x1p400
#define BE_MOST_LOSS_DOUBLE 0x1p36

/* Under netlib's names, with capital letters. What a routine lacks is 0, but m is always A's. */
typedef struct {
    be_small_routine routine;
    char uplo, trans, diag;
    bool is_ilp64;
    int64_t m, n, nrhs, lda, ldb;
    void *a, *b, *ipiv, *info;
} be_lapack_args;

/* Takes a valid call whose sizes are positive and within the limit, and whose matrices do not
 * overlap. It answers only where every LAPACK gives info = 0 and finite numbers. Otherwise it
 * returns false and has written nothing, but may have raised any floating-point flag. So traps must
 * be off. Uses at most 9 KiB of stack. */
typedef bool be_small_solver(const be_lapack_args *call);

/* `simd` must not exceed be_best_simd(). */
be_small_solver *be_small_lapack(be_simd simd, be_type type);

/* BE_SMALL_LAPACK_COUNT if it has no kernel. */
BE_ALWAYS_INLINE be_small_routine be_small_routine_of(be_routine routine)
{
#define BE_MATCH_SMALL_LAPACK(NAME) routine == BE_##NAME ? BE_SMALL_##NAME:
    return BE_EACH_SMALL_LAPACK(BE_MATCH_SMALL_LAPACK) BE_SMALL_LAPACK_COUNT;
}

/* For any sizes, valid or not. */
BE_ALWAYS_INLINE bool be_fits_small_lapack(const be_lapack_args *call)
{
    const bool solves = call->routine != BE_SMALL_GETRF && call->routine != BE_SMALL_POTRF;
    return (((uint64_t)call->m - 1) | ((uint64_t)call->n - 1) | ((uint64_t)call->nrhs - solves)) <
           BE_SMALL_LAPACK_LIMIT;
}

/* Of a described call of a routine that has a kernel. */
static inline be_lapack_args be_as_lapack(const be_call *call)
{
    return (be_lapack_args){be_small_routine_of(call->routine),
                            call->uplo,
                            call->trans,
                            call->diag,
                            call->is_ilp64,
                            call->a.rows,
                            call->n,
                            call->nrhs,
                            call->a.column_step,
                            call->b.column_step,
                            call->a.elements,
                            call->b.elements,
                            call->ipiv.elements,
                            call->info.elements};
}

#endif
