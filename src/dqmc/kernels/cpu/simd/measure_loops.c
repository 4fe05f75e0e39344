#include "dqmc/kernels/cpu/measure_loops.h"

#include "dqmc/kernels/measure_terms.h"

#define BE_KERNEL_DOUBLE 1
#include "backend/cpu/vector.h"

__attribute__((flatten)) static void equal(const be_block *blocks, int64_t member, double alpha)
{
    be_number shares[BE_SHARES] = {0};
    for (int64_t index = 0; index < blocks[BE_EQUAL_STARTS].rows - 1; index++) {
        be_number terms[BE_PAIR_TERMS] = {0};
        be_add_class(terms, blocks, member, index, 0, 1, false);
        be_keep_equal(terms, blocks, member, index, alpha, shares);
    }
    be_keep_scalars(shares, blocks, member, alpha);
}

__attribute__((flatten)) static void lagged(const be_block *blocks, int64_t member, int slice)
{
    for (int64_t index = 0; index < blocks[BE_BLOCK_SUMS].rows / BE_PAIR_SUMS; index++) {
        be_number terms[BE_PAIR_TERMS] = {0};
        be_add_class(terms, blocks, member, index, 0, 1, true);
        be_keep_lagged(terms, blocks, member, index, slice);
    }
}

/* The lanes from `count` on are 0. */
BE_ALWAYS_INLINE vector load_first(const double *source, int count)
{
    if (count == LANES)
        return load(source);
#if BE_KERNEL_BYTES == 64
    return _mm512_maskz_loadu_pd((__mmask8)((1 << count) - 1), source);
#else
    vector value = {0};
    foreach (k, LANES)
        value[k] = k < count ? source[k] : 0;
    return value;
#endif
}

BE_ALWAYS_INLINE void transpose(vector *rows, const vector columns[LANES])
{
    foreach (pair, LANES / 2) {
        const void *sources[2][SEGMENTS];
        foreach (k, LANES)
            sources[k % 2][k / 2] = (const char *)&columns[k] + (ptrdiff_t)SEGMENT_BYTES * pair;
        interleave(rows + 2L * pair, load_segments(sources[0]), load_segments(sources[1]), 8);
    }
}

/* Up to LANES columns l of one member. X W mixes whole columns, and V Y whole rows, so Y's columns
 * are held by rows, and each square of X W is transposed to meet them. Nothing is gathered.
 * A number counts as BE_PARTS rows. */
typedef struct {
    int64_t n, first, columns;
    const double *x;
    int64_t x_step;
    const vector *y_rows; /* with 0 in the lanes past `columns` */
    const int32_t *sites;
    const double *weights;
} panel;

/* Adds the sum of (X W)_il (V Y)_il over `rows` rows i from `top` on, for each l, by part. */
BE_ALWAYS_INLINE void add_square(const panel *at, const int32_t *range, int64_t top, int rows,
                                 vector sums[2])
{
    vector mixed[LANES] = {0};
    for (int64_t c = range[BE_FIRST_OF_W]; c < range[BE_END_OF_W]; c++)
        foreach (k, LANES) {
            const int64_t entry = at->n * c + at->first + be_min(k, at->columns - 1);
            mixed[k] +=
                at->weights[entry] * load_first(at->x + top + at->x_step * at->sites[entry], rows);
        }
    vector left[LANES];
    vector right[LANES] = {0};
    transpose(left, mixed);
    for (int64_t c = range[BE_FIRST_OF_V]; c < range[BE_END_OF_V]; c++)
        foreach (k, LANES) {
            const int64_t entry = at->n * c + (top + k) / BE_PARTS;
            if (k < rows)
                right[k] +=
                    at->weights[entry] * at->y_rows[BE_PARTS * at->sites[entry] + k % BE_PARTS];
        }
    vector parts[2] = {0};
    foreach (k, LANES) {
        parts[0] += (k % BE_PARTS ? -left[k] : left[k]) * right[k];
        parts[1] += left[k] * right[k ^ 1];
    }
    foreach (part, BE_PARTS)
        sums[part] += parts[part];
}

static be_number wave_panel(const panel *at, const int32_t *range)
{
    const int64_t rows = BE_PARTS * at->n;
    vector sums[2] = {0};
    int64_t top = 0;
    for (; top + LANES <= rows; top += LANES)
        add_square(at, range, top, LANES, sums);
    if (top < rows)
        add_square(at, range, top, (int)(rows - top), sums);
    be_number sum = 0;
    foreach (k, LANES)
        sum += be_number_of(sums[0][k], sums[1][k]);
    return sum;
}

static void waves(const be_block *blocks, int64_t member, double alpha, void *scratch)
{
    const be_block x = blocks[BE_BLOCK_GREENS];
    const be_block y = blocks[BE_BLOCK_GREENS + 1];
    const be_block *tables = blocks + BE_WAVES_TABLES;
    const be_number weight = alpha * be_walker_weight(blocks, member);
    vector *y_rows = scratch;
    panel at = {.n = x.rows,
                .x = (const double *)&BE_AT(be_number, x, member, 0, 0),
                .x_step = BE_PARTS * x.column_step,
                .y_rows = y_rows,
                .sites = tables[0].elements,
                .weights = tables[1].elements};
    for (; at.first < at.n; at.first += LANES) {
        at.columns = be_min(LANES, at.n - at.first);
        for (int64_t top = 0; top < BE_PARTS * at.n; top += LANES) {
            vector columns[LANES] = {0};
            for (int k = 0; k < at.columns; k++)
                columns[k] =
                    load_first((const double *)&BE_AT(be_number, y, member, 0, at.first + k) + top,
                               (int)be_min(LANES, BE_PARTS * at.n - top));
            transpose(y_rows + top, columns);
        }
        for (int64_t term = 0; term < blocks[BE_BLOCK_SUMS].rows; term++)
            BE_AT(double, blocks[BE_BLOCK_SUMS], member, term, 0) +=
                be_real(weight * wave_panel(&at, &BE_AT(int32_t, tables[2], 0, 0, term)));
    }
}

const be_measure_loops BE_IN_THIS_SIMD(BE_TYPED(be_measure_loops)) = {equal, lagged, waves};
