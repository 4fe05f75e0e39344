/* Each of LAPACK's routines in routines.def can be called as lapack.h declares it, with arguments
 * of the types that their kinds imply. Nothing here runs. */
#include "routines/expand.h"

#include <lapack.h>

typedef float scalar_BE_FLOAT, real_BE_FLOAT, real_BE_COMPLEX_FLOAT;
typedef double scalar_BE_DOUBLE, real_BE_DOUBLE, real_BE_COMPLEX_DOUBLE;
typedef lapack_complex_float scalar_BE_COMPLEX_FLOAT;
typedef lapack_complex_double scalar_BE_COMPLEX_DOUBLE;

/* What each kind points to, and what it adds after the last argument. */
#define OF_OPTION(type) char, (, 1)
#define OF_LETTER OF_OPTION
#define OF_SIZE(type) lapack_int, ()
#define OF_LEADING OF_SIZE
#define OF_STRIDE OF_SIZE
#define OF_LENGTH OF_SIZE
#define OF_INTEGERS OF_SIZE
#define OF_SCALAR(type) scalar_##type, ()
#define OF_MATRIX OF_SCALAR
#define OF_VECTOR OF_SCALAR
#define OF_ARRAY OF_SCALAR
#define OF_REAL(type) real_##type, ()
#define OF_REALS OF_REAL
#define OF_FOUND OF_SIZE
#define OF_GIVEN_INTEGER OF_SIZE
#define OF_GIVEN_REAL OF_REAL
#define OF_WORK(type) void, ()
#define OF_OTHER OF_WORK

#define APPLY(X, ...) X(__VA_ARGS__)
#define FIRST(pointee, length) , (pointee *)0 /* NOLINT(bugprone-macro-parentheses): a type */
#define SECOND(pointee, length) BE_UNWRAP length
#define POINTER(type, KIND, name) APPLY(FIRST, OF_##KIND(type))
#define HIDDEN_LENGTH(type, KIND, name) APPLY(SECOND, OF_##KIND(type))
#define CALL(symbol, type, ...)                                                                    \
    typedef __typeof__(symbol(                                                                     \
        BE_LIST(BE_EACH_ARGUMENT(POINTER, type, __VA_ARGS__))                                      \
            BE_EACH_ARGUMENT(HIDDEN_LENGTH, type, __VA_ARGS__))) result_of_##symbol;

#define BLAS(...)
#define NETLIB(interface, NAME, family, names, volume, ...) BE_EACH_NAME(CALL, names, __VA_ARGS__)
#include "routines/routines.def"
