#include "interpose/binding.h"

#include "base/floats.h"

#include <errno.h>

be_binding be_bindings[BE_ENTRY_SLOTS][BE_NETLIB_COUNT][BE_TYPE_COUNT][2];

/* Threads may race here. None waits for another, which could be waiting for the loader's lock. */
static be_dispatcher *dispatcher_of(be_library *library)
{
    be_dispatcher *dispatcher = library->dispatcher;
    if (dispatcher)
        return dispatcher;
    be_blas_info info;
    be_blas_inspect(&library->scope, &info);
    be_dispatcher *created = be_dispatcher_create(&info, &be_this_process()->settings, true);
    if (atomic_compare_exchange_strong(&library->dispatcher, &dispatcher, created))
        return created;
    be_dispatcher_destroy(created);
    return dispatcher;
}

static void complete(be_binding *binding)
{
    const be_settings *settings = &be_this_process()->settings;
    const be_spelling *spelling = binding->spelling;
    const be_scope *scope = &binding->library->scope;
    be_dispatcher *dispatcher = dispatcher_of(binding->library);
    const be_integer_width width = be_blas_width(scope, spelling);
    be_procedure *gemm =
        be_find_in_scope(scope, be_spell(spelling, BE_GEMM, binding->callee.type).text);
    const be_substitute *other = be_substitute_for(binding->callee.routine);
    be_procedure *substitute =
        other
            ? be_find_in_scope(scope, be_spell(spelling, other->routine, binding->callee.type).text)
            : NULL;
    const bool is_gemm = binding->callee.routine == BE_GEMM;
    be_lock_dispatchers();
    if (dispatcher && !binding->dispatcher) {
        binding->gemm = (be_blas_gemm){gemm, spelling->cblas, is_gemm ? binding->entry : NULL};
        binding->substitute = substitute;
        binding->callee.is_ilp64 = width == BE_ILP64;
        binding->knows_width = width != BE_UNKNOWN_WIDTH;
        binding->dispatcher = dispatcher;
        binding->passes_small_calls = !be_is_forced_at_any_size(settings, binding->callee.routine);
    }
    be_unlock_dispatchers();
}

be_dispatcher *be_complete_binding(be_binding *binding)
{
    if (!be_dispatcher_of(binding)) {
        const int program_errno = errno;
        const be_float_state program_floats = be_floats_hold();
        complete(binding);
        be_floats_set(program_floats);
        errno = program_errno;
    }
    return be_dispatcher_of(binding);
}
