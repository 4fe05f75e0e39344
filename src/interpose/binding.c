#include "interpose/binding.h"

#include "base/floats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

be_binding be_bindings[BE_ENTRY_SLOTS][BE_FAMILY_COUNT][BE_TYPE_COUNT][2];

be_name be_spell(const be_spelling *spelling, be_family family, be_type type)
{
    be_name name;
    char *end = stpcpy(stpcpy(name.text, spelling->vendor), spelling->cblas ? "cblas_" : "");
    stpcpy(stpcpy(end, be_routine_name(family, type)), spelling->suffix);
    return name;
}

/* Threads may race here. None waits for another, which could be waiting for the loader's lock. */
static be_router *router_of(be_library *library)
{
    be_router *router = library->router;
    if (router)
        return router;
    be_blas_info info;
    be_blas_inspect(&library->scope, &info);
    be_router *created = be_router_create(&info);
    if (atomic_compare_exchange_strong(&library->router, &router, created))
        return created;
    free(created);
    return router;
}

static void complete(be_binding *binding)
{
    const be_settings *settings = &be_this_process()->settings;
    const be_spelling *spelling = binding->spelling;
    const be_scope *scope = &binding->library->scope;
    be_router *router = router_of(binding->library);
    const be_integer_width width =
        spelling->is_ilp64 ? BE_ILP64 : be_blas_width(scope, spelling->vendor);
    be_routine *gemm =
        be_find_in_scope(scope, be_spell(spelling, BE_GEMM, binding->callee.type).text);
    const bool is_gemm = binding->callee.family == BE_GEMM;
    be_lock_routers();
    if (router && !binding->router) {
        binding->gemm = (be_blas_gemm){gemm, spelling->cblas, is_gemm ? binding->entry : NULL};
        binding->callee.wide = width == BE_ILP64;
        binding->knows_width = width != BE_UNKNOWN_WIDTH;
        binding->passes_small_calls = !(settings->forced && be_uses_gpu(settings->route));
        binding->router = router;
    }
    be_unlock_routers();
}

be_router *be_complete_binding(be_binding *binding)
{
    if (!be_router_of(binding)) {
        const int program_errno = errno;
        const be_float_state program_floats = be_floats_hold();
        complete(binding);
        be_floats_set(program_floats);
        errno = program_errno;
    }
    return be_router_of(binding);
}
