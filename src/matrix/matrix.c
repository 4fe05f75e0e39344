#include "matrix/errors.h"

#include "base/numbers.h"
#include "matrix/prepared_plan.h"

#include <stdlib.h>

/* Fills in the defaults. `inner` and `outer` are the rows and columns as stored. */
static be_status check_shape(be_matrix_shape *shape, int64_t inner, int64_t outer)
{
    const double most_bytes = 0x1p56;
    if (((unsigned)shape->type >= BE_TYPE_COUNT && shape->type != BE_INT32) ||
        (unsigned)shape->layout > BE_ROW_MAJOR)
        return BE_BAD_INPUT("type %d with layout %d is unknown", (int)shape->type,
                            (int)shape->layout);
    if ((uint64_t)(inner | outer | shape->batch) > INT32_MAX)
        return BE_BAD_INPUT("%lld of %lldx%lld: each size must be from 0 to 2^31 - 1",
                            (long long)shape->batch, (long long)shape->rows,
                            (long long)shape->columns);
    shape->batch = be_max(1, shape->batch);
    shape->leading = shape->leading ? shape->leading : be_max(1, inner);
    if (shape->leading < be_max(1, inner))
        return BE_BAD_INPUT("`leading` is %lld, but each %s has %lld elements",
                            (long long)shape->leading,
                            shape->layout == BE_ROW_MAJOR ? "row" : "column", (long long)inner);
    const double span = (double)shape->leading * (double)be_max(1, outer);
    const double elements = (double)shape->batch * (span + (double)be_max(0, shape->stride));
    if (elements * (double)be_element_bytes(shape->type) > most_bytes)
        return BE_BAD_INPUT("the matrix would span %.3g elements, which no memory holds", elements);
    shape->stride = shape->stride ? shape->stride : shape->leading * outer;
    const int64_t least = inner && outer ? shape->leading * (outer - 1) + inner : 0;
    if (shape->stride < least)
        return BE_BAD_INPUT("`stride` is %lld, but each member spans %lld elements",
                            (long long)shape->stride, (long long)least);
    return BE_OK;
}

/* Takes over one reference to the buffer. */
static be_status hand_out(be_matrix box, be_matrix **matrix)
{
    *matrix = box.buffer ? malloc(sizeof **matrix) : NULL;
    if (*matrix) {
        **matrix = box;
        be_digest_matrix(*matrix);
        return BE_OK;
    }
    if (box.buffer)
        be_buffer_release(box.buffer, NULL);
    return BE_FAIL(be_thread_error(), BE_ERROR_MEMORY, "out of host memory");
}

static be_status make(be_context *context, be_matrix_shape shape, void *elements,
                      be_matrix **matrix)
{
    const bool by_rows = shape.layout == BE_ROW_MAJOR;
    const int64_t inner = by_rows ? shape.columns : shape.rows;
    const int64_t outer = by_rows ? shape.rows : shape.columns;
    *matrix = NULL;
    const be_status status = check_shape(&shape, inner, outer);
    if (status != BE_OK)
        return status;
    const be_buffer_copy host = {
        .elements = elements, .leading = shape.leading, .stride = shape.stride};
    return hand_out(
        be_whole_of(be_buffer_make(context, shape.type, inner, outer, shape.batch, host),
                    shape.layout),
        matrix);
}

be_status be_make_temporary(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_matrix *matrix, be_error *error)
{
    const be_buffer_copy packed = {.leading = be_max(1, rows), .stride = rows * columns};
    *matrix =
        be_whole_of(be_buffer_make(context, type, rows, columns, batch, packed), BE_COLUMN_MAJOR);
    return matrix->buffer ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}

be_status be_matrix_create(be_context *context, be_matrix_shape shape, be_matrix **matrix)
{
    BE_REQUIRE_POINTER(context);
    BE_REQUIRE_POINTER(matrix);
    BE_RETURN(make(context, shape, NULL, matrix));
}

be_status be_matrix_wrap(be_context *context, be_matrix_shape shape, void *elements,
                         be_matrix **matrix)
{
    BE_REQUIRE_POINTER(context);
    BE_REQUIRE_POINTER(elements);
    BE_REQUIRE_POINTER(matrix);
    BE_RETURN(make(context, shape, elements, matrix));
}

static bool narrow(be_range *range, int64_t first, int64_t count)
{
    if (first < 0 || count < 0 || first > range->count || count > range->count - first)
        return false;
    *range = (be_range){range->first + first, count};
    return true;
}

be_status be_matrix_view(be_matrix *matrix, int64_t first_row, int64_t first_column, int64_t rows,
                         int64_t columns, be_matrix **view)
{
    BE_REQUIRE_POINTER(matrix);
    BE_REQUIRE_POINTER(view);
    const be_matrix_shape shape = be_matrix_shape_of(matrix);
    const bool by_rows = matrix->layout == BE_ROW_MAJOR;
    be_matrix box = *matrix;
    if (!narrow(by_rows ? &box.columns : &box.rows, first_row, rows) ||
        !narrow(by_rows ? &box.rows : &box.columns, first_column, columns))
        BE_REFUSE("%lldx%lld at (%lld, %lld) does not lie within %lldx%lld", (long long)rows,
                  (long long)columns, (long long)first_row, (long long)first_column,
                  (long long)shape.rows, (long long)shape.columns);
    box.buffer->references++;
    BE_RETURN(hand_out(box, view));
}

be_status be_matrix_members(be_matrix *matrix, int64_t first, int64_t count, be_matrix **view)
{
    BE_REQUIRE_POINTER(matrix);
    BE_REQUIRE_POINTER(view);
    be_matrix box = *matrix;
    if (count < 1 || !narrow(&box.members, first, count))
        BE_REFUSE("%lld members from number %lld are not a part of a batch of %lld",
                  (long long)count, (long long)first, (long long)matrix->members.count);
    box.buffer->references++;
    BE_RETURN(hand_out(box, view));
}

be_status be_matrix_destroy(be_matrix *matrix)
{
    const be_status status = matrix ? be_buffer_release(matrix->buffer, be_thread_error()) : BE_OK;
    free(matrix);
    BE_RETURN(status);
}

be_matrix_shape be_matrix_shape_of(const be_matrix *matrix)
{
    if (!matrix)
        return (be_matrix_shape){0};
    const be_buffer_copy *host = &matrix->buffer->copies[BE_ON_HOST];
    return (be_matrix_shape){matrix->buffer->type,  matrix->layout,        be_rows_of(matrix),
                             be_columns_of(matrix), matrix->members.count, host->leading,
                             host->stride};
}

static be_status lend(be_matrix *matrix, bool needs_values, bool writes, void **elements)
{
    const be_status status =
        be_buffer_lend(matrix->buffer, needs_values, writes, be_thread_error());
    if (elements)
        *elements = status == BE_OK ? be_member_at(matrix, 0) : NULL;
    return status;
}

be_status be_matrix_read(be_matrix *matrix, const void **elements)
{
    BE_REQUIRE_POINTER(matrix);
    BE_RETURN(lend(matrix, true, false, (void **)elements));
}

be_status be_matrix_write(be_matrix *matrix, void **elements)
{
    BE_REQUIRE_POINTER(matrix);
    BE_RETURN(lend(matrix, true, true, elements));
}

be_status be_matrix_replace(be_matrix *matrix, void **elements)
{
    BE_REQUIRE_POINTER(matrix);
    BE_RETURN(lend(matrix, !be_is_whole(matrix), true, elements));
}

be_status be_matrix_pin(be_matrix *matrix, be_place place)
{
    BE_REQUIRE_POINTER(matrix);
    if ((unsigned)place > BE_ANYWHERE)
        BE_REFUSE("place %d is unknown", (int)place);
    BE_RETURN(be_buffer_pin(matrix->buffer, place, be_thread_error()));
}

be_place be_matrix_place(const be_matrix *matrix)
{
    if (!matrix || !matrix->buffer->copies[BE_ON_HOST].is_valid)
        return matrix ? BE_ON_CARD : BE_ANYWHERE;
    return matrix->buffer->copies[BE_ON_CARD].is_valid ? BE_ANYWHERE : BE_ON_HOST;
}
