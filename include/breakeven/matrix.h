/* A matrix is a batch of one or more equal rectangles. It has a copy in host memory and perhaps one
 * on the GPU, and the library knows which is current. So ask before touching the elements: after
 * any operation on a matrix, its host memory is not yours until be_matrix_read or be_matrix_write.
 *
 * A view shares the elements of its parent. A matrix and its views move and are pinned together. */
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

/* Creates a matrix in memory of its own, filled with zeros. */
BE_EXPORT be_status be_matrix_create(be_context *context, be_matrix_shape shape,
                                     be_matrix **matrix);

/* Creates a matrix in the caller's memory, which must outlast the matrix and its views. Gaps
 * between columns, rows or members are never touched. To work on parts of one array, wrap the array
 * once and take views. */
BE_EXPORT be_status be_matrix_wrap(be_context *context, be_matrix_shape shape, void *elements,
                                   be_matrix **matrix);

/* Creates a view of that rectangle in every member of the batch. */
BE_EXPORT be_status be_matrix_view(be_matrix *matrix, int64_t first_row, int64_t first_column,
                                   int64_t rows, int64_t columns, be_matrix **view);

/* Creates a view of `count` members of the batch, from member `first` on. */
BE_EXPORT be_status be_matrix_members(be_matrix *matrix, int64_t first, int64_t count,
                                      be_matrix **view);

/* If this is the last view of wrapped memory, first makes that memory current, and gives the status
 * of be_matrix_read. The matrix is destroyed whatever the status. Accepts NULL. */
BE_EXPORT be_status be_matrix_destroy(be_matrix *matrix);

BE_EXPORT be_matrix_shape be_matrix_shape_of(const be_matrix *matrix);

/* Makes the host copy current, and waits for queued work if necessary. `elements`, unless NULL,
 * gets the address of the first element. BE_ERROR_DEVICE means that the only current copy was lost
 * with the GPU. */
BE_EXPORT be_status be_matrix_read(be_matrix *matrix, const void **elements);

/* Like be_matrix_read, and the caller may then change the elements. */
BE_EXPORT be_status be_matrix_write(be_matrix *matrix, void **elements);

/* Like be_matrix_write, for a caller who will set every element. Unless the matrix is a view of
 * only a part, this skips the download, and makes a lost matrix usable again. */
BE_EXPORT be_status be_matrix_replace(be_matrix *matrix, void **elements);

/* Moves the matrix to `place` now, and makes its operations run there. Where an operation's pins
 * disagree, the result's pin decides. BE_ANYWHERE unpins. BE_ON_CARD waits for the GPU to start. It
 * gives BE_ERROR_UNAVAILABLE without a usable GPU, or BE_ERROR_MEMORY if the matrix does not fit,
 * and then leaves the pin unchanged. */
BE_EXPORT be_status be_matrix_pin(be_matrix *matrix, be_place place);

/* Where the current copy is: BE_ANYWHERE if both are current. */
BE_EXPORT be_place be_matrix_place(const be_matrix *matrix);

#endif
