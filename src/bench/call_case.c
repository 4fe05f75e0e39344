#include "bench/call_case.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

bool be_case_routine(int number, be_case_spec *spec)
{
    enum { REAL = 3, COMPLEX = 12, ALL = 15 };
#define TYPES_OF(family, stem, types, ...) types,
    static const int types[] = {BE_ROUTINES(TYPES_OF)};
    for (be_family family = BE_GEMM + 1; !be_is_watched(family); family++)
        for (be_type type = 0; type < BE_TYPE_COUNT; type++)
            if (types[family] >> type & 1 && number-- == 0) {
                spec->family = family;
                spec->type = type;
                return true;
            }
    return false;
}

/* 0 as long as the state is. */
static int draw(uint64_t *state, int count)
{
    *state *= UINT64_C(0xd1342543de82ef95);
    *state ^= *state >> 29;
    return (int)((*state >> 33) % (uint64_t)count);
}

static bool has(const be_call *call, char argument)
{
    return strchr(be_descriptions[call->family].arguments, argument) != NULL;
}

static char draw_letter(const be_call *call, char argument, const char *values, uint64_t *state)
{
    return (char)(has(call, argument) ? values[draw(state, (int)strlen(values))] : 0);
}

static be_call describe(be_case_spec spec, uint64_t *state)
{
    be_call call = {.family = spec.family, .type = spec.type};
    const bool forms_q = has(&call, 'T') && has(&call, 'k');
    call.m = has(&call, 'm') ? spec.m : 0;
    call.n = forms_q ? be_min(spec.m, spec.n) : spec.n;
    call.k = !has(&call, 'k') ? 0 : forms_q ? be_min(call.n, spec.k) : spec.k;
    const bool is_hermitian = call.family == BE_HERK || call.family == BE_HER2K;
    const bool is_symmetric = call.family == BE_SYRK || call.family == BE_SYR2K;
    call.side = draw_letter(&call, 's', "LR", state);
    call.uplo = draw_letter(&call, 'u', "LU", state);
    call.trans = draw_letter(&call, 't', is_hermitian ? "NC" : is_symmetric ? "NT" : "NTC", state);
    call.diag = draw_letter(&call, 'd', "NU", state);
    call.jobz = draw_letter(&call, 'j', "VVN", state);
    const int alpha = draw(state, 2);
    const int beta = draw(state, 3);
    call.alpha = be_scalar_make(call.type, 1 - 1.75 * alpha,
                                be_has_real_alpha(call.family, call.type) ? 0 : 0.5 * alpha);
    call.beta = be_scalar_make(call.type, 0.5 * beta,
                               be_has_real_beta(call.family, call.type) ? 0 : beta == 1);
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        if (be_use_of(&call, i).rows > 0)
            call.leading[i] = be_use_of(&call, i).rows + draw(state, 4);
    for (int i = 0; has(&call, 'w') && i < (call.jobz ? 3 : 1); i++)
        call.work_lengths[i] = 16 + 128 * call.n + (call.jobz && i < 2 ? 2 * call.n * call.n : 0);
    return call;
}

static void set(const be_call *call, int matrix, int64_t row, int64_t column, double value)
{
    const be_scalar scalar = be_scalar_make(call->type, value, isnan(value) ? NAN : 0);
    memcpy(be_case_element(call, matrix, row, column), &scalar,
           (size_t)be_element_bytes(call->type));
}

static void scale(be_type type, void *elements, int64_t count, double factor)
{
    for (int64_t i = 0; i < count * (1 + be_is_complex(type)); i++)
        if (be_is_double(type))
            ((double *)elements)[i] *= factor;
        else
            ((float *)elements)[i] *= (float)factor;
}

/* One element rules each column of a matrix that is factored or solved with. For LU it lies off the
 * diagonal, so every step swaps rows, and no rounding can change which. */
static void fill(const be_call *call, int matrix, uint64_t seed)
{
    const be_use use = be_use_of(call, matrix);
    const int64_t count = call->leading[matrix] * use.columns;
    const bool is_ruled = matrix == 0 && !has(call, 'C') && !call->jobz;
    const int64_t shift = call->family == BE_GETRF || call->family == BE_GESV ? use.rows / 3 : 0;
    be_fill_random(call->type, call->matrices[matrix], count, seed);
    if (is_ruled)
        scale(call->type, call->matrices[0], count, 1 / (double)use.rows);
    for (int64_t j = 0; j < use.columns; j++) {
        if (j < use.rows && (is_ruled || use.read != BE_WHOLE))
            set(call, matrix, (j + shift) % use.rows, j,
                matrix == 0 && call->diag == 'U' ? NAN : 1 + (double)j / (double)use.columns);
        for (int64_t i = use.read == BE_WHOLE ? use.rows : 0; i < call->leading[matrix]; i++)
            if (i >= use.rows || !be_is_in_part(use.read, i, j))
                set(call, matrix, i, j, NAN);
    }
}

static void fill_vector(const be_call *call, bool wide)
{
    const int64_t length = be_vector_length(call);
    const be_scalar tau = be_scalar_make(call->type, 1.25, 0.25);
    const int64_t size = be_vector_letter(call->family) == 'T' ? be_element_bytes(call->type)
                         : wide                                ? 8
                                                               : 4;
    for (int64_t i = 0; be_vector_letter(call->family) != 'V' && i < length; i++) {
        const int64_t pivot = i + 1 + 7 * i % (length - i);
        memcpy((char *)call->vector + i * size, has(call, 'T') ? (const void *)&tau : &pivot,
               (size_t)size);
    }
}

be_case be_case_make(be_case_spec spec)
{
    uint64_t state = spec.seed;
    be_case problem = {describe(spec, &state), .bytes = 0};
    be_call *call = &problem.call;
    const int64_t size = be_element_bytes(call->type);
    void **const arrays[] = {call->matrices, call->matrices + 1, call->matrices + 2,
                             &call->vector,  &call->info,        call->work,
                             call->work + 1, call->work + 2};
    int64_t lengths[BE_COUNT(arrays) + 1] = {[3] = 2 * be_vector_length(call), [4] = 2};
    for (int i = 0; i < 3; i++) {
        lengths[i] = call->leading[i] * be_use_of(call, i).columns;
        lengths[5 + i] = call->work_lengths[i];
    }
    int64_t starts[BE_COUNT(lengths)] = {0};
    for (int i = 0; i < BE_COUNT(arrays); i++)
        starts[i + 1] = starts[i] + be_round_up(lengths[i] * size, 16);
    problem.bytes = starts[5];
    problem.memory = calloc(1, (size_t)(starts[BE_COUNT(arrays)] + problem.bytes));
    if (!problem.memory)
        return problem;
    problem.original = problem.memory + starts[BE_COUNT(arrays)];
    for (int i = 0; i < BE_COUNT(arrays); i++)
        *arrays[i] = lengths[i] > 0 ? problem.memory + starts[i] : NULL;
    for (int i = 0; i < BE_MATRIX_COUNT; i++)
        if (lengths[i] > 0)
            fill(call, i, spec.seed + (uint64_t)i);
    fill_vector(call, spec.wide);
    memset(call->info, 0x55, 8);
    memcpy(problem.original, problem.memory, (size_t)problem.bytes);
    return problem;
}

void be_case_reset(const be_case *problem)
{
    memcpy(problem->memory, problem->original, (size_t)problem->bytes);
}

void be_case_free(const be_case *problem)
{
    free(problem->memory);
}
