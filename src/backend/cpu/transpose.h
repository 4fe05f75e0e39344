#ifndef BE_BACKEND_CPU_TRANSPOSE_H
#define BE_BACKEND_CPU_TRANSPOSE_H

#include "routines/block.h"

/* Copies `source`, which is stored by rows or by columns, into a `target` stored by columns. They
 * must not overlap. Elements have 4, 8 or 16 bytes. */
void be_copy_to_columns(be_block target, be_block source, int64_t element_bytes);

#endif
