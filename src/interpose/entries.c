/* The entry points, made from routines/routines.def: dgetrf_0 to dgetrf_11, cblas_dgemm_0 and so
 * on, one for each library that may define the routine. Each hands its arguments on as they came.
 */
#include "interpose/serve_gemm.h"

#define be_serve_fortran_GEMM(binding, type, words) be_serve_gemm(binding, type, false, words)
#define be_serve_cblas_GEMM(binding, type, words) be_serve_gemm(binding, type, true, words)

#define FORTRAN_WORD(unused, KIND, name) .name = {name},
#define CBLAS_WORD(type, KIND, name) BE_CBLAS_##KIND(AS_WORD, type, name)
#define AS_WORD(c_type, HELD, name) .name = {TO_##HELD(name)},
#define TO_INTEGER(name) .value = (name)
#define TO_ADDRESS(name) name
#define TO_NUMBER(name) &(name)

/* OpenBLAS's routines return an int that is 0, and some callers look at it. */
#define FORTRAN_ENTRY(slot, symbol, type, NAME, ...)                                               \
    static int symbol##slot(BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_PARAMETER, , __VA_ARGS__)))        \
    {                                                                                              \
        const be_##NAME##_words words = {                                                          \
            BE_EACH_ARGUMENT(FORTRAN_WORD, , __VA_ARGS__).layout = {NULL}};                        \
        be_serve_fortran_##NAME(&be_bindings[slot][BE_##NAME][type][false], type, &words);         \
        return 0;                                                                                  \
    }

#define CBLAS_ENTRY(slot, symbol, type, NAME, ...)                                                 \
    static void cblas_##symbol##slot(                                                              \
        int64_t layout BE_EACH_ARGUMENT(BE_CBLAS_PARAMETER, type, __VA_ARGS__))                    \
    {                                                                                              \
        const be_##NAME##_words words = {                                                          \
            BE_EACH_ARGUMENT(CBLAS_WORD, type, __VA_ARGS__).layout = {.value = layout}};           \
        be_serve_cblas_##NAME(&be_bindings[slot][BE_##NAME][type][true], type, &words);            \
    }

#define IN_EACH_SLOT(symbol, type, ENTRY, ...) BE_EACH_SLOT(ENTRY, symbol, type, __VA_ARGS__)
#define NETLIB(interface, NAME, family, names, volume, ...)                                        \
    BE_EACH_NAME(IN_EACH_SLOT, names, FORTRAN_ENTRY, NAME, __VA_ARGS__)
#include "routines/routines.def"
#define BLAS(NAME, family, names, volume, ...)                                                     \
    BE_EACH_NAME(IN_EACH_SLOT, names, CBLAS_ENTRY, NAME, __VA_ARGS__)
#include "routines/routines.def"

#define ADDRESS(slot, name) (be_procedure *)name##slot,
#define LIST(symbol, type, NAME, cblas, prefix)                                                    \
    [BE_##NAME][type][cblas] = {BE_EACH_SLOT(ADDRESS, prefix##symbol)},
be_procedure *const be_entries[BE_NETLIB_COUNT][BE_TYPE_COUNT][2][BE_ENTRY_SLOTS] = {
#define NETLIB(interface, NAME, family, names, ...) BE_EACH_NAME(LIST, names, NAME, false, )
#include "routines/routines.def"
#define BLAS(NAME, family, names, ...) BE_EACH_NAME(LIST, names, NAME, true, cblas_)
#include "routines/routines.def"
};
