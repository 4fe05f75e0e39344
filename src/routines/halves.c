#include "routines/halves.h"

#include "routines/gemm_args.h"

enum { A, B, C };

static void *at(const be_call *call, int matrix, int64_t row, int64_t column)
{
    return (char *)call->operands[matrix].elements +
           (row + column * call->operands[matrix].column_step) * be_element_bytes(call->type);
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

static void set(double scalar[2], double real, double imaginary)
{
    scalar[0] = real;
    scalar[1] = imaginary;
}

static int describe_all(be_call *parts, int count)
{
    for (int i = 0; i < count; i++)
        be_describe_call(&parts[i]);
    return count;
}

/* The rows of B and C from the left, or their columns from the right; or else the other way. */
static be_call strip_of(const be_call *call, bool cuts_a, be_range range)
{
    const bool is_down = cuts_a == (call->side == 'L');
    be_call part = *call;
    *(is_down ? &part.m : &part.n) = range.count;
    if (cuts_a)
        part.operands[A].elements = at(call, A, range.first, range.first);
    for (int i = B; i <= C && call->operands[i].elements; i++)
        part.operands[i].elements = along(call, i, is_down, range.first);
    return part;
}

/* The target's strip of the result gains A's corner, as `trans` says, with the source's strip of B.
 */
static be_call corner_product(const be_call *call, const be_range halves[2], int source, char trans)
{
    const bool is_left = call->side == 'L';
    const int result = call->operands[C].elements ? C : B;
    const be_call to = strip_of(call, true, halves[!source]);
    be_call product = {BE_GEMM,
                       call->type,
                       .m = to.m,
                       .n = to.n,
                       .k = halves[source].count,
                       .alpha = {call->alpha[0], call->alpha[1]},
                       .beta = {1}};
    product.trans = (char)(is_left ? trans : 'N');
    product.transb = (char)(is_left ? 'N' : trans);
    product.operands[!is_left].elements = along(call, A, call->uplo == 'L', halves[1].first);
    product.operands[!is_left].column_step = call->operands[A].column_step;
    product.operands[is_left].elements = along(call, B, is_left, halves[source].first);
    product.operands[is_left].column_step = call->operands[B].column_step;
    product.operands[C].elements = to.operands[result].elements;
    product.operands[C].column_step = call->operands[result].column_step;
    return product;
}

int be_halve_with_side(const be_call *call, be_call parts[BE_MOST_PARTS])
{
    const bool is_left = call->side == 'L';
    const bool cuts_a = (is_left ? call->m > call->n : call->n > call->m);
    be_range halves[2];
    cut(cuts_a == is_left ? call->m : call->n, halves);
    for (int i = 0; i < 2; i++)
        parts[i] = strip_of(call, cuts_a, halves[i]);
    if (!cuts_a)
        return describe_all(parts, 2);
    /* The half that the corner, as it is stored, takes to the other. */
    const int stored_source = (call->uplo == 'L') != is_left;
    if (call->routine == BE_SYMM || call->routine == BE_HEMM) {
        parts[2] = corner_product(call, halves, stored_source, 'N');
        parts[3] =
            corner_product(call, halves, !stored_source, call->routine == BE_HEMM ? 'C' : 'T');
        return describe_all(parts, 4);
    }
    /* A solve needs the source's result, and a product its old values. */
    const bool solves = call->routine == BE_TRSM;
    const int source = stored_source == (call->trans == 'N');
    parts[0] = strip_of(call, true, halves[source == solves]);
    parts[1] = corner_product(call, halves, source, call->trans);
    parts[2] = strip_of(call, true, halves[source != solves]);
    if (solves) {
        set(parts[1].alpha, -1, 0);
        set(parts[1].beta, call->alpha[0], call->alpha[1]);
        set(parts[2].alpha, 1, 0);
    }
    return describe_all(parts, 3);
}

int be_halve_update(const be_call *call, be_call parts[BE_MOST_PARTS])
{
    const bool is_plain = call->trans == 'N';
    const bool cuts_c = call->n >= call->k;
    const bool has_b = call->routine == BE_SYR2K || call->routine == BE_HER2K;
    be_range halves[2];
    cut(cuts_c ? call->n : call->k, halves);
    for (int i = 0; i < 2; i++) {
        parts[i] = *call;
        *(cuts_c ? &parts[i].n : &parts[i].k) = halves[i].count;
        for (int matrix = A; matrix <= (has_b ? B : A); matrix++)
            parts[i].operands[matrix].elements =
                along(call, matrix, cuts_c == is_plain, halves[i].first);
    }
    if (!cuts_c) {
        set(parts[1].beta, 1, 0);
        return describe_all(parts, 2);
    }
    parts[1].operands[C].elements = at(call, C, halves[1].first, halves[1].first);
    const bool is_hermitian = call->routine == BE_HERK || call->routine == BE_HER2K;
    const char transposed = is_hermitian ? 'C' : 'T';
    const be_call *rows = &parts[call->uplo == 'L'];
    const be_call *columns = &parts[call->uplo != 'L'];
    for (int left = A; left <= (has_b ? B : A); left++) {
        const int right = has_b && left == A ? B : A;
        parts[2 + left] = (be_call){
            BE_GEMM,
            call->type,
            .trans = (char)(is_plain ? 'N' : transposed),
            .transb = (char)(is_plain ? transposed : 'N'),
            .m = rows->n,
            .n = columns->n,
            .k = call->k,
            .alpha = {call->alpha[0], left == B && is_hermitian ? -call->alpha[1] : call->alpha[1]},
            .beta = {left == A ? call->beta[0] : 1, left == A ? call->beta[1] : 0},
            .operands = {rows->operands[left], columns->operands[right], call->c}};
        parts[2 + left].c.elements = along(call, C, call->uplo == 'L', halves[1].first);
    }
    return describe_all(parts, 3 + has_b);
}
