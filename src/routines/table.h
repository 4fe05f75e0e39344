/* What routines.def says of each routine. */
#ifndef BE_ROUTINES_TABLE_H
#define BE_ROUTINES_TABLE_H

#include "base/scalar.h"

typedef enum {
#define NETLIB(interface, NAME, ...) BE_##NAME,
#define KERNEL(NAME, ...) BE_##NAME,
#include "routines/routines.def"
    BE_ROUTINE_COUNT
} be_routine;

/* Those that programs call come first. */
enum { BE_NETLIB_COUNT = BE_GETRF_BATCHED, BE_MOST_ARGUMENTS = 24 };

typedef enum { BE_BLAS, BE_LAPACK, BE_TIMED, BE_KERNEL } be_interface;

/* An argument goes to the field of be_call that has its name, unless its kind says otherwise. */
typedef enum {
    BE_OPTION_ARGUMENT,
    BE_SIZE_ARGUMENT,
    BE_SCALAR_ARGUMENT,     /* of the routine's type */
    BE_REAL_ARGUMENT,       /* a scalar that is real in any type */
    BE_MATRIX_ARGUMENT,     /* followed by its leading dimension */
    BE_LEADING_ARGUMENT,    /* goes to that matrix's column_step */
    BE_VECTOR_ARGUMENT,     /* followed by its stride */
    BE_STRIDE_ARGUMENT,     /* goes to that vector's row_step */
    BE_ARRAY_ARGUMENT,      /* of the routine's type, without gaps */
    BE_REALS_ARGUMENT,      /* an array that is real in any type */
    BE_INTEGERS_ARGUMENT,   /* an array of LP64's or ILP64's integers, or one of them */
    BE_GIVEN_REAL_ARGUMENT, /* its address goes to the field of `given` that has its name */
    BE_GIVEN_INTEGER_ARGUMENT,
    BE_WORK_ARGUMENT,
    BE_LENGTH_ARGUMENT,                      /* of a workspace; -1 makes the call a query */
    BE_LETTER_ARGUMENT,                      /* an option that is only passed on */
    BE_OTHER_ARGUMENT,                       /* anything else that is */
    BE_FOUND_ARGUMENT = BE_INTEGERS_ARGUMENT /* the number of eigenvalues; goes to `found` */
} be_argument_kind;

typedef struct {
    uint16_t kind;
    uint16_t place; /* in a be_call, in bytes */
} be_argument;

typedef struct {
    be_interface interface;
    int count; /* of its arguments */
    const struct be_family *family;
    const char
        *symbols[BE_TYPE_COUNT]; /* Fortran's, like "dgemm_"; NULL for a type that it lacks */
    be_argument arguments[BE_MOST_ARGUMENTS];
    const char *name, *kinds; /* of a kernel */
} be_routine_entry;

extern const be_routine_entry be_routines[BE_ROUTINE_COUNT];

bool be_has_argument(be_routine routine, be_argument_kind kind);

typedef struct {
    char text[32];
} be_name;

/* Like "dtrsm". Empty for a type that the routine lacks. */
be_name be_routine_name(be_routine routine, be_type type);

/* The size of an operand's elements. The kinds are t for the call's type, v for an array of that, r
 * for its real type, d for double, i for int32_t and b for int8_t. */
int64_t be_kind_bytes(char kind, be_type type);

#endif
