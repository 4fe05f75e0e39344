#include "interpose/binding.h"

#include "base/floats.h"
#include "interpose/loader.h"
#include "runtime/card/shared_gpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PROVIDERS = 16 };

typedef struct library {
    void *handle;
    be_blas_info info;
    be_router *router;
    const struct library *next;
} library;

static _Atomic(const library *) libraries;

__attribute__((constructor)) static void begin(void)
{
    const int program_errno = errno;
    be_loader_begin();
    be_process_begin();
    be_shared_gpu_guard_exit();
    errno = program_errno;
}

__attribute__((destructor)) static void end(void)
{
    be_process_end();
}

/* Lists only grow, at the front. Two threads may both add the same thing, which does no harm. */
#define PUSH(head, node)                                                                           \
    do                                                                                             \
        (node)->next = atomic_load(head);                                                          \
    while (!atomic_compare_exchange_weak(head, &(node)->next, node))

static const library *library_of(const be_provider *provider)
{
    for (const library *known = libraries; known; known = known->next)
        if (known->handle == provider->handle)
            return known;
    library *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    added->handle = provider->handle;
    if (provider->handle)
        be_blas_inspect(provider->handle, provider->routine, &added->info);
    dlerror();
    added->router = be_router_create(&added->info);
    PUSH(&libraries, added);
    return added;
}

/* The symbol's name, with GEMM in the place of its routine. */
static be_routine *gemm_beside(const be_symbol *symbol, const be_provider *provider)
{
    if (symbol->family == BE_GEMM || !provider->handle)
        return provider->routine;
    const char *stem = be_descriptions[symbol->family].stem;
    const char *place = strstr(symbol->name, stem);
    char name[48];
    snprintf(name, sizeof name, "%.*sgemm%s", (int)(place - symbol->name), symbol->name,
             place + strlen(stem));
    be_routine *gemm = be_find_routine(provider->handle, name);
    dlerror();
    return gemm;
}

static be_binding describe(const be_symbol *symbol, const be_provider *provider,
                           const library *home)
{
    const be_settings *settings = &be_this_process()->settings;
    const bool wide = symbol->suffixed || (home && home->info.wide);
    be_router *router = home ? home->router : NULL;
    /* The quick way does not check a width that rests on who seems to have called. */
    const bool is_width_sure = !wide || symbol->suffixed || !symbol->state->has_looked_for_fixed;
    return (be_binding){
        .gemm = {gemm_beside(symbol, provider), symbol->cblas},
        .router = router,
        .wide = wide,
        .passes_small_calls = router && provider->routine && is_width_sure &&
                              !(settings->forced && be_uses_gpu(settings->route)),
        .callee = {provider->routine, symbol->family, symbol->type, symbol->cblas, wide}};
}

static const be_binding *binding_of(const be_symbol *symbol, const be_provider *provider)
{
    for (const be_binding *known = symbol->state->bindings; known; known = known->next)
        if (known->callee.routine == provider->routine)
            return known;
    const library *home = library_of(provider);
    be_binding *added = home ? malloc(sizeof *added) : NULL;
    if (!added) {
        static _Thread_local be_binding spare;
        spare = describe(symbol, provider, NULL);
        return &spare;
    }
    *added = describe(symbol, provider, home);
    PUSH(&symbol->state->bindings, added);
    return added;
}

static const be_binding *find_by_width(const be_symbol *symbol, bool wide)
{
    be_provider providers[MOST_PROVIDERS];
    const int count = be_find_all_providers(symbol->name, providers, MOST_PROVIDERS);
    for (int i = 0; i < count; i++) {
        const be_binding *binding = binding_of(symbol, &providers[i]);
        if (binding->wide == wide)
            return binding;
    }
    return NULL;
}

/* ctypes, or a tail call, hides the caller. A narrow library then serves both widths, as it reads
 * the low half of each integer. */
static const be_binding *find_for_caller(const be_symbol *symbol, const void *caller)
{
    be_provider provider = {0};
    if (be_find_provider_for(caller, symbol->name, &provider))
        return binding_of(symbol, &provider);
    const be_binding *binding = find_by_width(symbol, symbol->suffixed);
    if (!binding && !symbol->suffixed)
        binding = find_by_width(symbol, true);
    return binding ? binding : binding_of(symbol, &(be_provider){0});
}

static const be_binding *find(const be_symbol *symbol, const void *caller)
{
    be_symbol_state *state = symbol->state;
    be_provider provider;
    if (!state->has_looked_for_fixed && be_find_initial_provider(symbol->name, &provider)) {
        const be_binding *binding = binding_of(symbol, &provider);
        if (binding->router)
            state->fixed = binding;
        return binding;
    }
    state->has_looked_for_fixed = true;
    const be_binding *binding = find_for_caller(symbol, caller);
    be_caller *added = binding->router ? malloc(sizeof *added) : NULL;
    if (added) {
        *added = (be_caller){(uintptr_t)caller >> BE_PAGE_BITS, binding, NULL};
        PUSH(&state->callers[added->page % BE_CALLER_LISTS], added);
    }
    return binding;
}

const be_binding *be_bind(const be_symbol *symbol, const void *caller)
{
    const be_binding *binding = be_known_binding(symbol, caller);
    if (binding)
        return binding;
    const int program_errno = errno;
    const be_float_state program_floats = be_floats_hold();
    binding = find(symbol, caller);
    be_floats_set(program_floats);
    errno = program_errno;
    return binding;
}

const be_binding *be_bind_by_width(const be_symbol *symbol, bool wide)
{
    for (const be_binding *known = symbol->state->bindings; known; known = known->next)
        if (known->wide == wide && known->callee.routine)
            return known;
    const int program_errno = errno;
    const be_float_state program_floats = be_floats_hold();
    const be_binding *binding = find_by_width(symbol, wide);
    be_floats_set(program_floats);
    errno = program_errno;
    return binding;
}
