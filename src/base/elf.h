/* Reads the loaded ELF objects. Unlike dlsym and dladdr, nothing here allocates, or takes the lock
 * that the dynamic loader holds while constructors run. Thread-safe. */
#ifndef BE_BASE_ELF_H
#define BE_BASE_ELF_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef void be_procedure(void);

/* Valid while the object stays loaded. */
typedef struct {
    uintptr_t base;
    const char *path; /* empty for the program itself */
    const Elf64_Phdr *segments;
    int segment_count;
    const Elf64_Dyn *dynamic;
    Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash, *sysv_hash;
} be_object;

static inline void *be_pointer(uintptr_t address)
{
    return (void *)address; // NOLINT(performance-no-int-to-ptr): ELF gives addresses as integers
}

be_object be_object_of(const struct dl_phdr_info *info);

/* The value of a dynamic tag, and the table that one points to. Each is 0 if it is absent. */
uint64_t be_dynamic_value(const be_object *object, int64_t tag);
void *be_dynamic_table(const be_object *object, int64_t tag);

/* The segment of that type which holds the address, or NULL. */
const Elf64_Phdr *be_segment_at(const be_object *object, uint32_t type, uintptr_t address);

uint32_t be_gnu_hash(const char *name);

/* The dynamic symbol of a function that the object itself defines, or NULL. */
Elf64_Sym *be_find_function(const be_object *object, const char *name, uint32_t gnu_hash);

/* The drop-in redirects a symbol by giving it a value outside its object, and keeps the former
 * value in its size. be_real_function sees through that, which dlsym does not. */
bool be_is_redirected(const be_object *object, const Elf64_Sym *symbol);
be_procedure *be_real_function(const be_object *object, const Elf64_Sym *symbol);

/* A library and the nearest of its dependencies, in the order in which dlsym searches them. */
typedef struct {
    int count;
    be_object objects[16];
} be_scope;

/* Of the object that holds the address. Empty if none does. This and be_scope_of take the lock of
 * dl_iterate_phdr, which a forked child inherits as it was. */
void be_scope_at(const void *address, be_scope *scope);

/* Of a handle from dlopen. */
void be_scope_of(void *handle, be_scope *scope);

/* The real function, or NULL. */
be_procedure *be_find_in_scope(const be_scope *scope, const char *name);

#endif
