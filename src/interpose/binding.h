/* Which real routine stands behind each of our entry points. The loader chooses among libraries as
 * it would without us, so an entry point serves one routine of one library. */
#ifndef BE_INTERPOSE_BINDING_H
#define BE_INTERPOSE_BINDING_H

#include "backend/cpu/spelling.h"
#include "dispatch/program_call.h"

/* X(slot, ...) for each entry point of a routine. Further libraries that define it run plain. */
enum { BE_ENTRY_SLOTS = 12 };
#define BE_EACH_SLOT(X, ...)                                                                       \
    BE_FOUR_SLOTS(X, 0, 1, 2, 3, __VA_ARGS__)                                                      \
    BE_FOUR_SLOTS(X, 4, 5, 6, 7, __VA_ARGS__) BE_FOUR_SLOTS(X, 8, 9, 10, 11, __VA_ARGS__)
#define BE_FOUR_SLOTS(X, a, b, c, d, ...)                                                          \
    X(a, __VA_ARGS__) X(b, __VA_ARGS__) X(c, __VA_ARGS__) X(d, __VA_ARGS__)

/* A loaded library that defines served routines. */
typedef struct {
    const Elf64_Sym *symbol; /* one that we redirected; NULL if this record is free */
    uint64_t redirected_value;
    be_scope scope; /* read at the load, so that a call needs none of the loader's locks */
    _Atomic(be_dispatcher *) dispatcher; /* from its first call on */
} be_library;

typedef struct {
    /* Set by the first call, which publishes `gemm` and the width too. */
    _Atomic(be_dispatcher *) dispatcher;
    atomic_bool passes_small_calls; /* set after that, unless a route is forced on them */
    be_callee callee;
    be_blas_gemm gemm;        /* of the same library and spelling; no routine if there is none */
    be_procedure *substitute; /* likewise, or NULL */
    bool knows_width;
    be_procedure *entry;
    const be_spelling *spelling;
    be_library *library; /* NULL if this slot is free */
} be_binding;

/* The last index says whether the interface is CBLAS. */
extern __attribute__((visibility("hidden")))
be_binding be_bindings[BE_ENTRY_SLOTS][BE_NETLIB_COUNT][BE_TYPE_COUNT][2];

/* The entry points that use them. What does not exist is NULL. */
extern be_procedure *const be_entries[BE_NETLIB_COUNT][BE_TYPE_COUNT][2][BE_ENTRY_SLOTS];

/* NULL before the first call. */
BE_ALWAYS_INLINE be_dispatcher *be_dispatcher_of(be_binding *binding)
{
    return atomic_load_explicit(&binding->dispatcher, memory_order_acquire);
}

/* Asks the library about itself, which has to wait until its constructors have run. Returns the
 * dispatcher, or NULL if memory is short. Thread-safe, and never waits for the loader's lock. */
be_dispatcher *be_complete_binding(be_binding *binding);

#endif
