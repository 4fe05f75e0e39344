/* The entry points of every routine but GEMM, made from the list in base/routines.h. Each hands its
 * arguments on as they came. */
#include "interpose/serve.h"

#define UP_TO_1(X) X(0)
#define UP_TO_2(X) UP_TO_1(X), X(1)
#define UP_TO_3(X) UP_TO_2(X), X(2)
#define UP_TO_4(X) UP_TO_3(X), X(3)
#define UP_TO_5(X) UP_TO_4(X), X(4)
#define UP_TO_6(X) UP_TO_5(X), X(5)
#define UP_TO_7(X) UP_TO_6(X), X(6)
#define UP_TO_8(X) UP_TO_7(X), X(7)
#define UP_TO_9(X) UP_TO_8(X), X(8)
#define UP_TO_10(X) UP_TO_9(X), X(9)
#define UP_TO_11(X) UP_TO_10(X), X(10)
#define UP_TO_12(X) UP_TO_11(X), X(11)
#define UP_TO_13(X) UP_TO_12(X), X(12)
#define UP_TO_14(X) UP_TO_13(X), X(13)
#define UP_TO_15(X) UP_TO_14(X), X(14)
#define UP_TO_16(X) UP_TO_15(X), X(15)
#define UP_TO_17(X) UP_TO_16(X), X(16)
#define UP_TO_18(X) UP_TO_17(X), X(17)
#define UP_TO_19(X) UP_TO_18(X), X(18)
#define UP_TO_20(X) UP_TO_19(X), X(19)
#define UP_TO_21(X) UP_TO_20(X), X(20)
#define UP_TO_22(X) UP_TO_21(X), X(21)
#define UP_TO_23(X) UP_TO_22(X), X(22)

typedef void *address;
#define ADDRESS_PARAMETER(index) address w##index
#define ADDRESS_WORD(index)                                                                        \
    {                                                                                              \
        w##index                                                                                   \
    }

/* OpenBLAS's routines return an int that is 0, and some callers look at it. */
#define FORTRAN(slot, routine, family, type, count)                                                \
    static int fortran_##routine##_##slot(UP_TO_##count(ADDRESS_PARAMETER))                        \
    {                                                                                              \
        be_serve_##family(&be_bindings[slot][family][type][false],                                 \
                          (const be_word[]){UP_TO_##count(ADDRESS_WORD)});                         \
        return 0;                                                                                  \
    }

/* CBLAS's prototypes go by the count of Fortran's arguments. Integers are declared with 64 bits,
 * which serves both widths. */
#define INTEGER_PARAMETER(index) int64_t w##index
#define INTEGER_WORD(index)                                                                        \
    {                                                                                              \
        .value = w##index                                                                          \
    }
#define MATRIX_PARAMETERS(a) address a, int64_t ld##a
#define MATRIX_WORDS(a)                                                                            \
    {a},                                                                                           \
    {                                                                                              \
        .value = ld##a                                                                             \
    }

#define PARAMETERS_10(ALPHA, BETA)                                                                 \
    UP_TO_4(INTEGER_PARAMETER), ALPHA alpha, MATRIX_PARAMETERS(a), BETA beta, MATRIX_PARAMETERS(c)
#define WORDS_10(alpha, beta)                                                                      \
    UP_TO_4(INTEGER_WORD), {alpha}, MATRIX_WORDS(a), {beta}, MATRIX_WORDS(c)
#define PARAMETERS_11(ALPHA, BETA)                                                                 \
    UP_TO_6(INTEGER_PARAMETER), ALPHA alpha, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b)
#define WORDS_11(alpha, beta) UP_TO_6(INTEGER_WORD), {alpha}, MATRIX_WORDS(a), MATRIX_WORDS(b)
#define PARAMETERS_12(ALPHA, BETA)                                                                 \
    UP_TO_4(INTEGER_PARAMETER), ALPHA alpha, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b),           \
        BETA beta, MATRIX_PARAMETERS(c)
#define WORDS_12(alpha, beta)                                                                      \
    UP_TO_4(INTEGER_WORD), {alpha}, MATRIX_WORDS(a), MATRIX_WORDS(b), {beta}, MATRIX_WORDS(c)

/* Real factors come by value, and complex ones by address. */
#define ADDRESS_OF_float(factor) &(factor)
#define ADDRESS_OF_double(factor) &(factor)
#define ADDRESS_OF_address(factor) (factor)

#define CBLAS(slot, routine, family, type, count, ALPHA, BETA)                                     \
    static void cblas_##routine##_##slot(int64_t layout, PARAMETERS_##count(ALPHA, BETA))          \
    {                                                                                              \
        be_serve_cblas_##family(                                                                   \
            &be_bindings[slot][family][type][true],                                                \
            (const be_word[]){WORDS_##count(ADDRESS_OF_##ALPHA(alpha), ADDRESS_OF_##BETA(beta)),   \
                              {.value = layout}});                                                 \
    }

#define LAPACK(routine, family, type, count, ALPHA, BETA)                                          \
    BE_EACH_SLOT(FORTRAN, routine, family, type, count)
#define BLAS(routine, family, type, count, ALPHA, BETA)                                            \
    BE_EACH_SLOT(FORTRAN, routine, family, type, count)                                            \
    BE_EACH_SLOT(CBLAS, routine, family, type, count, ALPHA, BETA)

/* A Hermitian result has a real beta, and HERK a real alpha too. */
#define FACTORS_herk(real) real, real
#define FACTORS_her2k(real) address, real
#define FACTORS_hemm(real) address, address
#define WITH(X, ...) X(__VA_ARGS__)

#define IN_REAL(X, family, stem, count)                                                            \
    X(s##stem, BE_##family, BE_FLOAT, count, float, float)                                         \
    X(d##stem, BE_##family, BE_DOUBLE, count, double, double)
#define IN_COMPLEX(X, family, stem, count)                                                         \
    WITH(X, c##stem, BE_##family, BE_COMPLEX_FLOAT, count, FACTORS_OF_##X(stem, float))            \
    WITH(X, z##stem, BE_##family, BE_COMPLEX_DOUBLE, count, FACTORS_OF_##X(stem, double))
#define IN_ALL(X, family, stem, count)                                                             \
    IN_REAL(X, family, stem, count)                                                                \
    X(c##stem, BE_##family, BE_COMPLEX_FLOAT, count, address, address)                             \
    X(z##stem, BE_##family, BE_COMPLEX_DOUBLE, count, address, address)
#define FACTORS_OF_BLAS(stem, real) FACTORS_##stem(real)
#define FACTORS_OF_LAPACK(stem, real) address, address

#define OF_BLAS(family, stem, types, count, ...) IN_##types(BLAS, family, stem, count)
#define OF_LAPACK(family, stem, types, count, ...) IN_##types(LAPACK, family, stem, count)
BE_LEVEL_3(OF_BLAS)
BE_LAPACK(OF_LAPACK)
BE_LAPACK_WATCHED(OF_LAPACK)

#undef LAPACK
#undef BLAS
#define LAPACK(routine, family, type, ...)                                                         \
    [family][type][false] = {BE_EACH_SLOT(BE_LIST_ENTRY, fortran_##routine)},
#define BLAS(routine, family, type, ...)                                                           \
    [family][type] = {{BE_EACH_SLOT(BE_LIST_ENTRY, fortran_##routine)},                            \
                      {BE_EACH_SLOT(BE_LIST_ENTRY, cblas_##routine)}},
be_routine *const be_routine_entries[BE_FAMILY_COUNT][BE_TYPE_COUNT][2][BE_ENTRY_SLOTS] = {
    BE_LEVEL_3(OF_BLAS) BE_LAPACK(OF_LAPACK) BE_LAPACK_WATCHED(OF_LAPACK)};
