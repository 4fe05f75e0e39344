/* The words of a loaded object in which the loader has put the address of a symbol. */
#ifndef BE_INTERPOSE_REFERENCES_H
#define BE_INTERPOSE_REFERENCES_H

#include "base/numbers.h"
#include "interpose/patch.h"

typedef void be_reference_visitor(void *context, const char *name, uint64_t *reference);

/* A reference may lie in any library's data, between the sanitizers' guards or under another
 * thread's writes. */
__attribute__((no_sanitize("address", "thread"))) static inline uint64_t
be_peek(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

BE_ALWAYS_INLINE void be_visit_relocations(const be_object *object, int64_t table_tag,
                                           int64_t size_tag, uint64_t first,
                                           be_reference_visitor *visit, void *context)
{
    const Elf64_Rela *table = be_dynamic_table(object, table_tag);
    const uint64_t count = table ? be_dynamic_value(object, size_tag) / sizeof *table : 0;
    for (uint64_t i = first; i < count; i++) {
        const uint64_t symbol = ELF64_R_SYM(table[i].r_info);
        if (symbol != STN_UNDEF && table[i].r_offset % sizeof(uint64_t) == 0)
            visit(context, object->strings + object->symbols[symbol].st_name,
                  be_pointer(object->base + table[i].r_offset));
    }
}

/* Inlined, with `visit`, since a program has many thousand. */
BE_ALWAYS_INLINE void be_each_reference(const be_object *object, be_reference_visitor *visit,
                                        void *context)
{
    /* The relative relocations, which come first and are most, name no symbol. */
    be_visit_relocations(object, DT_RELA, DT_RELASZ, be_dynamic_value(object, DT_RELACOUNT), visit,
                         context);
    if (be_dynamic_value(object, DT_PLTREL) == DT_RELA)
        be_visit_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, visit, context);
}

#endif
