#include "interpose/redirect.h"

#include "interpose/binding.h"
#include "interpose/references.h"

#include <string.h>

typedef struct {
    be_name name;
    uint32_t hash;
    uint8_t routine, type, spelling;
} served_name;

static served_name names[BE_NETLIB_COUNT * BE_TYPE_COUNT * BE_SPELLING_COUNT];
static int name_count;
static be_library libraries[4 * BE_ENTRY_SLOTS];

/* A Bloom filter of the real routines' addresses, since a program has many thousand references. */
enum { FILTER_BITS = 15 };
static uint8_t filter[(1 << FILTER_BITS) / 8];

static be_procedure *const *entries_of(const served_name *served)
{
    return be_entries[served->routine][served->type][be_spellings[served->spelling].cblas];
}

static be_binding *binding_of(const served_name *served, int slot)
{
    return &be_bindings[slot][served->routine][served->type][be_spellings[served->spelling].cblas];
}

static void list_names(void)
{
    for (int routine = 0; routine < BE_NETLIB_COUNT; routine++)
        for (int type = 0; type < BE_TYPE_COUNT; type++)
            for (int spelling = 0; spelling < BE_SPELLING_COUNT; spelling++) {
                served_name served = {.routine = (uint8_t)routine,
                                      .type = (uint8_t)type,
                                      .spelling = (uint8_t)spelling};
                if (!entries_of(&served)[0])
                    continue;
                served.name = be_spell(&be_spellings[spelling], served.routine, served.type);
                served.hash = be_gnu_hash(served.name.text);
                names[name_count++] = served;
            }
}

static bool redirect(be_patcher *patcher, be_library *library, const served_name *served,
                     Elf64_Sym *symbol)
{
    int slot = 0;
    while (slot < BE_ENTRY_SLOTS && binding_of(served, slot)->library)
        slot++;
    if (slot == BE_ENTRY_SLOTS || !be_open_for_writing(patcher, &symbol->st_value, 16))
        return false;
    const be_spelling *spelling = &be_spellings[served->spelling];
    be_procedure *real = be_real_function(patcher->object, symbol);
    be_binding *binding = binding_of(served, slot);
    binding->callee = (be_callee){real, served->routine, served->type, .cblas = spelling->cblas};
    binding->entry = entries_of(served)[slot];
    binding->spelling = spelling;
    binding->library = library;
    const uint64_t bit = be_scatter((uintptr_t)real, FILTER_BITS);
    filter[bit / 8] |= (uint8_t)(1 << bit % 8);

    if (!library->symbol)
        be_scope_at(symbol, &library->scope);
    library->symbol = symbol;
    library->redirected_value = (uintptr_t)binding->entry - patcher->object->base;
    be_patch(&symbol->st_size, symbol->st_value);
    be_patch(&symbol->st_value, library->redirected_value);
    return true;
}

/* libblastrampoline and FlexiBLAS only jump to the library that they have loaded, and the program
 * may change that. Their calls are served when they get there. */
static bool is_switch(const be_object *library)
{
    static const char *const signs[] = {"lbt_forward", "flexiblas_switch"};
    for (int i = 0; i < BE_COUNT(signs); i++)
        if (be_find_function(library, signs[i], be_gnu_hash(signs[i])))
            return true;
    return false;
}

bool be_redirect_definitions(const be_object *library)
{
    if (name_count == 0)
        list_names();
    be_library *record = libraries;
    while (record < libraries + BE_COUNT(libraries) && record->symbol)
        record++;
    if (record == libraries + BE_COUNT(libraries) || is_switch(library))
        return false;
    be_patcher patcher = {.object = library};
    bool has_any = false;
    for (const served_name *served = names; served < names + name_count; served++) {
        Elf64_Sym *symbol = be_find_function(library, served->name.text, served->hash);
        if (symbol && !be_is_redirected(library, symbol))
            has_any |= redirect(&patcher, record, served, symbol);
    }
    be_end_writing(&patcher);
    return has_any;
}

/* The name counts too, since a linker may fold two routines into one. NULL if there is none. */
static be_procedure *entry_for(const char *name, uintptr_t real)
{
    const uint32_t hash = be_gnu_hash(name);
    for (const served_name *served = names; served < names + name_count; served++) {
        if (served->hash != hash || strcmp(served->name.text, name) != 0)
            continue;
        for (int slot = 0; slot < BE_ENTRY_SLOTS; slot++) {
            const be_binding *binding = binding_of(served, slot);
            if (binding->library && binding->spelling == &be_spellings[served->spelling] &&
                (uintptr_t)binding->callee.function == real)
                return binding->entry;
        }
    }
    return NULL;
}

static inline void redirect_reference(void *patcher, const char *name, uint64_t *reference)
{
    const uint64_t target = be_peek(reference);
    const uint64_t bit = be_scatter(target, FILTER_BITS);
    be_procedure *entry = filter[bit / 8] >> bit % 8 & 1 ? entry_for(name, target) : NULL;
    if (entry && be_open_for_writing(patcher, reference, sizeof *reference))
        be_patch(reference, (uintptr_t)entry);
}

void be_redirect_references(const be_object *object)
{
    be_patcher patcher = {.object = object};
    be_each_reference(object, redirect_reference, &patcher);
    be_end_writing(&patcher);
}

/* Another library, or the same one loaded anew, may have taken its place. */
static int holds_library(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const be_library *library = argument;
    const be_object object = {info->dlpi_addr, .segments = info->dlpi_phdr,
                              .segment_count = info->dlpi_phnum};
    const uint64_t *value = &library->symbol->st_value;
    const Elf64_Phdr *segment = be_segment_at(&object, PT_LOAD, (uintptr_t)value);
    return segment && segment->p_flags & PF_R && be_peek(value) == library->redirected_value;
}

static void forget(be_library *library)
{
    for (const served_name *served = names; served < names + name_count; served++)
        for (int slot = 0; slot < BE_ENTRY_SLOTS; slot++) {
            be_binding *binding = binding_of(served, slot);
            if (binding->library == library) {
                binding->library = NULL;
                binding->passes_small_calls = false;
                binding->dispatcher = NULL;
            }
        }
    be_dispatcher_destroy(atomic_exchange(&library->dispatcher, NULL));
    library->symbol = NULL;
}

void be_forget_unloaded(void)
{
    for (be_library *library = libraries; library < libraries + BE_COUNT(libraries); library++)
        if (library->symbol && !dl_iterate_phdr(holds_library, library))
            forget(library);
}
