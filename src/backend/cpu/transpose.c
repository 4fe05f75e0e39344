#include "backend/cpu/transpose.h"

#include "base/numbers.h"

#include <string.h>

enum { TILE_ROWS = 32, TILE_ROW_BYTES = 256 };

/* A tile passes through a padded buffer, since its rows may all fall into one set of the cache. */
BE_ALWAYS_INLINE void transpose(be_block target, be_block source, int64_t size)
{
    _Alignas(64) char tile[TILE_ROWS][TILE_ROW_BYTES + 64];
    const int64_t width = TILE_ROW_BYTES / size;
    for (int64_t left = 0; left < target.columns; left += width)
        for (int64_t top = 0; top < target.rows; top += TILE_ROWS) {
            const int64_t rows = be_min(TILE_ROWS, target.rows - top);
            const int64_t columns = be_min(width, target.columns - left);
            for (int64_t i = 0; i < rows; i++) {
                const char *row = be_part(source, size, top + i, left, 1, columns).elements;
                /* For a memcpy of so few bytes GCC takes `rep movs`, which is far slower. */
                int64_t done = 0;
                for (; done + 64 <= columns * size; done += 64)
                    memcpy(&tile[i][done], row + done, 64);
                for (; done < columns * size; done += size)
                    memcpy(&tile[i][done], row + done, (size_t)size);
            }
            for (int64_t j = 0; j < columns; j++) {
                char *column = be_part(target, size, top, left + j, rows, 1).elements;
#pragma GCC unroll 8
                for (int64_t i = 0; i < rows; i++)
                    memcpy(column + i * size, &tile[i][j * size], (size_t)size);
            }
        }
}

void be_copy_to_columns(be_block target, be_block source, int64_t element_bytes)
{
    if (source.row_step == 1)
        for (int64_t j = 0; j < target.columns; j++)
            memcpy(be_part(target, element_bytes, 0, j, target.rows, 1).elements,
                   be_part(source, element_bytes, 0, j, target.rows, 1).elements,
                   (size_t)(target.rows * element_bytes));
    else if (element_bytes == 4)
        transpose(target, source, 4);
    else if (element_bytes == 8)
        transpose(target, source, 8);
    else
        transpose(target, source, 16);
}
