/* One tile of C, held in registers. `vectors` and `columns` are constants wherever it is inlined.
 *
 * A tile one vector high masks its rows. In a higher one the last vector moves up to end at the
 * last row, and so repeats a few rows of the one before it. That needs no mask, and is safe because
 * all of the tile is loaded before any of it is stored. */

#define UNROLLED _Pragma("GCC unroll 12")

enum { MOST_COLUMNS = 12, GROUP = 3 };

typedef struct {
    int vectors, columns;
    int64_t last; /* where the last vector starts, in reals */
    edge lanes;
} tile_shape;

BE_ALWAYS_INLINE int64_t start_of(tile_shape shape, int index)
{
    return index > 0 && index == shape.vectors - 1 ? shape.last : (int64_t)index * LANES;
}

BE_ALWAYS_INLINE vector load_rows(const real *column, tile_shape shape, int index)
{
    return shape.vectors == 1 ? load_edge(column, shape.lanes)
                              : load(column + start_of(shape, index));
}

/* sums[0] = A Re(B), and for complex types sums[1] = A Im(B). */
BE_ALWAYS_INLINE void accumulate(vector sums[PARTS][MOST_COLUMNS][MOST_VECTORS], tile_shape shape,
                                 const be_gemm_call *call, const real *a, const real *b)
{
    const int64_t a_step = call->lda * PARTS;
    const int64_t b_stride = call->ldb * ELEMENT_BYTES;
    const int64_t b_step = call->op_b == BE_OP_NONE ? ELEMENT_BYTES : b_stride;
    const int64_t b_next = call->op_b == BE_OP_NONE ? b_stride : ELEMENT_BYTES;

    /* One pointer serves three columns of B, as base + {0, 1, 2} * index. */
    const char *groups[MOST_COLUMNS / GROUP];
    UNROLLED for (int j = 0; j < shape.columns; j += GROUP)
        groups[j / GROUP] = (const char *)b + j * b_next;
    UNROLLED for (int j = 0; j < shape.columns; j++)
        UNROLLED for (int part = 0; part < PARTS; part++)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[part][j][i] = (vector){0};

    int64_t left = call->k;
    do {
        vector rows[MOST_VECTORS];
        UNROLLED for (int i = 0; i < shape.vectors; i++)
            rows[i] = load_rows(a, shape, i);
        UNROLLED for (int j = 0; j < shape.columns; j++) {
            const real *element = (const real *)(groups[j / GROUP] + j % GROUP * b_next);
            UNROLLED for (int part = 0; part < PARTS; part++) {
                const vector factor = broadcast(element[part]);
                UNROLLED for (int i = 0; i < shape.vectors; i++)
                    sums[part][j][i] = multiply_add(rows[i], factor, sums[part][j][i]);
            }
        }
        a += a_step;
        UNROLLED for (int j = 0; j < shape.columns; j += GROUP) {
            groups[j / GROUP] += b_step;
            /* Hides the pointer from the optimiser, which would make twelve and spill them. */
            __asm__("" : "+r"(groups[j / GROUP]));
        }
    } while (--left);
}

/* A complex factor with no imaginary part scales like a real one, so that beta = 1 leaves an
 * infinity in C as it is. */
BE_ALWAYS_INLINE bool has_imaginary_part(const real *factor)
{
    return PARTS == 2 && factor[PARTS - 1] != 0;
}

/* sum + i y value, with `twist` = (-y, y, -y, y, ...). */
BE_ALWAYS_INLINE vector add_imaginary(vector value, vector twist, vector sum)
{
    return multiply_add(swap_parts(value), twist, sum);
}

BE_ALWAYS_INLINE void scale_sums(vector sums[PARTS][MOST_COLUMNS][MOST_VECTORS], tile_shape shape,
                                 const be_gemm_call *call)
{
    const real *alpha = call->alpha;
    const vector scale = broadcast(alpha[0]);
    if (PARTS == 2) {
        const vector twist = call->op_b == BE_OP_ADJOINT ? conjugator() : -conjugator();
        UNROLLED for (int j = 0; j < shape.columns; j++)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[0][j][i] = add_imaginary(sums[PARTS - 1][j][i], twist, sums[0][j][i]);
    }
    if (has_imaginary_part(alpha)) {
        const vector twist = broadcast(alpha[PARTS - 1]) * -conjugator();
        UNROLLED for (int j = 0; j < shape.columns; j++)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[0][j][i] = add_imaginary(sums[0][j][i], twist, sums[0][j][i] * scale);
    } else if (alpha[0] != 1) {
        UNROLLED for (int j = 0; j < shape.columns; j++)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[0][j][i] *= scale;
    }
}

BE_ALWAYS_INLINE void update_c(vector sums[MOST_COLUMNS][MOST_VECTORS], tile_shape shape,
                               const be_gemm_call *call, real *c)
{
    const real *beta = call->beta;
    const int64_t c_step = call->ldc * PARTS;
    /* beta == 0 means "do not read C": it may hold NaN. */
    if (beta[0] != 0 || has_imaginary_part(beta)) {
        const vector scale = broadcast(beta[0]);
        const real *column = c;
        UNROLLED for (int j = 0; j < shape.columns; j++, column += c_step)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[j][i] = multiply_add(load_rows(column, shape, i), scale, sums[j][i]);
        __asm__("" : "+r"(c)); /* or the optimiser keeps every column's address for later */
    }
    if (has_imaginary_part(beta)) {
        const vector twist = broadcast(beta[PARTS - 1]) * -conjugator();
        const real *column = c;
        UNROLLED for (int j = 0; j < shape.columns; j++, column += c_step)
            UNROLLED for (int i = 0; i < shape.vectors; i++)
                sums[j][i] = add_imaginary(load_rows(column, shape, i), twist, sums[j][i]);
        __asm__("" : "+r"(c));
    }
    UNROLLED for (int j = 0; j < shape.columns; j++, c += c_step) {
        if (shape.vectors == 1) {
            store_edge(c, shape.lanes, sums[j][0]);
            continue;
        }
        UNROLLED for (int i = 0; i < shape.vectors; i++)
            store(c + start_of(shape, i), sums[j][i]);
    }
}

/* `call` gives k > 0, the strides, op_b and the factors. A is not transposed. `height` counts the
 * reals in one column of the tile. */
BE_ALWAYS_INLINE void multiply_tile(int vectors, int columns, const be_gemm_call *call,
                                    const real *a, const real *b, real *c, int64_t height)
{
    const tile_shape shape = {vectors, columns, height - LANES,
                              edge_of(vectors == 1 ? height : LANES)};
    vector sums[PARTS][MOST_COLUMNS][MOST_VECTORS];
    accumulate(sums, shape, call, a, b);
    scale_sums(sums, shape, call);
    update_c(sums[0], shape, call, c);
}
