#include "runtime/library/window.h"

be_status be_make_temporary(be_context *context, be_type type, int64_t rows, int64_t columns,
                            int64_t batch, be_matrix *matrix, be_error *error)
{
    const be_side packed = {.leading = be_max(1, rows), .stride = rows * columns};
    *matrix =
        be_whole_of(be_storage_make(context, type, rows, columns, batch, packed), BE_COLUMN_MAJOR);
    return matrix->storage ? BE_OK : BE_FAIL(error, BE_ERROR_MEMORY, "out of host memory");
}
