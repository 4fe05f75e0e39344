#include "backend/cpu/kernels/measure_loops.h"

#include "backend/kernels/measure_terms.h"
#include "base/numbers.h"

__attribute__((flatten)) static void equal(const be_block *blocks, int64_t member,
                                           const be_pair_parameters *parameters)
{
    double shares[BE_SHARES] = {0};
    for (int64_t index = 0; index < blocks[BE_EQUAL_STARTS].rows - 1; index++) {
        double terms[BE_PAIR_TERMS] = {0};
        be_add_class(terms, blocks, member, index, 0, 1, false);
        be_keep_equal(terms, blocks, member, index, shares);
    }
    be_keep_scalars(shares, blocks, member, parameters->has_lagged);
}

__attribute__((flatten)) static void lagged(const be_block *blocks, int64_t member,
                                            const be_pair_parameters *parameters)
{
    for (int64_t index = 0; index < blocks[BE_BLOCK_SUMS].rows / BE_PAIR_SUMS; index++) {
        double terms[BE_PAIR_TERMS] = {0};
        be_add_class(terms, blocks, member, index, 0, 1, true);
        be_keep_lagged(terms, blocks, member, index, parameters->slice);
    }
}

enum { COLUMNS = 4, ROWS = 256 };

/* Some rows of column l of X W. */
BE_ALWAYS_INLINE void mix_columns(const be_block *blocks, int64_t member, const int32_t *range,
                                  int64_t l, int64_t first, int64_t rows, double *restrict mixed)
{
    const be_block x = blocks[BE_BLOCK_GREENS];
    const be_block *tables = blocks + BE_WAVES_TABLES;
    for (int64_t i = 0; i < rows; i++)
        mixed[i] = 0;
    for (int c = range[BE_FIRST_OF_W]; c < range[BE_END_OF_W]; c++) {
        const double weight = l < x.columns ? BE_AT(double, tables[1], 0, l, c) : 0;
        const double *column = &BE_AT(double, x, member, first,
                                      l < x.columns ? BE_AT(int32_t, tables[0], 0, l, c) : 0);
        for (int64_t i = 0; i < rows; i++)
            mixed[i] += weight * column[i * x.row_step];
    }
}

/* The sum of (X W)_il (V Y)_il. Several columns share each look into V's tables. */
static double wave(const be_block *blocks, int64_t member, int64_t term)
{
    const be_block y = blocks[BE_BLOCK_GREENS + 1];
    const be_block *tables = blocks + BE_WAVES_TABLES;
    const int32_t *range = &BE_AT(int32_t, tables[2], 0, 0, term);
    double sums[COLUMNS] = {0};
    double mixed[COLUMNS][ROWS];
    for (int64_t l = 0; l < y.columns; l += COLUMNS)
        for (int64_t first = 0; first < y.rows; first += ROWS) {
            const int64_t rows = be_min(ROWS, y.rows - first);
            const double *columns[COLUMNS];
            for (int k = 0; k < COLUMNS; k++) {
                mix_columns(blocks, member, range, l + k, first, rows, mixed[k]);
                columns[k] = &BE_AT(double, y, member, 0, be_min(l + k, y.columns - 1));
            }
            for (int c = range[BE_FIRST_OF_V]; c < range[BE_END_OF_V]; c++) {
                const int32_t *sites = &BE_AT(int32_t, tables[0], 0, first, c);
                const double *weights = &BE_AT(double, tables[1], 0, first, c);
                for (int64_t i = 0; i < rows; i++) {
                    BE_UNROLLED for (int k = 0; k < COLUMNS; k++) sums[k] +=
                        weights[i] * mixed[k][i] * columns[k][sites[i]];
                }
            }
        }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

const be_measure_loops BE_IN_THIS_SIMD(be_measure_loops) = {equal, lagged, wave};
