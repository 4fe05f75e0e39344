/* The entry points, made from routines/routines.def: dgetrf_0 to dgetrf_11, cblas_dgemm_0 and so
 * on, one for each library that may define the routine. Each hands its arguments on as they came.
 */
#include "interpose/serve_gemm.h"

#define FORTRAN_WORD(unused, KIND, name) .name = {name},
#define CBLAS_WORD(type, KIND, name) BE_CBLAS_##KIND(AS_WORD, type, name)
#define AS_WORD(c_type, HELD, name) .name = {TO_##HELD(name)},
#define TO_INTEGER(name) .value = (name)
#define TO_ADDRESS(name) name
#define TO_NUMBER(name) &(name)

#define FORTRAN_NAME(unused, KIND, name) , name
#define NAMES(...) BE_LIST(BE_EACH_ARGUMENT(FORTRAN_NAME, , __VA_ARGS__))
#define PARAMETERS(...) BE_LIST(BE_EACH_ARGUMENT(BE_FORTRAN_PARAMETER, , __VA_ARGS__))

/* Whatever the integers' width: if this misjudges a call, that only runs plain. */
#define OR_SIZE(unused, KIND, name)                                                                \
    | (BE_##KIND##_ARGUMENT == BE_SIZE_ARGUMENT ? *(const uint32_t *)(name) : 0)

BE_ALWAYS_INLINE bool has_small_kernel(be_routine routine)
{
    return routine == BE_SYRK || be_small_routine_of(routine) < BE_SMALL_LAPACK_COUNT;
}

/* Without a branch, or GCC would copy all the arguments off the stack and back. */
BE_ALWAYS_INLINE be_procedure *next_for(const be_binding *binding, uint32_t sizes,
                                        be_procedure *serve)
{
    const uintptr_t runs_plain = (uintptr_t)be_is_in_tiny_call() & (sizes < BE_TINY_SIZE);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (be_procedure *)((uintptr_t)serve +
                            runs_plain * ((uintptr_t)binding->callee.function - (uintptr_t)serve));
}

/* GEMM's entry points inline its fast path. The others jump on, with the lengths of their letters.
 */
#define FORTRAN_ENTRY(slot, symbol, type, NAME, ...)                                               \
    static int symbol##slot(PARAMETERS(__VA_ARGS__), size_t first, size_t second, size_t third,    \
                            size_t fourth)                                                         \
    {                                                                                              \
        be_binding *binding = &be_bindings[slot][BE_##NAME][type][false];                          \
        if (BE_##NAME == BE_GEMM) {                                                                \
            const be_##NAME##_words words = {                                                      \
                BE_EACH_ARGUMENT(FORTRAN_WORD, , __VA_ARGS__).layout = {NULL}};                    \
            be_serve_gemm(binding, type, false, (const void *)&words);                             \
            return 0;                                                                              \
        }                                                                                          \
        be_entered = binding;                                                                      \
        be_procedure *next = has_small_kernel(BE_##NAME)                                           \
                                 ? (be_procedure *)be_serve_fortran_##NAME                         \
                                 : next_for(binding, 0 BE_EACH_ARGUMENT(OR_SIZE, , __VA_ARGS__),   \
                                            (be_procedure *)be_serve_fortran_##NAME);              \
        return ((__typeof__(symbol##slot) *)next)(NAMES(__VA_ARGS__), first, second, third,        \
                                                  fourth);                                         \
    }

#define be_serve_cblas_GEMM(binding, type, words) be_serve_gemm(binding, type, true, words)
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
