/* Triangular solves. The lines are the rows of X, so A is read where it lies, in any direction. */

typedef struct {
    const element *first;
    int64_t down, across; /* from one row to the next, and from one column */
    bool is_upper, is_unit, is_conjugated;
} triangle;

BE_ALWAYS_INLINE triangle transposed(triangle t, bool conjugates)
{
    return (triangle){t.first, t.across, t.down, !t.is_upper, t.is_unit, conjugates};
}

/* Each row waits for the one before it, which therefore stays in registers. */
BE_ALWAYS_INLINE bool substitute_strip(int vectors, triangle lower, int64_t n, element *x,
                                       int64_t step)
{
    const real sign = lower.is_conjugated ? -1 : 1;
    magnitudes largest = {0};
    vector last[STRIP] = {0};
    for (int64_t i = 0; i < n; i++) {
        const element *a = lower.first + i * lower.down;
        element *line = x + i * step;
        difference sum = {0};
        foreach (v, vectors)
            sum.rest[v] = vector_at(line, v);
        if (i > 0) {
            for (const element *known = x; known != line - step; known += step, a += lower.across)
                foreach (v, vectors)
                    subtract(&sum, v, vector_at(known, v), *a);
            foreach (v, vectors)
                subtract(&sum, v, last[v], *a);
            a += lower.across;
        }
        foreach (v, vectors)
            last[v] = value_of(&sum, v, sign);
        if (!lower.is_unit) {
            if (BE_UNLIKELY(!is_moderate(size_of(*a))))
                return false;
            element inverse = reciprocal(*a);
            inverse.part[PARTS - 1] *= sign;
            foreach (v, vectors)
                last[v] = BE_KERNEL_COMPLEX ? times(last[v], inverse) : last[v] / a->part[0];
        }
        foreach (v, vectors) {
            set_vector(line, v, last[v]);
            largest = with_magnitudes_of(largest, last[v]);
        }
    }
    /* No zero is skipped, so whatever in A or B is not finite shows here. */
    return largest_of(largest) < huge;
}

static bool substitute(const triangle *given, const copy *b)
{
    const int64_t n = b->rows;
    triangle t = *given;
    element *x = b->lines;
    int64_t step = b->step;
    if (t.is_upper) {
        t.first += (n - 1) * (t.down + t.across);
        t.down = -t.down;
        t.across = -t.across;
        x += (n - 1) * step;
        step = -step;
    }
#define SUBSTITUTE(vectors) substitute_strip(vectors, t, n, x, step)
    for (int64_t left = vectors_for(b->columns); left > 0;
         left -= STRIP, x += (int64_t)STRIP * WIDTH)
        if (!IN_STRIP_OF(left, SUBSTITUTE))
            return false;
    return true;
}

BE_ALWAYS_INLINE copy right_sides(const be_lapack_args *call, element *lines, int64_t step)
{
    return (copy){call->b, call->ldb, call->n, call->nrhs, lines, step};
}

/* False if a pivot names no row. */
static bool permute(const be_lapack_args *call, const copy *b, bool backwards)
{
    for (int64_t turn = 0; turn < call->n; turn++) {
        const int64_t i = backwards ? call->n - 1 - turn : turn;
        const int64_t pivot =
            call->is_ilp64 ? ((const int64_t *)call->ipiv)[i] : ((const int32_t *)call->ipiv)[i];
        if (pivot < 1 || pivot > call->n)
            return false;
        swap_lines(b->lines + i * b->step, b->lines + (pivot - 1) * b->step,
                   vectors_for(b->columns));
    }
    return true;
}

static bool solve_by_lu(const be_lapack_args *call, const copy *b)
{
    const triangle l = {call->a, 1, call->lda, .is_unit = true};
    const triangle u = {call->a, 1, call->lda, .is_upper = true};
    if (call->trans == 'N')
        return permute(call, b, false) && substitute(&l, b) && substitute(&u, b);
    const triangle first = transposed(u, call->trans == 'C');
    const triangle second = transposed(l, call->trans == 'C');
    return substitute(&first, b) && substitute(&second, b) && permute(call, b, true);
}

BE_ALWAYS_INLINE bool solve_by_cholesky(triangle factor, const copy *b)
{
    const triangle adjoint = transposed(factor, true);
    return substitute(factor.is_upper ? &adjoint : &factor, b) &&
           substitute(factor.is_upper ? &factor : &adjoint, b);
}

/* getrs, potrs and trtrs, and the second half of posv. */
static bool solve(const be_lapack_args *call, const triangle *a, element *scratch)
{
    const copy b = right_sides(call, scratch, vectors_for(call->nrhs) * WIDTH);
    read_rows(b);
    const triangle op = call->trans == 'N' ? *a : transposed(*a, call->trans == 'C');
    if (!(call->routine == BE_SMALL_GETRS   ? solve_by_lu(call, &b)
          : call->routine == BE_SMALL_TRTRS ? substitute(&op, &b)
                                            : solve_by_cholesky(*a, &b)))
        return false;
    write_rows(b);
    return true;
}
