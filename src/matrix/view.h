/* The implementation of the public be_matrix. */
#ifndef BE_MATRIX_VIEW_H
#define BE_MATRIX_VIEW_H

#include "base/numbers.h"
#include "matrix/context.h"

#include <breakeven/matrix.h>

/* A block of a buffer, counted in the buffer's own column-major rows and columns. */
struct be_matrix {
    be_buffer *buffer;
    be_layout layout;
    be_range rows, columns, members;
    /* Set before the caller gets the matrix: see be_digest_matrix. */
    uint64_t form;
    char *first;
    int64_t run_length; /* its element count, if small, real and without gaps; else 0 */
};

/* Accepts NULL. */
static inline be_matrix be_whole_of(be_buffer *buffer, be_layout layout)
{
    if (!buffer)
        return (be_matrix){0};
    return (be_matrix){.buffer = buffer,
                       .layout = layout,
                       .rows = {0, buffer->rows},
                       .columns = {0, buffer->columns},
                       .members = {0, buffer->batch}};
}

/* The rows in the matrix's own layout, which for a row-major one are the buffer's columns. */
static inline int64_t be_rows_of(const be_matrix *matrix)
{
    return matrix->layout == BE_ROW_MAJOR ? matrix->columns.count : matrix->rows.count;
}

static inline int64_t be_columns_of(const be_matrix *matrix)
{
    return matrix->layout == BE_ROW_MAJOR ? matrix->rows.count : matrix->columns.count;
}

static inline bool be_is_whole(const be_matrix *matrix)
{
    const be_buffer *buffer = matrix->buffer;
    return matrix->rows.count == buffer->rows && matrix->columns.count == buffer->columns &&
           matrix->members.count == buffer->batch;
}

static inline bool be_ranges_meet(be_range one, be_range other)
{
    return be_max(one.first, other.first) <
           be_min(one.first + one.count, other.first + other.count);
}

static inline bool be_overlap(const be_matrix *one, const be_matrix *other)
{
    return one->buffer == other->buffer && be_ranges_meet(one->columns, other->columns) &&
           be_ranges_meet(one->rows, other->rows) && be_ranges_meet(one->members, other->members);
}

/* The first element of a member, on the host. A matrix of one member serves for any. */
static inline char *be_member_at(const be_matrix *matrix, int64_t member)
{
    const be_buffer_copy *host = &matrix->buffer->copies[BE_ON_HOST];
    const int64_t index = matrix->members.first + (matrix->members.count > 1 ? member : 0);
    return host->elements +
           (index * host->stride + matrix->columns.first * host->leading + matrix->rows.first) *
               be_element_bytes(matrix->buffer->type);
}

/* The matrix as it is stored on the host, which is column-major. */
static inline be_block be_stored_block(const be_matrix *matrix)
{
    const be_buffer_copy *host = &matrix->buffer->copies[BE_ON_HOST];
    return (be_block){be_member_at(matrix, 0), matrix->rows.count,
                      matrix->columns.count,   1,
                      host->leading,           matrix->members.count > 1 ? host->stride : 0};
}

/* A column-major matrix of zeros, for the library's own use. Release its buffer. */
be_status be_make_temporary(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_matrix *matrix, be_error *error);

#endif
