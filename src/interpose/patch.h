/* Writes to a loaded object's read-only memory, and puts its protection back. */
#ifndef BE_INTERPOSE_PATCH_H
#define BE_INTERPOSE_PATCH_H

#include "base/elf.h"

/* Begin with the object alone. One range of pages is open at a time. */
typedef struct {
    const be_object *object;
    uintptr_t start, end;
    int protection; /* to put back */
} be_patcher;

/* False if the system refuses. Other threads may go on reading and running those pages. */
bool be_open_for_writing(be_patcher *patcher, const void *address, size_t bytes);
void be_end_writing(be_patcher *patcher);

/* Other threads see the old word or the new one. */
void be_patch(uint64_t *word, uint64_t value);

#endif
