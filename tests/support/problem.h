/* A seeded GEMM, and the verdict on its result.
 *
 *     be_problem *problem = be_problem_make(spec);
 *     multiply(&problem->call);
 *     if (!be_problem_check(problem, &error))
 *         fail_msg("%s", error.message);
 *     be_problem_free(problem);
 *
 * C holds NaN when beta = 0, and A and B do when alpha = 0. Around and between the columns lie
 * guards: signalling NaNs, which spoil a sum that reads them and change if they are written back.
 */
#ifndef BE_SUPPORT_PROBLEM_H
#define BE_SUPPORT_PROBLEM_H

#include "base/error.h"
#include "routines/gemm_args.h"

/* Where each matrix touches a page that faults. */
typedef enum { BE_FENCE_NONE, BE_FENCE_AFTER, BE_FENCE_BEFORE, BE_FENCE_COUNT } be_fence;

typedef struct {
    be_type type;
    int64_t m, n, k;
    uint64_t seed;
    const char *ops; /* two of the letters N, T and C; NULL draws them */
    /* {real, imaginary}; NULL draws among 0, 1, -1, real, imaginary and complex numbers. */
    const double *alpha, *beta;
    bool unpadded; /* otherwise each leading dimension has 0 to 5 spare rows */
    be_fence fence;
} be_problem_spec;

typedef struct {
    be_gemm_args call;
    char name[192]; /* the call and its seed, for messages */
} be_problem;

/* Exits if memory runs out. */
be_problem *be_problem_make(be_problem_spec spec);
void be_problem_free(be_problem *problem);

/* Puts back the C of before the product. */
void be_problem_reset(be_problem *problem);

/* Whether A, B and all guards are unchanged, and each entry of C is finite and within the rounding
 * error that any order of summation allows. Past 2^22 multiplications, the last is checked on all
 * four edges, and on one entry in each cell of a 64 x 64 grid. */
bool be_problem_check(const be_problem *problem, be_error *error);

#endif
