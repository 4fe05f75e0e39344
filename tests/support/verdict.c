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
            /* Eigenvectors have a free phase, and without them the triangle is destroyed. */
            if (i < block.rows && (call->jobz == 'N' ? be_is_in_part(call->read[matrix], i, j)
                                   : call->jobz ? is_close(cabs(x), cabs(y), 8 * tolerance_of(call))
                                                : be_is_in_part(call->written[matrix], i, j) &&
                                                      is_close(x, y, tolerance_of(call))))
                continue;
            be_describe(error, "%c(%lld, %lld) is %.9g%+.9gi, not %.9g%+.9gi", 'A' + matrix,
                        (long long)i, (long long)j, creal(x), cimag(x), creal(y), cimag(y));
            return false;
        }
    return true;
}

/* Integers must be equal, and so must the bytes after them. */
static bool array_agrees(const be_case *problem, int index, const char *expected, be_error *error)
{
    const be_call *call = &problem->call;
    const be_block array = call->operands[index];
    const char *theirs = expected + ((char *)array.elements - problem->memory);
    const char kind = be_operand_kind(call, index);
    const be_type type = kind == 'r' ? be_real_type(call->type) : call->type;
    bool agrees = kind != 'i' || memcmp(array.elements, theirs, (size_t)(8 * array.rows)) == 0;
    for (int64_t i = 0; kind != 'i' && i < array.rows; i++)
        agrees &= is_close(be_value_at(type, array.elements, i), be_value_at(type, theirs, i),
                           tolerance_of(call));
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
