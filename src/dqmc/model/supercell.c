#include "dqmc/model/supercell.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

be_steps_matrix be_steps_identity(void)
{
    return (be_steps_matrix){{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
}

be_steps_matrix be_steps_transposed(const be_steps_matrix *matrix)
{
    be_steps_matrix transposed;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            transposed.rows[i].at[j] = matrix->rows[j].at[i];
    return transposed;
}

static int64_t cofactor(const be_steps_matrix *matrix, int row, int column)
{
    const int64_t *a = matrix->rows[(row + 1) % 3].at, *b = matrix->rows[(row + 2) % 3].at;
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

static int64_t determinant(const be_steps_matrix *matrix)
{
    int64_t sum = 0;
    for (int j = 0; j < 3; j++)
        sum += matrix->rows[0].at[j] * cofactor(matrix, 0, j);
    return sum;
}

int64_t be_steps_volume(const be_steps_matrix *matrix)
{
    return llabs(determinant(matrix));
}

be_steps be_supercell_winding(const be_supercell *supercell, be_steps vector)
{
    be_steps winding = be_steps_times(vector, &supercell->adjugate);
    for (int i = 0; i < 3; i++)
        winding.at[i] = winding.at[i] / supercell->count - (winding.at[i] % supercell->count < 0);
    return winding;
}

static be_steps fold(const be_supercell *supercell, be_steps vector, int *sign)
{
    const be_steps winding = be_supercell_winding(supercell, vector);
    int64_t crossings = 0;
    for (int i = 0; i < 3; i++)
        crossings += supercell->antiperiodic[i] * winding.at[i];
    if (sign)
        *sign = crossings % 2 ? -1 : 1;
    return be_steps_add(vector, -1, be_steps_times(winding, &supercell->vectors));
}

/* Where the table holds that cell, or would. */
static int *slot_of(const be_supercell *supercell, be_steps cell)
{
    uint64_t hash = 0;
    for (int i = 0; i < 3; i++)
        hash = (hash + (uint64_t)cell.at[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (hash >>= 40;; hash++) {
        int *slot = &supercell->table[hash & supercell->mask];
        if (*slot < 0 || memcmp(&supercell->cells[*slot], &cell, sizeof cell) == 0)
            return slot;
    }
}

int be_supercell_find(const be_supercell *supercell, be_steps vector, int *sign)
{
    if (vector.at[0] || vector.at[1] || vector.at[2])
        return *slot_of(supercell, fold(supercell, vector, sign));
    if (sign)
        *sign = 1;
    return 0; /* the only case in a cluster that is one large cell */
}

static int compare_cells(const void *left, const void *right)
{
    const int64_t *a = ((const be_steps *)left)->at, *b = ((const be_steps *)right)->at;
    for (int i = 2; i >= 0; i--)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void index_cells(be_supercell *supercell, int count)
{
    memset(supercell->table, -1, (supercell->mask + 1) * sizeof *supercell->table);
    for (int cell = 0; cell < count; cell++)
        *slot_of(supercell, supercell->cells[cell]) = cell;
}

/* Walks from the origin, since a box around a slanted supercell may be far larger than it is. */
static void list_cells(be_supercell *supercell)
{
    const be_steps_matrix unit = be_steps_identity();
    int found = 1;
    index_cells(supercell, found);
    for (int cell = 0; cell < found; cell++) {
        for (int i = 0; i < 3; i++) {
            const be_steps next =
                fold(supercell, be_steps_add(supercell->cells[cell], 1, unit.rows[i]), NULL);
            int *slot = slot_of(supercell, next);
            if (*slot < 0) {
                supercell->cells[found] = next;
                *slot = found++;
            }
        }
    }
    qsort(supercell->cells + 1, (size_t)found - 1, sizeof *supercell->cells, compare_cells);
    index_cells(supercell, found);
}

be_supercell *be_supercell_create(const be_steps_matrix *vectors, const bool *antiperiodic)
{
    be_supercell *supercell = calloc(1, sizeof *supercell);
    if (!supercell)
        return NULL;
    const int64_t volume = determinant(vectors);
    supercell->vectors = *vectors;
    supercell->count = (int)llabs(volume);
    for (int i = 0; i < 3; i++) {
        supercell->antiperiodic[i] = antiperiodic && antiperiodic[i];
        for (int j = 0; j < 3; j++)
            supercell->adjugate.rows[j].at[i] = cofactor(vectors, i, j) * (volume < 0 ? -1 : 1);
    }
    supercell->mask = (UINT64_C(4) << be_log2((uint64_t)supercell->count)) - 1;
    supercell->cells = calloc((size_t)supercell->count, sizeof *supercell->cells);
    supercell->table = calloc(supercell->mask + 1, sizeof *supercell->table);
    if (!supercell->cells || !supercell->table) {
        be_supercell_destroy(supercell);
        return NULL;
    }
    list_cells(supercell);
    return supercell;
}

void be_supercell_destroy(be_supercell *supercell)
{
    if (!supercell)
        return;
    free(supercell->cells);
    free(supercell->table);
    free(supercell);
}
