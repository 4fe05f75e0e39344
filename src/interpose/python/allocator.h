#ifndef BE_INTERPOSE_PYTHON_ALLOCATOR_H
#define BE_INTERPOSE_PYTHON_ALLOCATOR_H

#include "base/elf.h"

/* Puts the block cache between a library of NumPy's or SciPy's and the allocator that it calls.
 * Unlike NumPy's own memory handlers, that covers every thread, LAPACK's buffers, and arrays that
 * exist already. Needs the GIL. */
void be_reuse_blocks_of(const be_object *library);

#endif
