/* Places one kernel's work on the library's matrices, moves them, and runs it. */
#ifndef BE_RUNTIME_LIBRARY_OPERATION_H
#define BE_RUNTIME_LIBRARY_OPERATION_H

#include "runtime/library/window.h"

enum { BE_MOST_OPERANDS = 4 };

typedef enum { BE_IGNORES, BE_READS, BE_WRITES, BE_UPDATES } be_access;

/* How a matrix becomes a kernel's block. The first block is m x n, and sets the others' sizes. A
 * vector is a row or a column; a `map` gets it repeated to m x n. */
typedef enum {
    BE_AS_GIVEN,
    BE_TURNED,
    BE_ROW_VALUES,      /* a vector of m */
    BE_COLUMN_VALUES,   /* a vector of n */
    BE_DIAGONAL_VALUES, /* a vector of the lesser of m and n */
    BE_LEADING_VALUES,  /* a vector of at most n */
    BE_ONE_VALUE,
    BE_TRIANGLE, /* m x m */
    BE_TURNED_TRIANGLE,
    BE_ITS_DIAGONAL /* a matrix whose diagonal has m elements */
} be_role;

typedef struct {
    const char *name; /* in a profile */
    be_kernel kernel;
    int options;
    int count;
    struct {
        const char *name; /* in a message */
        be_access access;
        be_role role;
    } operands[BE_MOST_OPERANDS];
} be_signature;

typedef struct {
    const be_signature *signature;
    const be_matrix *matrices[BE_MOST_OPERANDS];
    double alpha[2], beta[2];
    const be_gemm_batch *product; /* for that kernel: the same work, on the host's copies */
} be_operation;

/* That of the first operand that holds no integers. */
static inline be_type be_type_of(const be_operation *operation)
{
    return operation->matrices[operation->matrices[0]->storage->type == BE_INT32]->storage->type;
}

/* The operands have been checked, and the first is not empty. A card that is full or fails means
 * the host. Fails if values that it needs were lost, or as be_cpu_run does. */
be_status be_run_operation(const be_operation *operation, be_error *error);

/* The host's route for such work, if its operands have settled there and no other route is still to
 * be tried. Else BE_ROUTE_COUNT. */
be_route be_settled_route(const be_operation *operation);

#endif
