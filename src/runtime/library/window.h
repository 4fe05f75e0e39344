/* What stands behind the public be_matrix. */
#ifndef BE_RUNTIME_LIBRARY_WINDOW_H
#define BE_RUNTIME_LIBRARY_WINDOW_H

#include "base/numbers.h"
#include "runtime/library/storage.h"

#include <breakeven/matrix.h>

/* A box of a storage, in the storage's own rows and columns. */
struct be_matrix {
    be_storage *storage;
    be_layout layout;
    be_range rows, columns, members;
    /* Set when it is handed out: see prepared.h. */
    uint64_t form;
    char *first;
    int64_t run_length; /* its elements, if they are few, real and without gaps; else 0 */
};

/* Accepts NULL. */
static inline be_matrix be_whole_of(be_storage *storage, be_layout layout)
{
    if (!storage)
        return (be_matrix){0};
    return (be_matrix){.storage = storage,
                       .layout = layout,
                       .rows = {0, storage->rows},
                       .columns = {0, storage->columns},
                       .members = {0, storage->batch}};
}

/* As the caller counts them. */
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
    const be_storage *storage = matrix->storage;
    return matrix->rows.count == storage->rows && matrix->columns.count == storage->columns &&
           matrix->members.count == storage->batch;
}

static inline bool be_ranges_meet(be_range one, be_range other)
{
    return be_max(one.first, other.first) <
           be_min(one.first + one.count, other.first + other.count);
}

static inline bool be_overlap(const be_matrix *one, const be_matrix *other)
{
    return one->storage == other->storage && be_ranges_meet(one->columns, other->columns) &&
           be_ranges_meet(one->rows, other->rows) && be_ranges_meet(one->members, other->members);
}

/* The first element of a member, in that copy. A matrix of one member serves for any. */
static inline char *be_member_at(const be_matrix *matrix, be_place place, int64_t member)
{
    const be_side *side = &matrix->storage->sides[place];
    const int64_t index = matrix->members.first + (matrix->members.count > 1 ? member : 0);
    return side->elements +
           (index * side->stride + matrix->columns.first * side->leading + matrix->rows.first) *
               be_element_bytes(matrix->storage->type);
}

/* The elements from one member to the next. */
static inline int64_t be_member_step(const be_matrix *matrix, be_place place)
{
    return matrix->members.count > 1 ? matrix->storage->sides[place].stride : 0;
}

/* A column-major matrix of zeros, for the library's own use. Release its storage. */
be_status be_make_temporary(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_matrix *matrix, be_error *error);

#endif
