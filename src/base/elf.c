#include "base/elf.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <string.h>

uint64_t be_dynamic_value(const be_object *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the base to these addresses, unless the dynamic section is read-only. */
void *be_dynamic_table(const be_object *object, int64_t tag)
{
    const uint64_t value = be_dynamic_value(object, tag);
    return value ? be_pointer(value < object->base ? object->base + value : value) : NULL;
}

be_object be_object_of(const struct dl_phdr_info *info)
{
    be_object object = {info->dlpi_addr, info->dlpi_name, info->dlpi_phdr,
                        .segment_count = info->dlpi_phnum};
    for (int i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_DYNAMIC)
            object.dynamic = be_pointer(object.base + object.segments[i].p_vaddr);
    object.symbols = be_dynamic_table(&object, DT_SYMTAB);
    object.strings = be_dynamic_table(&object, DT_STRTAB);
    object.gnu_hash = be_dynamic_table(&object, DT_GNU_HASH);
    object.sysv_hash = be_dynamic_table(&object, DT_HASH);
    return object;
}

const Elf64_Phdr *be_segment_at(const be_object *object, uint32_t type, uintptr_t address)
{
    for (int i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == type && address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

uint32_t be_gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static uint32_t sysv_hash(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static bool defines(const be_object *object, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           strcmp(object->strings + symbol->st_name, name) == 0;
}

/* The table has four words, a Bloom filter, the buckets, and each symbol's hash, whose lowest bit
 * ends a chain. */
static uint32_t search_gnu(const be_object *object, const char *name, uint32_t hash)
{
    const uint32_t *table = object->gnu_hash;
    const uint32_t bucket_count = table[0];
    const uint32_t first_symbol = table[1];
    const uint32_t filter_words = table[2];
    const uint64_t *filter = (const uint64_t *)(table + 4);
    const uint64_t word = bucket_count ? filter[hash / 64 & (filter_words - 1)] : 0;
    if (!(word >> hash % 64 & word >> (hash >> table[3]) % 64 & 1))
        return STN_UNDEF;
    const uint32_t *buckets = (const uint32_t *)(filter + filter_words);
    for (uint32_t index = buckets[hash % bucket_count]; index != STN_UNDEF; index++) {
        const uint32_t stored = buckets[bucket_count + index - first_symbol];
        if ((stored | 1) == (hash | 1) && defines(object, index, name))
            return index;
        if (stored & 1)
            break;
    }
    return STN_UNDEF;
}

static uint32_t search_sysv(const be_object *object, const char *name)
{
    const uint32_t bucket_count = object->sysv_hash[0];
    const uint32_t *buckets = object->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[sysv_hash(name) % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !defines(object, index, name))
        index = buckets[bucket_count + index];
    return index;
}

Elf64_Sym *be_find_function(const be_object *object, const char *name, uint32_t gnu_hash)
{
    const uint32_t index = object->gnu_hash    ? search_gnu(object, name, gnu_hash)
                           : object->sysv_hash ? search_sysv(object, name)
                                               : STN_UNDEF;
    return index == STN_UNDEF ? NULL : &object->symbols[index];
}

bool be_is_redirected(const be_object *object, const Elf64_Sym *symbol)
{
    return !be_segment_at(object, PT_LOAD, object->base + symbol->st_value);
}

be_procedure *be_real_function(const be_object *object, const Elf64_Sym *symbol)
{
    const uint64_t value = be_is_redirected(object, symbol) ? symbol->st_size : symbol->st_value;
    return (be_procedure *)be_pointer(object->base + value);
}

typedef struct {
    be_scope *scope;
    const void *address;
    const char *needed; /* a DT_NEEDED entry; if NULL, the address counts */
} search;

static bool answers_to(const be_object *object, const char *needed)
{
    const uint64_t soname = be_dynamic_value(object, DT_SONAME);
    return (soname && object->strings && strcmp(object->strings + soname, needed) == 0) ||
           strcmp(strchr(needed, '/') ? object->path : basename(object->path), needed) == 0;
}

static int add_if_wanted(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const search *wanted = argument;
    be_scope *scope = wanted->scope;
    const be_object object = be_object_of(info);
    if (wanted->needed ? !answers_to(&object, wanted->needed)
                       : !be_segment_at(&object, PT_LOAD, (uintptr_t)wanted->address))
        return 0;
    for (int i = 0; i < scope->count; i++)
        if (scope->objects[i].dynamic == object.dynamic)
            return 1;
    if (scope->count < BE_COUNT(scope->objects))
        scope->objects[scope->count++] = object;
    return 1;
}

void be_scope_at(const void *address, be_scope *scope)
{
    scope->count = 0;
    dl_iterate_phdr(add_if_wanted, &(search){scope, address, NULL});
    for (int i = 0; i < scope->count; i++) {
        const be_object *object = &scope->objects[i];
        for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_NEEDED)
                dl_iterate_phdr(add_if_wanted,
                                &(search){scope, NULL, object->strings + entry->d_un.d_val});
    }
}

/* ThreadSanitizer does not see the loader's lock, which orders this after another thread's dlopen.
 */
__attribute__((no_sanitize("thread"))) void be_scope_of(void *handle, be_scope *scope)
{
    const struct link_map *map = NULL;
    be_scope_at(handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_ld : NULL, scope);
}

be_procedure *be_find_in_scope(const be_scope *scope, const char *name)
{
    const uint32_t hash = be_gnu_hash(name);
    for (int i = 0; i < scope->count; i++) {
        const Elf64_Sym *symbol = be_find_function(&scope->objects[i], name, hash);
        if (symbol)
            return be_real_function(&scope->objects[i], symbol);
    }
    return NULL;
}
