/* The arguments of BLAS's and LAPACK's routines, as a program gives them and as a library takes
 * them. */
#ifndef BE_BACKEND_CPU_ARGUMENTS_H
#define BE_BACKEND_CPU_ARGUMENTS_H

#include "backend/cpu/blas.h"
#include "base/numbers.h"
#include "routines/expand.h"

/* All of Fortran's arguments are addresses. CBLAS's letters and integers are values, whose high
 * half may be junk. Its real scalars are addresses here too. */
typedef union {
    void *address;
    int64_t value;
} be_word;

/* be_GEMM_words and so on: the arguments by name. They lie as an array would, with CBLAS's
 * layout last. */
#define BE_WORD_FIELD(unused, KIND, name) be_word name;
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    typedef struct {                                                                               \
        BE_EACH_ARGUMENT(BE_WORD_FIELD, , __VA_ARGS__) be_word layout;                             \
    } be_##NAME##_words;
#include "routines/routines.def"

/* A routine of one library. */
typedef struct {
    be_procedure *function;
    be_routine routine;
    be_type type;
    bool cblas, is_ilp64;
} be_callee;

/* Its function is NULL if neither the library nor one that it depends on has the routine. */
be_callee be_blas_callee(const be_blas *blas, be_routine routine, be_type type);

BE_ALWAYS_INLINE int64_t be_integer_in(bool cblas, bool is_ilp64, be_word word)
{
    if (cblas)
        return is_ilp64 ? word.value : (int32_t)word.value;
    return is_ilp64 ? *(const int64_t *)word.address : *(const int32_t *)word.address;
}

enum { BE_CBLAS_UPPER = 121 };

/* The letter of any of CBLAS's options, which have different numbers; or 0. */
BE_ALWAYS_INLINE char be_cblas_letter(be_word word)
{
#define BE_MATCH_OPTION(name, first, values)                                                       \
    if ((first) && (unsigned)word.value - (first) < sizeof(values) - 1)                            \
        return (values)[(unsigned)word.value - (first)];
    BE_OPTIONS(BE_MATCH_OPTION)
    return 0;
}

/* How CBLAS passes each kind of argument: X(its C type, how that is held in a word, name). Integers
 * are declared with 64 bits, which serves both widths. Real scalars come by value. */
#define BE_CBLAS_OPTION(X, type, name) X(int64_t, INTEGER, name)
#define BE_CBLAS_SIZE BE_CBLAS_OPTION
#define BE_CBLAS_LEADING BE_CBLAS_OPTION
#define BE_CBLAS_STRIDE BE_CBLAS_OPTION
#define BE_CBLAS_MATRIX(X, type, name) X(void *, ADDRESS, name)
#define BE_CBLAS_VECTOR BE_CBLAS_MATRIX
#define BE_CBLAS_REAL(X, type, name) X(BE_REAL_OF_##type, NUMBER, name)
#define BE_CBLAS_SCALAR(X, type, name) BE_SCALAR_OF_##type(X, type, name)
#define BE_REAL_OF_BE_FLOAT float
#define BE_REAL_OF_BE_DOUBLE double
#define BE_REAL_OF_BE_COMPLEX_FLOAT float
#define BE_REAL_OF_BE_COMPLEX_DOUBLE double
#define BE_SCALAR_OF_BE_FLOAT BE_CBLAS_REAL
#define BE_SCALAR_OF_BE_DOUBLE BE_CBLAS_REAL
#define BE_SCALAR_OF_BE_COMPLEX_FLOAT BE_CBLAS_MATRIX
#define BE_SCALAR_OF_BE_COMPLEX_DOUBLE BE_CBLAS_MATRIX

/* NOLINTBEGIN(bugprone-macro-parentheses): these are pieces of lists */
#define BE_CBLAS_PARAMETER(type, KIND, name) BE_CBLAS_##KIND(BE_AS_PARAMETER, type, name)
#define BE_AS_PARAMETER(c_type, HELD, name) , c_type name
#define BE_CBLAS_VALUE(type, KIND, name) BE_CBLAS_##KIND(BE_AS_VALUE, type, name)
#define BE_AS_VALUE(c_type, HELD, name) , BE_FROM_##HELD(c_type, words->name)
#define BE_FROM_INTEGER(c_type, word) word.value
#define BE_FROM_ADDRESS(c_type, word) word.address
#define BE_FROM_NUMBER(c_type, word) *(const c_type *)word.address
#define BE_FORTRAN_PARAMETER(unused, KIND, name) , void *name
#define BE_FORTRAN_VALUE(unused, KIND, name) , words->name.address
#define BE_COUNT_LETTER(unused, KIND, name)                                                        \
    +(BE_##KIND##_ARGUMENT == BE_OPTION_ARGUMENT || BE_##KIND##_ARGUMENT == BE_LETTER_ARGUMENT)
/* NOLINTEND(bugprone-macro-parentheses) */

/* be_pass_fortran_GEMM, be_pass_cblas_GEMM and so on call `function` with the words. After its
 * arguments, Fortran takes the length of each letter. More than that does no harm. */
#define BE_PASS_TO_FORTRAN(lengths, ones, ...)                                                     \
    ((void (*)(BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_PARAMETER, , __VA_ARGS__)) BE_UNWRAP lengths))  \
         function)(BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_VALUE, , __VA_ARGS__)) BE_UNWRAP ones)
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    BE_ALWAYS_INLINE void be_pass_fortran_##NAME(be_procedure *function, be_type type,             \
                                                 const be_##NAME##_words *words)                   \
    {                                                                                              \
        enum { letters = BE_EACH_ARGUMENT(BE_COUNT_LETTER, , __VA_ARGS__) };                       \
        _Static_assert(letters <= 4, #NAME " has more letters than get a length");                 \
        (void)type;                                                                                \
        if (letters <= 2)                                                                          \
            BE_PASS_TO_FORTRAN((, size_t, size_t), (, 1, 1), __VA_ARGS__);                         \
        else                                                                                       \
            BE_PASS_TO_FORTRAN((, size_t, size_t, size_t, size_t), (, 1, 1, 1, 1), __VA_ARGS__);   \
    }
#include "routines/routines.def"

#define BE_PASS_TO_CBLAS(name, TYPE, ...)                                                          \
    if (type == (TYPE))                                                                            \
        ((void (*)(int64_t layout BE_EACH_ARGUMENT(BE_CBLAS_PARAMETER, TYPE, __VA_ARGS__)))        \
             function)(words->layout.value BE_EACH_ARGUMENT(BE_CBLAS_VALUE, TYPE, __VA_ARGS__));
#define BLAS(NAME, family, names, volume, ...)                                                     \
    BE_ALWAYS_INLINE void be_pass_cblas_##NAME(be_procedure *function, be_type type,               \
                                               const be_##NAME##_words *words)                     \
    {                                                                                              \
        BE_EACH_NAME(BE_PASS_TO_CBLAS, names, __VA_ARGS__)                                         \
    }
#include "routines/routines.def"

/* The same for any routine. */
void be_pass_words(const be_callee *callee, const be_word *words);

/* Decodes and describes a call. False if netlib would refuse it, if it is a workspace query, or if
 * the routine is only timed. Its sizes are read in any case. */
bool be_read_words(const be_callee *callee, const be_word *words, be_call *call);

/* The words of a described call's first member. They point into `call` and into this. They work for
 * either integer width, provided that the sizes fit it. */
typedef struct {
    be_word words[BE_MOST_ARGUMENTS + 1];
    be_scalar alpha, beta;
} be_arguments;

void be_write_words(const be_callee *callee, const be_call *call, be_arguments *arguments);

/* Both of those, for each member. */
void be_pass_call(const be_callee *callee, const be_call *call);

/* Asks for the workspaces' best lengths, which LAPACK leaves in their first elements. Does nothing
 * if the routine takes no lengths. */
void be_query_workspaces(const be_callee *callee, const be_call *call);

/* For workspaces of our own. The first gives the call their best lengths, but shortens neither
 * lrwork nor liwork, and returns their bytes in all. The second puts them into that much memory. */
int64_t be_find_workspaces(const be_callee *callee, be_call *call);
void be_place_workspaces(be_call *call, void *memory);

#endif
