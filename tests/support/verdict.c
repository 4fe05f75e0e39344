#include "support/verdict.h"

#include "base/numbers.h"

#include <complex.h>
#include <float.h>
#include <math.h>

static bool is_close(double complex value, double complex expected, double tolerance)
{
    const double size = fabs(creal(expected)) + fabs(cimag(expected));
    const double gap = fabs(creal(value - expected)) + fabs(cimag(value - expected));
    return isfinite(size) ? gap <= tolerance * (1 + size) : !isfinite(creal(value) + cimag(value));
}

static double tolerance_of(const be_call *call)
{
    return 16 * (double)(4 + be_max(call->m, be_max(call->n, call->k))) *
           (be_is_double(call->type) ? DBL_EPSILON : FLT_EPSILON);
}

/* How far two right answers agree in an element. */
typedef enum { IN_BITS, IN_VALUE, IN_MODULUS, NOT_AT_ALL } agreement;

static int64_t count_found(const be_call *call)
{
    return call->range ? *(const int32_t *)call->found.elements : call->w.rows;
}

/* Vectors have a free phase, and those beyond the singular values a free basis. geev's come in any
 * order. What gelss leaves in a wide A depends on the library. */
static agreement agreement_in(const be_call *call, int matrix, int64_t i, int64_t j)
{
    const bool has_rank = be_case_has_rank(call);
    const bool has_spectrum = call->jobz || call->jobu || call->jobvr || has_rank;
    if (!call->written[matrix])
        return has_spectrum && be_is_in_part(call->read[matrix], i, j) ? NOT_AT_ALL : IN_BITS;
    if (!be_is_in_part(call->written[matrix], i, j))
        return IN_BITS;
    if (!has_spectrum || (matrix == 1 && call->given.itype))
        return IN_VALUE;
    if (has_rank)
        return i >= call->n         ? NOT_AT_ALL
               : matrix == 1        ? IN_VALUE
               : call->m >= call->n ? IN_MODULUS
                                    : NOT_AT_ALL;
    const bool is_vt = matrix == 2 ? be_case_is_svd(call)
                                   : matrix == 0 && (call->jobvt == 'O' ||
                                                     (call->jobz == 'O' && call->m < call->n));
    return call->jobvr || (is_vt ? i : j) >= count_found(call) ? NOT_AT_ALL : IN_MODULUS;
}

static bool matrix_agrees(const be_case *problem, int matrix, const char *expected, be_error *error)
{
    const be_call *call = &problem->call;
    const be_block block = be_case_storage(call, matrix);
    const size_t size = (size_t)be_element_bytes(call->type);
    for (int64_t j = 0; j < block.columns; j++)
        for (int64_t i = 0; i < block.column_step; i++) {
            const char *ours = be_case_element(call, matrix, i, j);
            const char *theirs = expected + (ours - problem->memory);
            if (memcmp(ours, theirs, size) == 0)
                continue;
            const double complex x = be_value_at(call->type, ours, 0);
            const double complex y = be_value_at(call->type, theirs, 0);
            const agreement wanted = i < block.rows ? agreement_in(call, matrix, i, j) : IN_BITS;
            if (wanted == NOT_AT_ALL ||
                (wanted == IN_VALUE && is_close(x, y, tolerance_of(call))) ||
                (wanted == IN_MODULUS && is_close(cabs(x), cabs(y), 8 * tolerance_of(call))))
                continue;
            be_describe(error, "%c(%lld, %lld) is %.9g%+.9gi, not %.9g%+.9gi", 'A' + matrix,
                        (long long)i, (long long)j, creal(x), cimag(x), creal(y), cimag(y));
            return false;
        }
    return true;
}

/* Integers must be equal, and so must the bytes after them. geev's values come in any order. */
static bool array_agrees(const be_case *problem, int index, const char *expected, be_error *error)
{
    const be_call *call = &problem->call;
    const be_block array = call->operands[index];
    const char *theirs = expected + ((char *)array.elements - problem->memory);
    const char kind = be_operand_kind(call, index);
    const be_type type = kind == 'r' ? be_real_type(call->type) : call->type;
    const bool is_spectrum =
        kind != 'i' && call->jobvr &&
        (array.elements == call->w.elements || array.elements == call->wi.elements);
    const int64_t count = call->range ? be_min(array.rows, count_found(call)) : array.rows;
    /* LAPACK's supports are those of a tridiagonal matrix's vectors. */
    if (call->range && array.rows > call->n)
        return true;
    bool agrees = kind != 'i' ||
                  memcmp(array.elements, theirs, (size_t)(8 * (array.rows == 1 ? 1 : count))) == 0;
    for (int64_t i = 0; kind != 'i' && i < count; i++) {
        bool is_there = false;
        for (int64_t j = is_spectrum ? 0 : i; j < (is_spectrum ? count : i + 1); j++)
            is_there |= is_close(be_value_at(type, array.elements, i), be_value_at(type, theirs, j),
                                 (is_spectrum ? 8 : 1) * tolerance_of(call));
        agrees &= is_there;
    }
    if (!agrees)
        be_describe(error, "array %d differs, and info is %d", index,
                    *(const int *)call->info.elements);
    return agrees;
}

bool be_case_agrees(const be_case *problem, const char *expected, be_error *error)
{
    const be_call *call = &problem->call;
    be_error cause;
    bool agrees = true;
    for (int i = BE_MOST_OPERANDS - 1; agrees && i >= 0; i--)
        if (be_is_used(call, i))
            agrees = (be_operand_kind(call, i) == 't' ? matrix_agrees
                                                      : array_agrees)(problem, i, expected, &cause);
    if (agrees)
        return true;
    be_describe(error, "%s %.1s%.1s%.1s%.1s%.1s m=%lld n=%lld k=%lld: %s",
                be_routine_name(call->routine, call->type).text, &call->side, &call->jobz,
                &call->uplo, &call->trans, &call->diag, (long long)call->m, (long long)call->n,
                (long long)call->k, cause.message);
    return false;
}
