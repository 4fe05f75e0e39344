/* The values of these enumerations never change. */
#ifndef BREAKEVEN_TYPES_H
#define BREAKEVEN_TYPES_H

/* A complex element is its real part and then its imaginary part, as in C, C++ and Fortran.
 * BE_INT32 is for pivots, orders and codes, and takes part in no arithmetic. */
typedef enum {
    BE_FLOAT = 0,
    BE_DOUBLE = 1,
    BE_COMPLEX_FLOAT = 2,
    BE_COMPLEX_DOUBLE = 3,
    BE_INT32 = 8
} be_type;

/* BE_OP_ADJOINT is the conjugate transpose. */
typedef enum { BE_OP_NONE = 0, BE_OP_TRANSPOSE = 1, BE_OP_ADJOINT = 2 } be_op;

/* Which elements are neighbours in memory: those of a column, or of a row. */
typedef enum { BE_COLUMN_MAJOR = 0, BE_ROW_MAJOR = 1 } be_layout;

typedef enum { BE_ON_HOST = 0, BE_ON_CARD = 1, BE_ANYWHERE = 2 } be_place;

#endif
