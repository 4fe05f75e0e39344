/* A product whose A fits in registers: one vector high, and `depth` deep. B is not transposed.
 *
 * A tile one vector high uses each value of B once, so addressing B is most of its instructions.
 * Here the index that is unrolled is the one along which B is contiguous, and one pointer with
 * constant offsets serves a whole column. */

/* Real types only: a complex tile does twice the work for each address. */
enum { MOST_DEPTH = BE_KERNEL_COMPLEX ? 0 : SHALLOW_DEPTH };

/* The sum starts from +0, as BLAS's does, so that a product of zeros is not -0. It is one chain:
 * the processor overlaps it with those of the next columns. */
BE_ALWAYS_INLINE vector multiply_column(int depth, const vector *a, const real *b)
{
    vector sum = {0};
    foreach (l, depth)
        sum = multiply_add(a[l], broadcast(b[l]), sum);
    return sum;
}

/* `scales` and `reads_c` are constants in the loops that matter. */
BE_ALWAYS_INLINE void multiply_columns(int depth, const be_gemm_args *call, const vector *a,
                                       const real *b, real *c, tile_shape shape, bool scales,
                                       bool reads_c)
{
    const vector alpha = broadcast(*(const real *)call->alpha);
    const vector beta = broadcast(*(const real *)call->beta);
    const int64_t ldb = call->ldb;
    const int64_t ldc = call->ldc;
    int64_t left = call->n;
    do {
        const vector product = multiply_column(depth, a, b);
        const vector sum = scales ? product * alpha : product;
        store_rows(c, shape, 0, reads_c ? multiply_add(load_rows(c, shape, 0), beta, sum) : sum);
        b += ldb;
        c += ldc;
    } while (--left);
}

BE_ALWAYS_INLINE void multiply_shallow(int depth, const be_gemm_args *call, const real *a,
                                       const real *b, real *c, int64_t height, bool packed)
{
    const tile_shape shape = shape_of(1, 1, height);
    const tile_shape a_shape = packed ? shape_of(1, 1, LANES) : shape;
    const int64_t a_step = packed ? LANES : call->lda;
    vector columns_of_a[SHALLOW_DEPTH];
    foreach (l, depth) {
        columns_of_a[l] = load_rows(a, a_shape, 0);
        a += a_step;
        HIDE(a);
    }

    const bool reads_c = !is_zero(call->beta);
    if (BE_UNLIKELY(!is_one(call->alpha)))
        multiply_columns(depth, call, columns_of_a, b, c, shape, true, reads_c);
    else if (reads_c)
        multiply_columns(depth, call, columns_of_a, b, c, shape, false, true);
    else
        multiply_columns(depth, call, columns_of_a, b, c, shape, false, false);
}
