/* A call whose matrices do not lie as BLAS and LAPACK want them, as NumPy's mostly do not. Such an
 * operand has a shape but no elements, and its view says where it comes from and where it goes. The
 * GPU rearranges it, so the host makes no copy. */
#ifndef BE_ROUTINES_VIEWS_H
#define BE_ROUTINES_VIEWS_H

#include "routines/call.h"

/* What a target gets of its operand. */
typedef enum {
    BE_AS_WRITTEN, /* with zeros where the routine writes nothing */
    BE_MIRRORED,   /* the triangle that is written, in both triangles */
    BE_DIAGONAL_ALONE
} be_finish;

/* Each block is column-major or row-major, and may be a top left corner of the operand. The two are
 * either the same, or share no memory with any other. */
typedef struct be_view {
    be_block source; /* the rest is zeros. Without elements, it is the identity. */
    be_block target; /* without elements, the result is dropped */
    be_finish finish;
} be_view;

/* NULL for an operand that is an ordinary one. */
static inline const be_view *be_view_of(const be_call *call, int index)
{
    return call->views && be_is_used(call, index) && !call->operands[index].elements
               ? &call->views[index]
               : NULL;
}

/* A block in either layout, as the column-major matrix that its memory holds. */
static inline be_block be_in_memory(be_block block)
{
    return be_as_stored(be_is_column_major(block) ? block : be_transposed(block));
}

/* Where that part of such a block lies in it. */
static inline be_matrix_part be_part_in_memory(be_block block, be_matrix_part part)
{
    return part <= BE_WHOLE || be_is_column_major(block) ? part
           : part == BE_UPPER_PART                       ? BE_LOWER_PART
                                                         : BE_UPPER_PART;
}

/* Of its sources and targets: all together, and the largest. */
typedef struct {
    int64_t all, largest;
} be_view_bytes;

static inline be_view_bytes be_bytes_of_views(const be_call *call)
{
    be_view_bytes bytes = {0, 0};
    for (int i = 0; call->views && i < 2 * BE_MOST_OPERANDS; i++) {
        const be_view *view = &call->views[i / 2];
        const be_block block = i % 2 ? view->target : view->source;
        const int64_t own = block.rows * block.columns * be_element_bytes(call->type);
        bytes.all += own;
        bytes.largest = own > bytes.largest ? own : bytes.largest;
    }
    return bytes;
}

#endif
