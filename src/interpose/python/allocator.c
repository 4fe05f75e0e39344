#include "interpose/python/allocator.h"

#include "base/block_cache.h"
#include "base/numbers.h"
#include "interpose/references.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    void *(*allocate)(size_t bytes);
    void *(*allocate_zeros)(size_t count, size_t bytes);
    void *(*reallocate)(void *block, size_t bytes);
    void (*release)(void *block);
    bool (*is_malloc)(void); /* at this moment */
} allocator;

static bool wants_huge_pages;
static void (*get_python_allocator)(int domain, void *five_pointers[5]);

static bool always(void)
{
    return true;
}

/* Its hooks for debugging and for tracemalloc have a context, which comes first. */
static bool is_python_unhooked(void)
{
    void *raw[5];
    get_python_allocator(0, raw);
    return raw[0] == NULL;
}

static const allocator of_c = {malloc, calloc, realloc, free, always};
static allocator of_python = {.is_malloc = is_python_unhooked};

static void *with_huge_pages(char *block, size_t bytes)
{
    if (block && bytes >= 4 * BE_MIB && wants_huge_pages) {
        const size_t offset = (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise(block - offset, bytes + offset, MADV_HUGEPAGE);
    }
    return block;
}

BE_ALWAYS_INLINE void *allocate(const allocator *real, size_t bytes)
{
    if (bytes < BE_LEAST_CACHED_BYTES)
        return real->allocate(bytes);
    void *block = real->is_malloc() ? be_take_block(bytes) : NULL;
    if (block)
        return block;
    block = real->allocate(bytes);
    return with_huge_pages(!block && be_release_blocks() ? real->allocate(bytes) : block, bytes);
}

/* Fresh pages are zeros for nothing, and take no memory until they are touched. */
BE_ALWAYS_INLINE void *allocate_zeros(const allocator *real, size_t count, size_t bytes)
{
    void *block = real->allocate_zeros(count, bytes);
    return !block && be_release_blocks() ? real->allocate_zeros(count, bytes) : block;
}

BE_ALWAYS_INLINE void *reallocate(const allocator *real, void *block, size_t bytes)
{
    void *moved = real->reallocate(block, bytes);
    return !moved && bytes > 0 && be_release_blocks() ? real->reallocate(block, bytes) : moved;
}

BE_ALWAYS_INLINE void release(const allocator *real, void *block)
{
    const size_t bytes = malloc_usable_size(block);
    if (bytes >= BE_LEAST_CACHED_BYTES && real->is_malloc()) {
        const int program_errno = errno;
        const bool is_kept = be_keep_block(block, bytes);
        errno = program_errno;
        if (is_kept)
            return;
    }
    real->release(block);
}

#define STAND_INS(real)                                                                            \
    static void *malloc_##real(size_t bytes)                                                       \
    {                                                                                              \
        return allocate(&(real), bytes);                                                           \
    }                                                                                              \
    static void *calloc_##real(size_t count, size_t bytes)                                         \
    {                                                                                              \
        return allocate_zeros(&(real), count, bytes);                                              \
    }                                                                                              \
    static void *realloc_##real(void *block, size_t bytes)                                         \
    {                                                                                              \
        return reallocate(&(real), block, bytes);                                                  \
    }                                                                                              \
    static void free_##real(void *block)                                                           \
    {                                                                                              \
        release(&(real), block);                                                                   \
    }
STAND_INS(of_c)
STAND_INS(of_python)

/* Hooks for debugging, which move a block's address, can only be there from the start. */
static bool find_python_allocator(void)
{
#define FIND(pointer, name) (*(void **)&(pointer) = dlsym(RTLD_DEFAULT, name))
    return FIND(get_python_allocator, "PyMem_GetAllocator") && is_python_unhooked() &&
           FIND(of_python.allocate, "PyMem_RawMalloc") &&
           FIND(of_python.allocate_zeros, "PyMem_RawCalloc") &&
           FIND(of_python.reallocate, "PyMem_RawRealloc") &&
           FIND(of_python.release, "PyMem_RawFree");
}

/* Whether a function lies with malloc_usable_size, which a library that stands in for the C
 * library's allocator may have left out. */
static bool is_of_known_allocator(const void *function)
{
    Dl_info given;
    Dl_info known;
    return dladdr(function, &given) && dladdr(dlsym(RTLD_DEFAULT, "malloc_usable_size"), &known) &&
           given.dli_fbase == known.dli_fbase;
}

typedef struct {
    const char *name;
    be_procedure *real, *stand_in;
} exchange;

typedef struct {
    be_patcher patcher;
    const exchange *exchanges;
} patching;

/* A function's address may be a stub in the program. A reference that leads to neither that nor the
 * allocator is a profiler's, and stays. */
static void exchange_reference(void *context, const char *name, uint64_t *reference)
{
    patching *work = context;
    const uint64_t target = be_peek(reference);
    for (const exchange *each = work->exchanges; each->name; each++)
        if (each->real && strcmp(name, each->name) == 0 &&
            (target == (uintptr_t)each->real || is_of_known_allocator(be_pointer(target))) &&
            be_open_for_writing(&work->patcher, reference, sizeof *reference))
            be_patch(reference, (uintptr_t)each->stand_in);
}

void be_reuse_blocks_of(const be_object *library)
{
    if (!is_of_known_allocator(dlsym(RTLD_DEFAULT, "calloc")))
        return;
    const char *huge = getenv("NUMPY_MADVISE_HUGEPAGE");
    wants_huge_pages = !huge || strtol(huge, NULL, 10) != 0;
    const allocator python = find_python_allocator() ? of_python : (allocator){0};
#define EXCHANGE(name, real, stand_in)                                                             \
    {                                                                                              \
        name, (be_procedure *)(real), (be_procedure *)(stand_in)                                   \
    }
    const exchange exchanges[] = {
        EXCHANGE("malloc", malloc, malloc_of_c),
        EXCHANGE("calloc", calloc, calloc_of_c),
        EXCHANGE("realloc", realloc, realloc_of_c),
        EXCHANGE("free", free, free_of_c),
        EXCHANGE("PyMem_RawMalloc", python.allocate, malloc_of_python),
        EXCHANGE("PyMem_RawCalloc", python.allocate_zeros, calloc_of_python),
        EXCHANGE("PyMem_RawRealloc", python.reallocate, realloc_of_python),
        EXCHANGE("PyMem_RawFree", python.release, free_of_python),
        {NULL, NULL, NULL}};
    patching work = {{.object = library}, exchanges};
    be_each_reference(library, exchange_reference, &work);
    be_end_writing(&work.patcher);
}
