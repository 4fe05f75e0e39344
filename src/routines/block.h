/* An operand of a call. C and CUDA C++ both read this file. */
#ifndef BE_ROUTINES_BLOCK_H
#define BE_ROUTINES_BLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* A batch of matrices, in the memory of the device that works on it. Element (i, j) of member b is
 * number i * row_step + j * column_step + b * member_step. A step of 0 repeats an input: one member
 * then serves for all, or a vector for every column. */
typedef struct {
    void *elements;
    int64_t rows, columns;
    int64_t row_step, column_step, member_step;
} be_block;

/* Element (i, j) of a member. */
#define BE_AT(type, block, member, i, j)                                                           \
    (((type *)(block).elements)[(member) * (block).member_step + (i) * (block).row_step +          \
                                (j) * (block).column_step])

/* Column-major, without gaps. */
static inline be_block be_packed(void *elements, int64_t rows, int64_t columns)
{
    const be_block block = {elements, rows, columns, 1, rows, rows * columns};
    return block;
}

static inline be_block be_transposed(be_block block)
{
    const be_block transposed = {block.elements,    block.columns,  block.rows,
                                 block.column_step, block.row_step, block.member_step};
    return transposed;
}

/* Whether the two are the same elements, transposed. */
static inline bool be_is_transpose_of(be_block one, be_block other)
{
    return one.elements == other.elements && one.rows == other.columns &&
           one.columns == other.rows && one.row_step == other.column_step &&
           one.column_step == other.row_step;
}

/* Whether BLAS can take the block as it stands. */
static inline bool be_is_column_major(be_block block)
{
    return (block.row_step == 1 || block.rows <= 1) &&
           (block.column_step >= block.rows || block.columns <= 1);
}

/* Or transposed. */
static inline bool be_has_blas_layout(be_block block)
{
    return be_is_column_major(block) || be_is_column_major(be_transposed(block));
}

/* A column-major block with its leading dimension as its column_step, even if it has one column. */
static inline be_block be_as_stored(be_block block)
{
    block.row_step = 1;
    if (block.columns <= 1 || block.rows == 0)
        block.column_step = block.rows + !block.rows;
    return block;
}

/* That rectangle of every member. */
static inline be_block be_part(be_block block, int64_t element_bytes, int64_t first_row,
                               int64_t first_column, int64_t rows, int64_t columns)
{
    block.elements = (char *)block.elements + element_bytes * (first_row * block.row_step +
                                                               first_column * block.column_step);
    block.rows = rows;
    block.columns = columns;
    return block;
}

/* The members from `first` on. */
static inline be_block be_from_member(be_block block, int64_t element_bytes, int64_t first)
{
    block.elements = (char *)block.elements + element_bytes * first * block.member_step;
    return block;
}

/* As a column. */
static inline be_block be_diagonal_of(be_block block)
{
    block.rows = block.rows < block.columns ? block.rows : block.columns;
    block.columns = 1;
    block.row_step += block.column_step;
    return block;
}

/* A column, repeated. Transposed, that is a row, repeated. */
static inline be_block be_repeated(be_block column, int64_t columns)
{
    column.columns = columns;
    column.column_step = 0;
    return column;
}

#endif
