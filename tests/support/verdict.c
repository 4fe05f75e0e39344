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
    const be_use use = be_use_of(call, matrix);
    const size_t size = (size_t)be_element_bytes(call->type);
    for (int64_t j = 0; j < use.columns; j++)
        for (int64_t i = 0; i < call->leading[matrix]; i++) {
            const char *ours = be_case_element(call, matrix, i, j);
            const char *theirs = expected + (ours - problem->memory);
            if (memcmp(ours, theirs, size) == 0)
                continue;
            const double complex x = be_value_at(call->type, ours, 0);
            const double complex y = be_value_at(call->type, theirs, 0);
            /* Eigenvectors have a free phase, and without them the triangle is destroyed. */
            if (i < use.rows && (call->jobz == 'N' ? be_is_in_part(use.read, i, j)
                                 : call->jobz ? is_close(cabs(x), cabs(y), 8 * tolerance_of(call))
                                              : be_is_in_part(use.written, i, j) &&
                                                    is_close(x, y, tolerance_of(call))))
                continue;
            be_describe(error, "%c(%lld, %lld) is %.9g%+.9gi, not %.9g%+.9gi", 'A' + matrix,
                        (long long)i, (long long)j, creal(x), cimag(x), creal(y), cimag(y));
            return false;
        }
    return true;
}

static bool vector_agrees(const be_case *problem, const char *expected)
{
    const be_call *call = &problem->call;
    const char *ours = call->vector;
    const char *theirs = expected + (ours - problem->memory);
    const be_type type = !call->jobz ? call->type : be_is_double(call->type) ? BE_DOUBLE : BE_FLOAT;
    const int64_t size = be_element_bytes(type);
    const int64_t count = be_vector_letter(call->family) == 'P' ? 0 : be_vector_length(call);
    for (int64_t i = 0; i < count; i++)
        if (!is_close(be_value_at(type, ours, i), be_value_at(type, theirs, i), tolerance_of(call)))
            return false;
    return memcmp(ours + count * size, theirs + count * size,
                  (size_t)((char *)call->info - ours - count * size)) == 0;
}

bool be_case_agrees(const be_case *problem, const char *expected, be_error *error)
{
    const be_call *call = &problem->call;
    be_error cause = {"the pivots, tau or the eigenvalues differ"};
    bool agrees = memcmp(call->info, expected + ((char *)call->info - problem->memory), 8) == 0;
    if (!agrees)
        be_describe(&cause, "info is %d", *(const int *)call->info);
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        agrees = agrees && matrix_agrees(problem, i, expected, &cause);
    if (agrees && (!call->vector || vector_agrees(problem, expected)))
        return true;
    be_describe(error, "%s %.1s%.1s%.1s%.1s%.1s m=%lld n=%lld k=%lld: %s",
                be_routine_name(call->family, call->type), &call->side, &call->jobz, &call->uplo,
                &call->trans, &call->diag, (long long)call->m, (long long)call->n,
                (long long)call->k, cause.message);
    return false;
}
