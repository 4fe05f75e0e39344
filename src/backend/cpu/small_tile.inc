/* One tile of C, held in registers. `vectors` and `columns` are constants wherever it is inlined.
 *
 * The last piece of a column moves up to end at the last row, and so repeats a few rows of the
 * piece before it. A piece is a vector, or half of one in a tile that is one vector high. So there
 * are no masks, and no idle lanes that could raise a floating-point flag. It is safe because all of
 * the tile is loaded before any of it is stored. */

typedef struct {
    int vectors, columns;
    int64_t last; /* where the last piece starts, in reals */
} tile_shape;

typedef vector tile_sums[PARTS][MOST_COLUMNS][MOST_VECTORS];

/* Keeps a value from the optimiser, which would derive a pointer per column and spill them. */
#define HIDE(value) __asm__("" : "+r"(value))

BE_ALWAYS_INLINE bool is_halved(int vectors)
{
    return vectors == 1 && BE_KERNEL_BYTES > ELEMENT_BYTES;
}

/* `height` counts the reals in one column. */
BE_ALWAYS_INLINE tile_shape shape_of(int vectors, int columns, int64_t height)
{
    return (tile_shape){vectors, columns, height - (is_halved(vectors) ? LANES / 2 : LANES)};
}

BE_ALWAYS_INLINE int64_t start_of(tile_shape shape, int index)
{
    return index > 0 && index == shape.vectors - 1 ? shape.last : (int64_t)index * LANES;
}

BE_ALWAYS_INLINE vector load_rows(const real *column, tile_shape shape, int index)
{
    return is_halved(shape.vectors) ? load_halves(column, column + shape.last)
                                    : load(column + start_of(shape, index));
}

BE_ALWAYS_INLINE void store_rows(real *column, tile_shape shape, int index, vector value)
{
    if (is_halved(shape.vectors))
        store_halves(column, column + shape.last, value);
    else
        store(column + start_of(shape, index), value);
}

/* sums[0] = A Re(B), and for complex types sums[1] = A Im(B). */
BE_ALWAYS_INLINE void accumulate(tile_sums sums, tile_shape shape, const be_gemm_args *call,
                                 const real *a, int64_t a_step, const real *b,
                                 bool known_transposed)
{
    const bool transposed = known_transposed || call->op_b != BE_OP_NONE;
    const int64_t b_stride = call->ldb * ELEMENT_BYTES;
    const int64_t b_step = transposed ? b_stride : ELEMENT_BYTES;
    const int64_t b_next = transposed ? ELEMENT_BYTES : b_stride;

    /* One pointer serves three columns of B, as base + {0, 1, 2} * index, or all of them if their
     * offsets are constants. */
    const int width = known_transposed ? shape.columns : 3;
    const int group_count = (shape.columns + width - 1) / width;
    const char *groups[MOST_COLUMNS];
    foreach (group, group_count)
        groups[group] = (const char *)b + group * b_next * width;
    foreach (j, shape.columns)
        foreach (part, PARTS)
            foreach (i, shape.vectors)
                sums[part][j][i] = (vector){0};

    int64_t left = call->k;
    do {
        vector rows[MOST_VECTORS];
        foreach (i, shape.vectors)
            rows[i] = load_rows(a, shape, i);
        foreach (j, shape.columns) {
            const real *element = (const real *)(groups[j / width] + j % width * b_next);
            foreach (part, PARTS) {
                const vector factor = broadcast(element[part]);
                foreach (i, shape.vectors)
                    sums[part][j][i] = multiply_add(rows[i], factor, sums[part][j][i]);
            }
        }
        a += a_step;
        HIDE(a);
        foreach (group, group_count) {
            groups[group] += b_step;
            HIDE(groups[group]);
        }
    } while (--left);
}

/* Factors are compared as integers, which takes one branch instead of two. */
BE_ALWAYS_INLINE real_bits bits_of(const real *value)
{
    real_bits bits;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

BE_ALWAYS_INLINE bool is_zero(const real *value)
{
    return bits_of(value) << 1 == 0;
}

BE_ALWAYS_INLINE bool is_one(const real *value)
{
    return bits_of(value) == bits_of(&(real){1});
}

/* A complex factor with no imaginary part scales like a real one, so that beta = 1 leaves an
 * infinity in C as it is. */
BE_ALWAYS_INLINE bool has_imaginary_part(const real *factor)
{
    return PARTS == 2 && !is_zero(factor + 1);
}

/* sum + i y value, with `twist` = (-y, y, -y, y, ...). */
BE_ALWAYS_INLINE vector add_imaginary(vector value, vector twist, vector sum)
{
    return multiply_add(swap_parts(value), twist, sum);
}

BE_ALWAYS_INLINE void scale_sums(tile_sums sums, tile_shape shape, const be_gemm_args *call)
{
    const real *alpha = call->alpha;
    if (PARTS == 2) {
        const vector twist = call->op_b == BE_OP_ADJOINT ? alternate(1, -1) : alternate(-1, 1);
        foreach (j, shape.columns)
            foreach (i, shape.vectors)
                sums[0][j][i] = add_imaginary(sums[PARTS - 1][j][i], twist, sums[0][j][i]);
    }
    if (BE_UNLIKELY(has_imaginary_part(alpha))) {
        const vector scale = broadcast(alpha[0]);
        const vector twist = broadcast(alpha[PARTS - 1]) * alternate(-1, 1);
        foreach (j, shape.columns)
            foreach (i, shape.vectors)
                sums[0][j][i] = add_imaginary(sums[0][j][i], twist, sums[0][j][i] * scale);
    } else if (!is_one(alpha)) {
        const vector scale = broadcast(alpha[0]);
        foreach (j, shape.columns)
            foreach (i, shape.vectors)
                sums[0][j][i] *= scale;
    }
}

BE_ALWAYS_INLINE void update_c(vector sums[MOST_COLUMNS][MOST_VECTORS], tile_shape shape,
                               const be_gemm_args *call, real *c)
{
    const real *beta = call->beta;
    const int64_t c_step = call->ldc * PARTS;
    /* beta == 0 means "do not read C": it may hold NaN. */
    if (BE_UNLIKELY(has_imaginary_part(beta))) {
        const vector scale = broadcast(beta[0]);
        const vector twist = broadcast(beta[PARTS - 1]) * alternate(-1, 1);
        const real *column = c;
        foreach (j, shape.columns) {
            foreach (i, shape.vectors) {
                const vector old = load_rows(column, shape, i);
                sums[j][i] = add_imaginary(old, twist, multiply_add(old, scale, sums[j][i]));
            }
            column += c_step;
            HIDE(column);
        }
    } else if (!is_zero(beta)) {
        const vector scale = broadcast(beta[0]);
        const real *column = c;
        foreach (j, shape.columns) {
            foreach (i, shape.vectors)
                sums[j][i] = multiply_add(load_rows(column, shape, i), scale, sums[j][i]);
            column += c_step;
            HIDE(column);
        }
    }
    HIDE(c);
    foreach (j, shape.columns) {
        foreach (i, shape.vectors)
            store_rows(c, shape, i, sums[j][i]);
        c += c_step;
        HIDE(c);
    }
}

/* `call` gives k > 0, the strides, op_b and the factors. `a` is either packed, or in place and not
 * transposed. */
BE_ALWAYS_INLINE void multiply_tile(int vectors, int columns, const be_gemm_args *call,
                                    const real *a, const real *b, real *c, int64_t height,
                                    bool packed)
{
    const int64_t packed_height = (int64_t)vectors * LANES;
    tile_sums sums;
    const tile_shape a_shape = shape_of(vectors, columns, packed ? packed_height : height);
    const int64_t a_step = packed ? packed_height : call->lda * PARTS;
    /* One vector high, addressing B is most of the instructions, unless the offsets are constants.
     */
    if (vectors == 1 && call->op_b != BE_OP_NONE)
        accumulate(sums, a_shape, call, a, a_step, b, true);
    else
        accumulate(sums, a_shape, call, a, a_step, b, false);
    const tile_shape shape = shape_of(vectors, columns, height);
    scale_sums(sums, shape, call);
    update_c(sums[0], shape, call, c);
}
