/* What the CPU and the GPU both do to a `map` before they run it. */
#ifndef BE_BACKEND_KERNELS_MAP_H
#define BE_BACKEND_KERNELS_MAP_H

#include "routines/call.h"

/* Restates the first `count` blocks so that the result's columns are as long as can be, and their
 * elements neighbours if any are. Returns the batch. */
static inline int64_t be_lengthen_columns(be_block *blocks, int count, int64_t batch)
{
    if (blocks[0].columns > 1 &&
        (blocks[0].rows == 1 || blocks[0].column_step < blocks[0].row_step))
        for (int i = 0; i < count; i++)
            blocks[i] = be_transposed(blocks[i]);
    while (blocks[0].columns > 1 || batch > 1) {
        for (int i = 0; i < count && blocks[0].columns > 1; i++)
            if (blocks[i].column_step != blocks[i].rows * blocks[i].row_step)
                return batch;
        for (int i = 0; i < count; i++) {
            blocks[i].rows *= blocks[i].columns;
            blocks[i].columns = batch;
            blocks[i].column_step = blocks[i].member_step;
        }
        batch = 1;
    }
    return batch;
}

#endif
