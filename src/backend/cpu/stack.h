/* The small route's kernels for a stack of tiny matrices. The smallest real ones are vectorised
 * across matrices, and the rest take the kernels for one matrix in turn. */
#ifndef BE_BACKEND_CPU_STACK_H
#define BE_BACKEND_CPU_STACK_H

#include "routines/gemm_args.h"

typedef enum {
    BE_STACK_PRODUCT,    /* A B */
    BE_STACK_SOLVE,      /* inverse(A) B */
    BE_STACK_INVERSE,    /* inverse(A) */
    BE_STACK_CHOLESKY,   /* of the lower triangle, with zeros above */
    BE_STACK_DETERMINANT /* or its sign, if a logarithm is wanted */
} be_stack_task;

/* With any steps. All but a product are in double or complex double. No size is 0, and the results
 * share no memory with anything else. */
typedef struct {
    be_stack_task task;
    be_type type;
    int64_t count;
    be_block a, b, result;
    be_block logarithm; /* of the determinant's modulus, real; without elements if unwanted */
} be_stack;

/* A range of members does best if it is a multiple of this. */
enum { BE_STACK_GRAIN = 8 };

/* Whether they take it, and beat a loop over the program's routine. */
bool be_suits_stack_kernels(const be_stack *stack, bool has_threads);

/* Roughly. */
double be_stack_member_seconds(const be_stack *stack);

/* Does those members of a stack that suits. Where `info`, a floating-point flag or a number that is
 * not finite may be due, it sets the member's is_left instead, and its result may hold anything.
 * Raises and clears any flag, so traps must be off. Thread-safe. */
void be_run_stack(const be_stack *stack, be_range members, bool *is_left);

/* The vectorised kernel, for real matrices and right-hand sides up to this size. */
enum { BE_MOST_ACROSS = 8 };
typedef void be_stack_kernel(const be_stack *stack, be_range members, bool *is_left);

#endif
