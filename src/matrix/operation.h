/* One kernel's work on the library's matrices, as the public functions state it. */
#ifndef BE_MATRIX_OPERATION_H
#define BE_MATRIX_OPERATION_H

#include "matrix/view.h"

enum { BE_MOST_MATRICES = 4 };

typedef enum { BE_READS, BE_WRITES, BE_UPDATES } be_access;

/* How a matrix becomes an operand of a kernel. The first operand is m x n, and sets the sizes of
 * the others. A vector is a row or a column, and BE_MAP repeats it to fill m x n. */
typedef enum {
    BE_AS_GIVEN,
    BE_TRANSPOSED,
    BE_ROW_VALUES,      /* a vector of m */
    BE_COLUMN_VALUES,   /* a vector of n */
    BE_DIAGONAL_VALUES, /* a vector of the lesser of m and n */
    BE_LEADING_VALUES,  /* a vector of at most n */
    BE_ONE_VALUE,
    BE_TRIANGLE, /* m x m */
    BE_TRANSPOSED_TRIANGLE,
    BE_ITS_DIAGONAL /* a matrix whose diagonal has m elements */
} be_role;

typedef struct {
    const char *name; /* in a profile */
    be_routine routine;
    int options;
    int count;
    struct {
        const char *name; /* in a message */
        be_access access;
        be_role role;
    } operands[BE_MOST_MATRICES];
} be_signature;

typedef struct {
    const be_signature *signature;
    const be_matrix *matrices[BE_MOST_MATRICES];
    double alpha[2], beta[2];
} be_operation;

/* The type of the first operand that does not hold integers. */
static inline be_type be_type_of(const be_operation *operation)
{
    return operation->matrices[operation->matrices[0]->buffer->type == BE_INT32]->buffer->type;
}

/* The operands have been checked, and the first is not empty. Fails as be_dispatch does. */
be_status be_run_operation(const be_operation *operation, be_error *error);

#endif
