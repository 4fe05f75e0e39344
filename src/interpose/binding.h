/* Which real routine stands behind one of our names, for one caller. Thread-safe, without locks. */
#ifndef BE_INTERPOSE_BINDING_H
#define BE_INTERPOSE_BINDING_H

#include "backend/cpu/arguments.h"
#include "runtime/route/router.h"

/* Never changed or freed. */
typedef struct be_binding {
    be_blas_gemm gemm; /* of the same library and kind of name; no routine if there is none */
    be_router *router; /* NULL if memory is short */
    bool wide;         /* whether its integers have 64 bits */
    bool passes_small_calls;
    be_callee callee; /* no routine, if the process has no library with this name */
    const struct be_binding *next;
} be_binding;

/* A page of calling code, and what it gets. */
typedef struct be_caller {
    uintptr_t page;
    const be_binding *binding;
    const struct be_caller *next;
} be_caller;

enum { BE_CALLER_LISTS = 64, BE_PAGE_BITS = 12 };

typedef struct {
    /* The same for every caller, when the program started with its BLAS. */
    _Atomic(const be_binding *) fixed;
    _Atomic(const be_caller *) callers[BE_CALLER_LISTS];
    _Atomic(const be_binding *) bindings;
    atomic_bool has_looked_for_fixed;
} be_symbol_state;

typedef struct {
    const char *name;
    be_family family;
    be_type type;
    bool cblas;
    bool suffixed; /* whether the name itself promises 64-bit integers */
    be_symbol_state *state;
} be_symbol;

#define BE_DEFINE_SYMBOL(name, family, type, cblas, suffixed)                                      \
    static be_symbol_state state_of_##name;                                                        \
    static const be_symbol symbol_##name = {#name, family, type, cblas, suffixed, &state_of_##name};

/* X(name, family, type, suffixed, ...) for each name of a routine. The suffix 64_ and the prefix
 * scipy_ are those of NumPy's and SciPy's wheels, and of Julia. */
#define BE_FORTRAN_NAMES(X, routine, family, type, ...)                                            \
    X(routine##_, family, type, false, __VA_ARGS__)                                                \
    X(routine##_64_, family, type, true, __VA_ARGS__)                                              \
    X(scipy_##routine##_, family, type, false, __VA_ARGS__)                                        \
    X(scipy_##routine##_64_, family, type, true, __VA_ARGS__)
#define BE_CBLAS_NAMES(X, routine, family, type, ...)                                              \
    X(cblas_##routine, family, type, false, __VA_ARGS__)                                           \
    X(cblas_##routine##64_, family, type, true, __VA_ARGS__)                                       \
    X(cblas_##routine##_64, family, type, true, __VA_ARGS__)                                       \
    X(scipy_cblas_##routine, family, type, false, __VA_ARGS__)                                     \
    X(scipy_cblas_##routine##64_, family, type, true, __VA_ARGS__)

/* NULL if this caller is new. */
BE_ALWAYS_INLINE const be_binding *be_known_binding(const be_symbol *symbol, const void *caller)
{
    const be_binding *fixed = atomic_load_explicit(&symbol->state->fixed, memory_order_acquire);
    if (__builtin_expect(fixed != NULL, 1))
        return fixed;
    const uintptr_t page = (uintptr_t)caller >> BE_PAGE_BITS;
    const be_caller *known =
        atomic_load_explicit(&symbol->state->callers[page % BE_CALLER_LISTS], memory_order_acquire);
    while (known && known->page != page)
        known = known->next;
    return known ? known->binding : NULL;
}

/* Never NULL. */
const be_binding *be_bind(const be_symbol *symbol, const void *caller);

/* A loaded library with this name and that width, or NULL. For a call whose arguments show that a
 * tail call has hidden its real caller. */
const be_binding *be_bind_by_width(const be_symbol *symbol, bool wide);

#endif
