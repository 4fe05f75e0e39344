/* LU. The lines are the rows of A, each followed by that of B, so a swap moves whole vectors. */

typedef struct {
    real_bits size;
    int64_t row;
} candidate;

/* As integers, so that there is no branch to mispredict. The first of equals stays. */
BE_ALWAYS_INLINE void consider(candidate *best, const element *x, int64_t row)
{
    real_bits bits;
    const real size = BE_KERNEL_COMPLEX ? size_of(*x) : 0;
    memcpy(&bits, BE_KERNEL_COMPLEX ? &size : x->part, sizeof bits);
    bits <<= 1;
    best->row = bits > best->size ? row : best->row;
    best->size = bits > best->size ? bits : best->size;
}

/* Step k, in the strip that holds the pivot. Returns the row of the next pivot. */
BE_ALWAYS_INLINE int64_t eliminate_first_strip(int vectors, copy a, int64_t k, element inverse)
{
    const int64_t place = (int64_t)((uint64_t)k % WIDTH);
    const int64_t next = place + (k + 1 < a.columns);
    element *line = a.lines + k * a.step + k - place;
    vector u[STRIP];
    foreach (v, vectors)
        u[v] = vector_at(line, v);
    /* With -1 for the pivot and 0 for what lies under it, the update leaves the multipliers there.
     */
    const vector_bits after = lanes_from((place + 1) * PARTS);
    const vector_bits others = after | ~lanes_from(place * PARTS);
    u[0] = masked(u[0], after) - masked(alternate(1, !BE_KERNEL_COMPLEX), ~others);
    candidate best = {0, k + 1};
    for (int64_t i = k + 1; i < a.rows; i++) {
        line += a.step;
        const element l = product(line[place], inverse);
        foreach (v, vectors) {
            const vector old = vector_at(line, v);
            set_vector(line, v, minus_product(v == 0 ? masked(old, others) : old, u[v], l));
        }
        consider(&best, line + next, i);
    }
    return best.row;
}

BE_ALWAYS_INLINE void eliminate_strip(int vectors, copy a, int64_t k, int64_t first)
{
    element *line = a.lines + k * a.step;
    vector u[STRIP];
    foreach (v, vectors)
        u[v] = vector_at(line, first + v);
    for (int64_t i = k + 1; i < a.rows; i++) {
        line += a.step;
        const element l = line[k];
        foreach (v, vectors)
            set_vector(line, first + v, minus_product(vector_at(line, first + v), u[v], l));
    }
}

__attribute__((noinline)) static bool factor_lu(const be_lapack_args *call, element *scratch)
{
    const int64_t b_start = vectors_for(call->n) * WIDTH;
    const int64_t vectors = vectors_for(b_start + call->nrhs);
    const copy a = {call->a, call->lda, call->m, call->n, scratch, vectors * WIDTH};
    const copy b = right_sides(call, scratch + b_start, a.step);
    candidate first = {0, 0};
    for (int64_t i = 0; i < a.rows; i++)
        consider(&first, a.matrix + i, i);
    const real scale = largest_of(read_rows(a));
    read_rows(b);
    if (!is_moderate(scale))
        return false;

    const int64_t steps = be_min(a.rows, a.columns);
    uint8_t pivots[BE_SMALL_LAPACK_LIMIT];
    real worst = 1;
    int64_t row = first.row;
    for (int64_t k = 0; k < steps; k++) {
        const element pivot = a.lines[row * a.step + k];
        const element inverse = reciprocal(pivot);
        if (BE_UNLIKELY(!is_moderate(size_of(pivot)) ||
                        may_be_zero(scale * size_of(inverse), &worst)))
            return false;
        pivots[k] = (uint8_t)row;
        if (k + 1 == a.rows)
            break;
        swap_lines(a.lines + k * a.step, a.lines + row * a.step, vectors);
        int64_t start = (int64_t)((uint64_t)k / WIDTH);
#define ELIMINATE_FIRST(vectors) eliminate_first_strip(vectors, a, k, inverse)
#define ELIMINATE(vectors) eliminate_strip(vectors, a, k, start)
        row = IN_STRIP_OF(vectors - start, ELIMINATE_FIRST);
        for (start += STRIP; start < vectors; start += STRIP)
            IN_STRIP_OF(vectors - start, ELIMINATE);
    }
    if (call->nrhs > 0 && !substitute(&(triangle){a.lines, a.step, 1, .is_upper = true}, &b))
        return false;
    write_rows(a);
    write_rows(b);
    for (int64_t k = 0; k < steps; k++)
        set_integer(call, call->ipiv, k, pivots[k] + 1);
    return true;
}
