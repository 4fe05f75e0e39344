/* Cholesky, in square tiles that are one vector high. The lines are the columns of L, or the rows
 * of U. Only the first panel of lines is narrower, so every tile off the diagonal is whole vectors.
 */

typedef struct {
    element *a;
    int64_t along, across; /* in A: within a line, and from one line to the next */
    element *lines;
    int64_t step, n;
} cholesky;

/* What the lines before j take from a tile of the panel at j. Its first element is i. */
BE_ALWAYS_INLINE void subtract_earlier_lines(difference *tile, cholesky of, int64_t i, int64_t j)
{
    const element *line = of.lines;
    for (int64_t k = 0; k < j; k++, line += of.step)
        foreach (c, WIDTH)
            subtract(tile, c, load(line[i].part), line[j + c]);
}

/* The triangle on the diagonal goes as in L D L', so that no step waits for a square root. */
BE_ALWAYS_INLINE bool factor_panel(int width, bool is_first, cholesky of, int64_t j, real *worst)
{
    const element *a = of.a + j * (of.along + of.across);
    element *lines = of.lines + j * of.step;
    element t[WIDTH][WIDTH];
    if (!is_first) {
        difference earlier = {0};
        subtract_earlier_lines(&earlier, of, j, j);
        foreach (c, WIDTH)
            store(t[c][0].part, value_of(&earlier, c, -1));
    }
    element l[WIDTH][WIDTH];
    foreach (c, width)
        foreach (r, width)
            if (r >= c) {
                const element given = a[c * of.across + r * of.along];
                l[c][r] = is_first ? given : sum_of(given, t[c][r]);
            }
    real scales[WIDTH];
    foreach (c, width) {
        /* Whatever in its row of A is not finite shows here. */
        const real pivot = l[c][c].part[0];
        const real inverse = 1 / pivot;
        if (BE_UNLIKELY(!is_moderate(pivot) ||
                        may_be_zero(a[c * (of.along + of.across)].part[0] * inverse, worst)))
            return false;
        foreach (later, width)
            foreach (r, width)
                if (later > c && r >= later)
                    l[later][r] = sum_of(
                        l[later][r], product(l[c][r], scaled(conjugate(l[c][later]), -inverse)));
        const real root = sqrt(pivot);
        scales[c] = root * inverse;
        lines[c * of.step + j + c] = (element){{root}};
        foreach (r, width)
            if (r > c)
                lines[c * of.step + j + r] = l[c][r] = scaled(l[c][r], scales[c]);
    }
    for (int64_t i = j + width; i < of.n; i += WIDTH) {
        difference tile = {0};
        foreach (c, width) {
            const element *given = a + c * of.across + (i - j) * of.along;
            tile.rest[c] = of.along == 1 ? load(given->part) : gather(given, of.along);
        }
        if (!is_first)
            subtract_earlier_lines(&tile, of, i, j);
        foreach (c, width) {
            const vector x = value_of(&tile, c, -1) * scales[c];
            store(lines[c * of.step + i].part, x);
            foreach (later, width)
                if (later > c)
                    subtract(&tile, later, x, l[c][later]);
        }
    }
    return true;
}

BE_ALWAYS_INLINE void write_panel(int width, cholesky of, int64_t j)
{
    element *a = of.a + j * of.across;
    const element *lines = of.lines + j * of.step;
    foreach (c, width)
        foreach (r, width)
            if (r >= c)
                a[c * of.across + (j + r) * of.along] = lines[c * of.step + j + r];
    for (int64_t i = j + width; i < of.n; i += WIDTH) {
        if (of.along == 1) {
            foreach (c, width)
                store(a[c * of.across + i].part, load(lines[c * of.step + i].part));
        } else {
            foreach (r, WIDTH)
                write_column(a + (i + r) * of.along, lines + i + r, of.step, width);
        }
    }
}

__attribute__((noinline)) static bool factor_cholesky(const be_lapack_args *call, element *scratch)
{
    _Static_assert((int)WIDTH <= STRIP, "a tile must fit a strip's registers");
    const int64_t n = call->n;
    const int64_t step = vectors_for(n) * WIDTH;
    const bool is_upper = call->uplo == 'U';
    const cholesky of = {
        call->a, is_upper ? call->lda : 1, is_upper ? 1 : call->lda, scratch + step - n, step, n};
    const int64_t first_width = n - step + WIDTH;
    real worst = 1;
#define FACTOR_FIRST(width) ((width) <= WIDTH && factor_panel(width, true, of, 0, &worst))
    if (!IN_STRIP_OF(first_width, FACTOR_FIRST))
        return false;
    for (int64_t j = first_width; j < n; j += WIDTH)
        if (!factor_panel(WIDTH, false, of, j, &worst))
            return false;
    if (call->nrhs > 0 && !solve(call,
                                 &(triangle){of.lines, is_upper ? step : 1, is_upper ? 1 : step,
                                             is_upper, false, false},
                                 scratch + n * step))
        return false;
#define WRITE_FIRST(width) ((width) <= WIDTH ? write_panel(width, of, 0) : (void)0)
    IN_STRIP_OF(first_width, WRITE_FIRST);
    for (int64_t j = first_width; j < n; j += WIDTH)
        write_panel(WIDTH, of, j);
    return true;
}
