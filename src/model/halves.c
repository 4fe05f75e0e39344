#include "model/halves.h"

enum { A, B, C };

static void *at(const be_call *call, int matrix, int64_t row, int64_t column)
{
    return (char *)call->matrices[matrix] +
           (row + column * call->leading[matrix]) * be_element_bytes(call->type);
}

static void *along(const be_call *call, int matrix, bool is_down, int64_t offset)
{
    return at(call, matrix, is_down ? offset : 0, is_down ? 0 : offset);
}

static void cut(int64_t size, be_range halves[2])
{
    const int64_t first = size > 64 ? (size / 2 + 15) / 16 * 16 : size / 2;
    halves[0] = (be_range){0, first};
    halves[1] = (be_range){first, size - first};
}

static be_scalar real(const be_call *call, double value)
{
    return be_scalar_make(call->type, value, 0);
}

/* The rows of B and C from the left, or their columns from the right; or else the other way. */
static be_call strip_of(const be_call *call, bool cuts_a, be_range range)
{
    const bool is_down = cuts_a == (call->side == 'L');
    be_call part = *call;
    *(is_down ? &part.m : &part.n) = range.count;
    if (cuts_a)
        part.matrices[A] = at(call, A, range.first, range.first);
    for (int i = B; i <= C && call->matrices[i]; i++)
        part.matrices[i] = along(call, i, is_down, range.first);
    return part;
}

/* The target's strip of the result gains A's corner, as `trans` says, with the source's strip of B.
 */
static be_call corner_product(const be_call *call, const be_range halves[2], int source, char trans)
{
    const bool is_left = call->side == 'L';
    const int result = call->matrices[C] ? C : B;
    const be_call to = strip_of(call, true, halves[!source]);
    be_call product = {BE_GEMM,
                       call->type,
                       .m = to.m,
                       .n = to.n,
                       .k = halves[source].count,
                       .alpha = call->alpha,
                       .beta = real(call, 1)};
    product.trans = (char)(is_left ? trans : 'N');
    product.trans_b = (char)(is_left ? 'N' : trans);
    product.matrices[!is_left] = along(call, A, call->uplo == 'L', halves[1].first);
    product.leading[!is_left] = call->leading[A];
    product.matrices[is_left] = along(call, B, is_left, halves[source].first);
    product.leading[is_left] = call->leading[B];
    product.matrices[C] = to.matrices[result];
    product.leading[C] = call->leading[result];
    return product;
}

static int halve_with_side(const be_call *call, be_call *parts)
{
    const bool is_left = call->side == 'L';
    const bool cuts_a = (is_left ? call->m > call->n : call->n > call->m);
    be_range halves[2];
    cut(cuts_a == is_left ? call->m : call->n, halves);
    for (int i = 0; i < 2; i++)
        parts[i] = strip_of(call, cuts_a, halves[i]);
    if (!cuts_a)
        return 2;
    /* The half that the corner, as it is stored, takes to the other. */
    const int stored_source = (call->uplo == 'L') != is_left;
    if (call->family == BE_SYMM || call->family == BE_HEMM) {
        parts[2] = corner_product(call, halves, stored_source, 'N');
        parts[3] =
            corner_product(call, halves, !stored_source, call->family == BE_HEMM ? 'C' : 'T');
        return 4;
    }
    /* A solve needs the source's result, and a product its old values. */
    const bool solves = call->family == BE_TRSM;
    const int source = stored_source == (call->trans == 'N');
    parts[0] = strip_of(call, true, halves[source == solves]);
    parts[1] = corner_product(call, halves, source, call->trans);
    parts[2] = strip_of(call, true, halves[source != solves]);
    if (solves) {
        parts[1].alpha = real(call, -1);
        parts[1].beta = call->alpha;
        parts[2].alpha = real(call, 1);
    }
    return 3;
}

static int halve_update(const be_call *call, be_call *parts)
{
    const bool is_plain = call->trans == 'N';
    const bool cuts_c = call->n >= call->k;
    const bool has_b = call->family == BE_SYR2K || call->family == BE_HER2K;
    be_range halves[2];
    cut(cuts_c ? call->n : call->k, halves);
    for (int i = 0; i < 2; i++) {
        parts[i] = *call;
        *(cuts_c ? &parts[i].n : &parts[i].k) = halves[i].count;
        for (int matrix = A; matrix <= (has_b ? B : A); matrix++)
            parts[i].matrices[matrix] = along(call, matrix, cuts_c == is_plain, halves[i].first);
    }
    if (!cuts_c) {
        parts[1].beta = real(call, 1);
        return 2;
    }
    parts[1].matrices[C] = at(call, C, halves[1].first, halves[1].first);
    const bool is_hermitian = call->family == BE_HERK || call->family == BE_HER2K;
    const char turned = is_hermitian ? 'C' : 'T';
    const be_call *rows = &parts[call->uplo == 'L'];
    const be_call *columns = &parts[call->uplo != 'L'];
    for (int left = A; left <= (has_b ? B : A); left++) {
        const int right = has_b && left == A ? B : A;
        parts[2 + left] =
            (be_call){BE_GEMM,
                      call->type,
                      .trans = (char)(is_plain ? 'N' : turned),
                      .trans_b = (char)(is_plain ? turned : 'N'),
                      .m = rows->n,
                      .n = columns->n,
                      .k = call->k,
                      .alpha = left == B && is_hermitian ? be_conjugate(call->type, call->alpha)
                                                         : call->alpha,
                      .beta = left == A ? call->beta : real(call, 1),
                      .matrices = {rows->matrices[left], columns->matrices[right],
                                   along(call, C, call->uplo == 'L', halves[1].first)},
                      .leading = {call->leading[left], call->leading[right], call->leading[C]}};
    }
    return 3 + has_b;
}

int be_halve(const be_call *call, be_call parts[BE_MOST_PARTS])
{
    return (call->side ? halve_with_side : halve_update)(call, parts);
}
