/* A product whose A fits in registers: one vector high, and `depth` deep. B is not transposed.
 *
 * A tile one vector high uses each value of B once, so addressing B is most of its instructions.
 * Here the index that is unrolled is the one along which B is contiguous, and one pointer with
 * constant offsets serves a whole column. */

/* Real types only: a complex tile does twice the work for each address. */
enum { MOST_DEPTH = BE_KERNEL_COMPLEX ? 0 : SHALLOW_DEPTH };

/* A long sum is split into its even and odd terms, which halves the chain of dependent additions.
 * It starts from +0, as BLAS's does, so that a product of zeros is not -0. */
BE_ALWAYS_INLINE vector multiply_column(int depth, const vector *a, const real *b)
{
    const int chains = depth > 6 ? 2 : 1;
    vector sums[2] = {{0}, {0}};
    foreach (l, depth) {
        if (l == 1 && chains == 2)
            sums[1] = a[1] * broadcast(b[1]);
        else
            sums[l % chains] = multiply_add(a[l], broadcast(b[l]), sums[l % chains]);
    }
    return chains == 2 ? sums[0] + sums[1] : sums[0];
}

BE_ALWAYS_INLINE void multiply_shallow(int depth, const be_gemm_call *call, const real *a,
                                       bool packed)
{
    const tile_shape shape = shape_of(1, 1, call->m);
    const tile_shape a_shape = packed ? shape_of(1, 1, LANES) : shape;
    const int64_t a_step = packed ? LANES : call->lda;
    vector columns_of_a[SHALLOW_DEPTH];
    foreach (l, depth) {
        columns_of_a[l] = load_rows(a, a_shape, 0);
        a += a_step;
        HIDE(a);
    }

    const int64_t ldb = call->ldb;
    const int64_t ldc = call->ldc;
    const real *b = call->b;
    real *c = call->c;
    int64_t left = call->n;
    const bool reads_c = !is_zero(call->beta);
    if (!reads_c && is_one(call->alpha)) {
        do {
            store_rows(c, shape, 0, multiply_column(depth, columns_of_a, b));
            b += ldb;
            c += ldc;
        } while (--left);
        return;
    }
    const vector alpha = broadcast(*(const real *)call->alpha);
    const vector beta = broadcast(*(const real *)call->beta);
    do {
        const vector sum = multiply_column(depth, columns_of_a, b) * alpha;
        store_rows(c, shape, 0, reads_c ? multiply_add(load_rows(c, shape, 0), beta, sum) : sum);
        b += ldb;
        c += ldc;
    } while (--left);
}
