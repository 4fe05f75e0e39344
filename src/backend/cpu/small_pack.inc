/* Copies a panel of op(A) into the vectors that a tile would load, one after the other.
 *
 * A transposed A is read a segment at a time: SIDE values of k from one row. SIDE vectors of
 * segments then hold squares, which are transposed side by side. */

enum { SIDE = SEGMENT_BYTES / ELEMENT_BYTES, ROWS = LANES / PARTS };

/* The rows that make up one vector. Those of its upper half need not follow those of its lower. */
typedef struct {
    const real *lower, *upper;
    int64_t stride; /* in reals */
} row_set;

BE_ALWAYS_INLINE const real *row_of(row_set rows, int index)
{
    return index < ROWS / 2 ? rows.lower + index * rows.stride
                            : rows.upper + (index - ROWS / 2) * rows.stride;
}

BE_ALWAYS_INLINE void transpose_squares(vector squares[4])
{
    if (SIDE == 4) {
        vector first[2];
        vector second[2];
        interleave(first, squares[0], squares[1], 4);
        interleave(second, squares[2], squares[3], 4);
        interleave(squares, first[0], second[0], 8);
        interleave(squares + 2, first[1], second[1], 8);
    } else if (SIDE == 2) {
        interleave(squares, squares[0], squares[1], 8);
    }
}

BE_ALWAYS_INLINE vector flip_signs(vector value, vector signs)
{
    return PARTS == 2 ? (vector)((vector_bits)value ^ (vector_bits)signs) : value;
}

BE_ALWAYS_INLINE void pack_squares(real *target, int64_t pitch, row_set rows, vector signs)
{
    vector squares[4];
    foreach (i, SIDE) {
        const void *sources[SEGMENTS];
        foreach (segment, SEGMENTS)
            sources[segment] = row_of(rows, segment * SIDE + i);
        squares[i] = load_segments(sources);
    }
    transpose_squares(squares);
    foreach (i, SIDE)
        store(target + i * pitch, flip_signs(squares[i], signs));
}

BE_ALWAYS_INLINE void pack_elements(real *target, row_set rows, vector signs)
{
    vector value = {0};
    foreach (i, LANES)
        value[i] = row_of(rows, i / PARTS)[i % PARTS];
    store(target, flip_signs(value, signs));
}

BE_ALWAYS_INLINE row_set further(row_set rows, int64_t elements)
{
    rows.lower += elements * PARTS;
    rows.upper += elements * PARTS;
    HIDE(rows.lower);
    HIDE(rows.upper);
    return rows;
}

BE_ALWAYS_INLINE void pack_rows(real *target, int64_t pitch, row_set rows, int64_t depth,
                                vector signs)
{
    if (SIDE > 1 && depth < SIDE) {
        for (; depth > 0; depth--, target += pitch, rows = further(rows, 1))
            pack_elements(target, rows, signs);
        return;
    }
    for (; depth >= SIDE; depth -= SIDE, target += SIDE * pitch, rows = further(rows, SIDE))
        pack_squares(target, pitch, rows, signs);
    /* The last squares move back to fit. */
    if (SIDE > 1 && depth > 0)
        pack_squares(target + (depth - SIDE) * pitch, pitch, further(rows, depth - SIDE), signs);
}

/* Packs the `height` reals of each column of op(A) that start at real number `first`. */
BE_ALWAYS_INLINE void pack(real *packed, const be_gemm_args *call, int64_t first, int64_t height,
                           int64_t vectors)
{
    const int64_t pitch = vectors * LANES;
    const int64_t stride = call->lda * PARTS;
    const int64_t depth = call->k;
    if (MOST_VECTORS > 1 && call->op_a == BE_OP_NONE) {
        const real *column = (const real *)call->a + first;
        for (int64_t l = 0; l < depth; l++, column += stride, packed += pitch) {
            foreach (i, MOST_VECTORS - 1) {
                if (i < vectors - 1)
                    store(packed + (int64_t)i * LANES, load(column + (int64_t)i * LANES));
            }
            store(packed + pitch - LANES, load(column + height - LANES));
        }
        return;
    }
    const vector signs = call->op_a == BE_OP_ADJOINT ? alternate(0, (real)-0.0) : (vector){0};
    const real *a = (const real *)call->a + first * call->lda;
    const int64_t rows = height / PARTS;
    for (int64_t i = 0; i < vectors; i++) {
        const int64_t end = be_min((i + 1) * ROWS, rows);
        const row_set set = {a + be_max(0, end - ROWS) * stride,
                             a + (end - (ROWS - ROWS / 2)) * stride, stride};
        pack_rows(packed + i * LANES, pitch, set, depth, signs);
    }
}
