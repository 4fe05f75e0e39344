/* A matrix is a batch of one or more equal rectangles. It has a copy in host memory and perhaps one
 * on the GPU, and the library knows which is current. So ask before touching the elements: after
 * any operation on a matrix, its host memory is not yours until be_matrix_read or be_matrix_write.
 *
 * A view shares the elements of its parent, and the two move, and are pinned, as a whole. */
#ifndef BREAKEVEN_MATRIX_H
#define BREAKEVEN_MATRIX_H

#include <breakeven/context.h>
#include <breakeven/types.h>

typedef struct be_matrix be_matrix;

/* In host memory, element (i, j) of member b is number b * stride + i + j * leading when the layout
 * is BE_COLUMN_MAJOR, and b * stride + i * leading + j when it is BE_ROW_MAJOR. When making a
 * matrix, a 0 for `batch` means 1, and for `leading` or `stride` means no gaps. Rows, columns and
 * batch are each below 2^31. */
typedef struct {
    be_type type;
    be_layout layout;
    int64_t rows, columns, batch;
    int64_t leading, stride;
} be_matrix_shape;

/* In memory of its own, filled with zeros. */
BE_EXPORT be_status be_matrix_create(be_context *context, be_matrix_shape shape,
                                     be_matrix **matrix);

/* In the caller's memory, which must outlast the matrix and its views. The gaps are never touched.
 * To work on parts of one array, wrap it once and take views. */
BE_EXPORT be_status be_matrix_wrap(be_context *context, be_matrix_shape shape, void *elements,
                                   be_matrix **matrix);

/* That rectangle of every member. */
BE_EXPORT be_status be_matrix_view(be_matrix *matrix, int64_t first_row, int64_t first_column,
                                   int64_t rows, int64_t columns, be_matrix **view);

/* A view of those members of the batch. */
BE_EXPORT be_status be_matrix_members(be_matrix *matrix, int64_t first, int64_t count,
                                      be_matrix **view);

/* With the last view of wrapped memory, first makes that memory current; the status is that of
 * be_matrix_read. The matrix is gone in any case. Accepts NULL. */
BE_EXPORT be_status be_matrix_destroy(be_matrix *matrix);

BE_EXPORT be_matrix_shape be_matrix_shape_of(const be_matrix *matrix);

/* Makes the host copy current, waiting for queued work if need be. `elements`, unless NULL, gets
 * the address of the first one. BE_ERROR_DEVICE means that the only current copy was lost with the
 * GPU. */
BE_EXPORT be_status be_matrix_read(be_matrix *matrix, const void **elements);

/* Like be_matrix_read, and the caller may then change the elements. */
BE_EXPORT be_status be_matrix_write(be_matrix *matrix, void **elements);

/* Like be_matrix_write, for a caller who will set every element. That spares a download, and
 * revives a lost matrix, unless this is a view of only a part. */
BE_EXPORT be_status be_matrix_replace(be_matrix *matrix, void **elements);

/* Moves the matrix now, and draws its operations there; the result's pin counts first. BE_ANYWHERE
 * unpins. BE_ON_CARD waits for the GPU to start, and gives BE_ERROR_UNAVAILABLE without a usable
 * one, or BE_ERROR_MEMORY if the matrix does not fit. Then the pin is unchanged. */
BE_EXPORT be_status be_matrix_pin(be_matrix *matrix, be_place place);

/* Where the current copy is: BE_ANYWHERE if both are current. */
BE_EXPORT be_place be_matrix_place(const be_matrix *matrix);

#endif
