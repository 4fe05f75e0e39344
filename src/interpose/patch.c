#include "interpose/patch.h"

#include <sys/mman.h>
#include <unistd.h>

void be_end_writing(be_patcher *patcher)
{
    if (patcher->end > patcher->start)
        mprotect(be_pointer(patcher->start), patcher->end - patcher->start, patcher->protection);
    patcher->start = patcher->end = 0;
}

bool be_open_for_writing(be_patcher *patcher, const void *address, size_t bytes)
{
    const uintptr_t first = (uintptr_t)address;
    if (first >= patcher->start && first + bytes <= patcher->end)
        return true;
    const be_object *object = patcher->object;
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    const Elf64_Phdr *relro = be_segment_at(object, PT_GNU_RELRO, first);
    const Elf64_Phdr *segment = relro ? relro : be_segment_at(object, PT_LOAD, first);
    if (!segment)
        return false;
    const uintptr_t start = object->base + segment->p_vaddr;
    /* After relocation the loader protects the RELRO segment, but for a last page that it shares.
     */
    const uintptr_t end = (start + segment->p_memsz + (relro ? 0 : page - 1)) / page * page;
    if (relro ? first >= end : segment->p_flags & PF_W)
        return true;
    be_end_writing(patcher);
    const int protection = PROT_READ | (!relro && segment->p_flags & PF_X ? PROT_EXEC : 0);
    const be_patcher opened = {object, start / page * page, end, protection};
    if (mprotect(be_pointer(opened.start), end - opened.start, protection | PROT_WRITE) != 0)
        return false;
    *patcher = opened;
    return true;
}

__attribute__((no_sanitize("address", "thread"))) void be_patch(uint64_t *word, uint64_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
