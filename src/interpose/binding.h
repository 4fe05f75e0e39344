/* Which real routine stands behind one of our names, for one caller. Thread-safe, without locks. */
#ifndef BE_INTERPOSE_BINDING_H
#define BE_INTERPOSE_BINDING_H

#include "runtime/router.h"

/* Never changed or freed. */
typedef struct be_binding {
    be_blas_gemm gemm; /* no routine, if the process has no BLAS with this name */
    be_router *router; /* NULL if memory is short */
    bool wide;         /* whether its integers have 64 bits */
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
    be_type type;
    bool cblas;
    bool suffixed; /* whether the name itself promises 64-bit integers */
    be_symbol_state *state;
} be_symbol;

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
